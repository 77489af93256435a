"""One run of a site."""

import shlex
import time
from urllib.parse import urljoin

from server.catalog.models import Crawl, Source
from server.catalog.writing import own_ids_of
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.times import DAY, HOUR, minute
from server.index import indexer
from server.outbound.download import UNKNOWN, Declined
from server.search.world import gazetteer
from server.sources import schedule
from server.sources.feeds.choices import home_of
from server.sources.feeds.items import digest
from server.sources.job import LEAST_SHARE_KEPT, Job, WouldRemoveMost
from server.sources.site import demands, pace
from server.sources.site.choices import page_limit
from server.sources.site.crawl import Crawler, Ending
from server.sources.site.focus import Focus
from server.sources.site.frontier import Frontier
from server.sources.site.holdings import Holdings
from server.sources.site.intake import LEAVING, Intake
from server.sources.site.messages import Link
from server.sources.site.pages import Page, Pages
from server.sources.site.records import PageReader
from server.sources.site.scope import Scope
from server.sources.site.settling import settle
from server.sources.site.urls import address_of
from server.sources.site.visit_ids import VisitIds

FEW_LOSSES = 3


def run(job: Job) -> None:
    if job.mode.dry:
        raise Refusal("A site has no dry run. --pages 20 tries it on a few pages.")
    is_new, job.report.unit = job.source.pk is None, "addresses"
    if job.mode.by_hand or not job.source.loaded_at:
        job.save_definition()
    job.has_begun_to_write = True
    try:
        _Run(job).perform()
    except Refusal:
        demands.finish(job.source, [demand.pk for demand in demands.waiting_for(job.source)])
        if is_new and not job.source.resources.exists():
            with writing():
                job.source.delete()
        indexer.catch_up(job.progress)
        raise
    indexer.catch_up(job.progress)


