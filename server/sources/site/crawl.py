"""Keeps the fetching process busy until nothing is due, and saves as it goes."""

import time
from contextlib import closing
from enum import Enum, auto

from server.catalog.models import Crawl, Source, WantedPage
from server.common.errors import Refusal
from server.common.locks import writing
from server.index import indexer
from server.outbound.download import Declined
from server.sources import schedule
from server.sources.job import Job
from server.sources.site import demands
from server.sources.site.errands import LONGEST_SILENCE, brief_for
from server.sources.site.fetching.process import Crashed, Fetcher
from server.sources.site.focus import Focus
from server.sources.site.frontier import Frontier
from server.sources.site.helpers import helper_for, lines_to
from server.sources.site.holdings import Holdings
from server.sources.site.intake import Intake
from server.sources.site.messages import Link, Outcome, Task
from server.sources.site.pages import Page

AHEAD, AHEAD_IF_STEERED = 16, 2  # tasks that are out at once. The fewer, the sooner a better link gets its turn
SAVE_SECONDS = 1
FAILURES_IN_A_ROW = 8  # after which the start page tells whether the site is down
TURN_SECONDS, PATIENCE_SECONDS = 60, 20  # a scheduled run makes way for a source that has waited
WANTED_AT_ONCE = 5_000


class Ending(Enum):
    FINISHED = auto()
    PAUSED = auto()


class Crawler:
    def __init__(
        self, job: Job, state: Crawl, frontier: Frontier, holdings: Holdings, intake: Intake, start: Page
    ) -> None:
        self._job, self._state, self._frontier, self._intake, self._start = job, state, frontier, intake, start
        self._holdings = holdings
        self._brief, self._helper = brief_for(job.source), helper_for(job.source)
        self._began = self._saved = self._heard = time.monotonic()
        self._is_up, self._failures = False, 0
        self._suspects: set[str] = set()  # what was under way when the process crashed

    def run(self) -> Ending:
        """Raises Refusal if the site is down or asks for a rest."""
        self._job.progress.start("Crawling")
        try:
            while True:
                with closing(Fetcher(self._brief, lines_to(self._helper) if self._helper else ())) as fetcher:
                    try:
                        return self._drive(fetcher)
                    except Crashed:
                        self._after_a_crash()
        except Refusal:
            self.save()
            raise

    def save(self) -> None:
        with writing():
            self._state.visit_ids = sorted(self._frontier.visit_ids.names)
            self._state.save()
            self._holdings.save()
        if self._frontier.hunts:  # otherwise a server, if one runs, indexes on another core
            indexer.catch_up()
            demands.announce(self._frontier.hunts)
        self._saved = time.monotonic()

    def _drive(self, fetcher: Fetcher) -> Ending:
        frontier, self._heard = self._frontier, time.monotonic()
        self._take_requests()
        while True:
            while len(frontier.under_way) < self._ahead and (page := frontier.take(self._holdings.indexed)):
                url = self._intake.next_urls.pop(page.key, page.url)
                fetcher.ask(Task(page.key, url, page.version, page.form, page.is_a_sitemap))
            if not frontier.under_way:
                self.save()
                served, frontier.hunts = frontier.hunts, {}
                demands.finish(self._job.source, served)
                if not (self._take_requests() or served):
                    return Ending.FINISHED
            elif outcome := fetcher.outcome(SAVE_SECONDS):
                self._take(self._intake.unmasked(outcome))
            elif time.monotonic() - self._heard > LONGEST_SILENCE:
                raise Crashed
            if time.monotonic() - self._saved > SAVE_SECONDS:
                self.save()
                self._take_requests()
                if self._must_pause():
                    return Ending.PAUSED

    @property
    def _ahead(self) -> int:
        if self._suspects or not self._is_up:
            return 1
        is_steered = self._brief.delay or self._frontier.hunts or self._job.options.topic
        return AHEAD_IF_STEERED if is_steered else AHEAD

    def _take(self, outcome: Outcome) -> None:
        self._heard = time.monotonic()
        self._frontier.under_way.discard(outcome.page)
        self._suspects.discard(outcome.page)
        if outcome.verdict == "halt":
            self._state.rest_until = time.time() + min(outcome.rest_seconds, schedule.LONGEST_RETRY_AFTER)
            raise Refusal(outcome.reason) from Declined(429, outcome.rest_seconds)
        if outcome.page == self._start.key and outcome.verdict in ("failed", "gone"):
            raise Refusal(f"{self._start.url} could not be fetched, and no page was removed. {outcome.reason}")
        self._is_up, self._failures = True, self._failures + 1 if outcome.verdict == "failed" else 0
        if self._failures == FAILURES_IN_A_ROW:
            self._frontier.put_first(self._start)
        self._state.is_settled &= outcome.verdict in ("unchanged", "failed")
        self._intake.take(outcome)
        self._job.progress.advance()

    def _after_a_crash(self) -> None:
        """Each page that may have caused it is then fetched alone."""
        under_way = set(self._frontier.under_way)
        if not self._is_up:
            raise Refusal("The process that fetches pages ended unexpectedly.")
        if under_way <= self._suspects:
            for key in under_way:
                self._take(Outcome(key, "unfit", "It needs too much time or memory."))
            return
        self._suspects |= under_way & self._frontier.pages.keys()
        self._frontier.under_way.clear()
        for key in self._suspects:
            self._frontier.put_first(self._frontier.pages[key])

    def _take_requests(self) -> bool:
        """Returns whether there were any."""
        frontier, source = self._frontier, self._job.source
        wanted = dict(WantedPage.objects.filter(source=source).values_list("pk", "url")[:WANTED_AT_ONCE])
        for link in map(Link, wanted.values()):
            if key := frontier.key_of(link):
                frontier.follow([(key, link)], None)
            if page := frontier.pages.get(key):
                page.checked = 0
                frontier.pages.put(page)
                frontier.put_first(page)
        if wanted:
            with writing():
                self._holdings.save()
                WantedPage.objects.filter(pk__in=wanted).delete()
        new = [demand for demand in demands.waiting_for(source) if demand.pk not in frontier.hunts]
        for demand in new:
            frontier.hunt(demand.pk, Focus(demand.topic, demand.town))
        return bool(wanted or new)

    def _must_pause(self) -> bool:
        """When the operator has changed or removed the source, or when others have waited long enough."""
        source = self._job.source
        stored = Source.objects.get(pk=source.pk)
        facts = ("address", "options", "credentials", "visibility")
        is_changed = any(getattr(stored, name) != getattr(source, name) for name in facts)
        if is_changed or stored.request == schedule.Request.REMOVE:
            return True
        has_had_its_turn = schedule.is_routine(source) and time.monotonic() - self._began > TURN_SECONDS
        return (
            has_had_its_turn and not self._frontier.hunts and schedule.waiting(time.time() - PATIENCE_SECONDS).exists()
        )