class _Run:
    def __init__(self, job: Job) -> None:
        source, options, home = job.source, job.options, home_of(job.options)
        self._job, self._state = job, Crawl.objects.filter(source=source).first() or Crawl(source=source)
        self._pages, self._reader = Pages(source), PageReader(source, home)
        languages = frozenset(gazetteer().languages_of(home.country_code) if home.country_code else ())
        focus = Focus(options.topic, options.home, languages)
        scope, visit_ids = Scope(source.address, options), VisitIds(self._state.visit_ids)
        self._frontier = Frontier(
            self._pages, scope, visit_ids, focus, page_limit(options), is_signed_in=bool(source.credentials)
        )
        self._holdings = Holdings(source, self._frontier)
        self._intake = Intake(job.report, self._frontier, self._holdings, self._reader)
        self._longest = source.interval if source.interval_is_fixed and source.interval else pace.LONGEST

    def perform(self) -> None:
        job, state = self._job, self._state
        if 0 < (rest := state.rest_until - time.time()) <= schedule.LONGEST_RETRY_AFTER and not job.mode.force:
            raise Refusal(f"The site has asked for a rest until {minute(state.rest_until)}.") from Declined(429, rest)
        crawler = Crawler(job, state, self._frontier, self._holdings, self._intake, self._queue_what_is_due())
        state.is_finished = crawler.run() is Ending.FINISHED
        is_broken = self._has_lost_most()
        if not is_broken:
            self._holdings.accept_losses()
        crawler.save()
        if is_broken:
            self._hold()
        if state.is_finished and not self._holdings.indexed and not job.source.loaded_at:
            raise Refusal(self._why_nothing())
        # Until a source has been settled once, what it brings is not news.
        if not state.is_settled and (state.is_finished or job.source.loaded_at):
            settle(job, self._pages)
            state.is_settled = True
            crawler.save()
        self._tell()
        self._plan_ahead()

    def _queue_what_is_due(self) -> Page:
        """Returns the start page, which goes first in any case."""
        job, state, frontier, now = self._job, self._state, self._frontier, time.time()
        source, options = job.source, job.options
        reader = digest(
            options.home,
            options.country,
            options.around,
            options.radius,
            source.visibility,
            bool(source.credentials),
            self._reader.extractor.version,
            options.scope,
            options.exclude,
            source.address,
        )
        must_reread = state.reader != reader or job.mode.force
        if must_reread or state.began > now or (state.is_finished and not schedule.is_routine(source)):
            state.began, state.reader, state.is_finished = now, reader, False
        for page in list(self._pages.values()) if must_reread else ():
            page.version, state.is_settled = UNKNOWN, False
            self._pages.put(page)
            if page.is_a_sitemap or page.key not in frontier.scope:
                self._holdings.forget(page)
        self._mend_missing_records()
        start = self._known(Link(source.address))
        frontier.put_first(start)
        self._known(Link(urljoin(source.address, "/sitemap.xml"), is_a_sitemap=True))
        for page in self._pages.values():
            # A time in the future means that the clock was set back.
            is_due = not state.began <= page.checked <= now or pace.due_at(page, self._longest) <= now
            if page.form is None and (is_due or (page.has_failed and not schedule.is_routine(source))):
                frontier.queue(page)
        return start

    def _mend_missing_records(self) -> None:
        """As after the source has been of another type. The site would only say that nothing has changed."""
        held = {own_id for batch in own_ids_of(self._job.source) for own_id in batch}
        for page in self._pages.values() if self._job.vicinity is None else ():
            if page.state == "indexed" and page.key not in held:
                page.version, page.checked = UNKNOWN, 0

    def _known(self, link: Link) -> Page:
        address = address_of(link.url, self._frontier.visit_ids.names)
        if address.key not in self._pages:
            self._pages.put(Page(address.key, link.url, time.time(), is_a_sitemap=link.is_a_sitemap))
        return self._pages[address.key]

    def _has_lost_most(self) -> bool:
        """Pages that only moved have been gained under their new addresses."""
        gains = max(self._holdings.gains, 0)
        lost, had = len(self._holdings.losses) - gains, self._holdings.indexed - gains
        return not self._job.mode.force and lost > FEW_LOSSES and had - lost < LEAST_SHARE_KEPT * had

    def _hold(self) -> None:
        held = WouldRemoveMost(
            f"{len(self._holdings.losses):,} of its {self._holdings.indexed:,} pages seem to have gone, and were kept."
            f" If that is right, accept it in the admin, or with"
            f" `hereabouts source run --force {shlex.quote(self._job.source.name)}`."
        )
        raise Refusal(str(held)) from held

    def _why_nothing(self) -> str:
        report = self._job.report
        if LEAVING in report.examples:
            return f"It redirects out of its scope: {report.examples[LEAVING][0]}. Start there, or set --scope."
        first = next(iter(report.examples.values()), ["It may not be indexed, and leads to no page that may."])
        return f"No page of it could be indexed. {first[0]}"

    def _tell(self) -> None:
        report, outcome, verdicts = self._job.report, self._holdings.outcome, self._intake.verdicts
        report.counts = report.counts or self._job.source.counts
        outcome["removed"] += report.outcome["removed"]
        outcome["unchanged"] = max(sum(report.counts.values()) - outcome["added"] - outcome["changed"], 0)
        report.outcome = outcome
        report.skipped.update(self._frontier.passed_over)
        report.notes.insert(0, f"Downloaded: {verdicts['read']:,}. Not modified: {verdicts['unchanged']:,}.")
        if not self._state.is_finished:
            report.notes.append("The crawl has paused, and goes on with the next run.")
        report.notes += self._reader.extractor.finish()

    def _plan_ahead(self) -> None:
        source = self._job.source
        if not self._state.is_finished:
            schedule.ask(Source.objects.filter(pk=source.pk), schedule.Request.DUE)
        dues = (pace.due_at(page) for page in self._pages.values() if page.checked and page.form is None)
        hours = (min(dues, default=0) - time.time()) // HOUR + 1
        schedule.adapt(source, int(min(max(hours, 1) * HOUR, DAY)), urgent=False)
