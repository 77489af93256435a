"""One run of a feed."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from typing import cast

import msgspec
from msgspec.structs import replace

from server.accounts.viewers import Viewer
from server.catalog.models import Origin
from server.catalog.records import Feed, FeedType, Record, decode
from server.common.errors import Refusal
from server.common.times import DAY, moment
from server.outbound.download import NotModified
from server.sources import addresses, schedule, staleness
from server.sources.feeds import pace, profile
from server.sources.feeds.area_codes import Boundaries
from server.sources.feeds.choices import Home, home_of, seconds_kept
from server.sources.feeds.finding import add_finds
from server.sources.feeds.getting import get_document
from server.sources.feeds.holdings import Holdings, Ledger
from server.sources.feeds.items import MALFORMED, Document
from server.sources.feeds.linked import Fetched, follow_links
from server.sources.feeds.placing import AT_HOME, IN_PART, Placer
from server.sources.feeds.records import FEED_ID, RecordMaker, address_of, feed_record
from server.sources.feeds.succession import listing_of
from server.sources.job import Job

MOST_FROM_A_STRANGER = 1_000
MOST_NOTES = 20

logger = logging.getLogger(__name__)


def run(job: Job) -> None:
    job.report.unit = "items"
    _forget_what_is_outdated(job)
    try:
        document, url, other_feeds = get_document(job)
    except NotModified:
        _set_pace(job, pace.next_interval(job.source.interval or 0, has_news=False), is_urgent=job.source.urgent)
        raise
    if document.feeds is None:
        _Reading(job, document, url).load()
    elif job.source.found_by or job.source.origin != Origin.OPERATOR:
        raise Refusal("It is a list of feeds, which only the operator can add.")
    elif not document.feeds:
        raise Refusal("It lists no feeds.")
    else:
        other_feeds = document.feeds
        _tell(job, document)
        job.commit(may_be_empty=True, is_a_home=False)
        schedule.adapt(job.source, DAY, urgent=False)
    if other_feeds:
        added = add_finds(job, other_feeds, job.source.origin)
        job.report.notes.append(f"Feeds added as sources of their own: {added:,} of {len(other_feeds):,}.")


def _forget_what_is_outdated(job: Job) -> None:
    """A feed that has not changed is still read when items are due to go or to recur, or boundaries have come."""
    memory, viewer = job.memory, Viewer.least_trusted(job.source.visibility)
    has_new_boundaries = "boundaries" in memory and memory["boundaries"] != Boundaries(viewer).version
    has_new_readers = memory.get("visibility", job.source.visibility) != job.source.visibility
    if has_new_boundaries or has_new_readers:
        memory.pop("linked", None)
    if has_new_boundaries or has_new_readers or memory.get("read_again", math.inf) <= time.time():
        memory.pop("version", None)
        memory.pop("digest", None)


class _Reading:
    def __init__(self, job: Job, document: Document, url: str) -> None:
        self._job, self._document, self._url, self._source = job, document, url, job.source
        self._now, self._is_first = moment(int(time.time())), job.source.loaded_at is None
        self._is_vouched_for = job.source.origin == Origin.OPERATOR
        self._read_again: list[float] = []
        self._lists_warnings = bool(document.messages or document.links)

    def load(self) -> None:
        job, document = self._job, self._document
        self._complete_the_document()
        stored = list(map(decode, self._source.resources.values_list("record", flat=True))) if self._source.pk else []
        items = {record.source_id: record for record in stored if record.feed and record.source_id != FEED_ID}
        self._recall_its_nature(stored)
        blocks = [block for message in document.messages for block in message.blocks]
        language = profile.language_of(document, document.items + blocks)
        home = self._home(language)
        records = self._records(items, home, language)
        feed = Feed(
            cast(FeedType, job.options.feed_type) or profile.type_of(document, self._url),
            home.country_code or profile.country_of_most(records),
            profile.is_podcast(document),
        )
        document.title = document.title or next((block.sender for block in blocks), "") or self._source.name
        document.site = document.site or (self._url and addresses.home_page(self._url))
        own = replace(feed_record(document, records, home, language, self._url), feed=feed)
        job.stage([*self._with_their_feed(records, own, feed), *([] if document.is_a_page else [own])])
        _tell(job, document)
        unplaced = self._unplaced(records) if feed.type == "warnings" else []
        job.commit(may_be_empty=True, is_a_home=False, may_lose_most=all(record.feed for record in stored))
        if not job.mode.dry:
            self._plan_ahead(records, unplaced, is_urgent=feed.type == "warnings" and self._is_vouched_for)

    def _complete_the_document(self) -> None:
        job, document = self._job, self._document
        if not (document.items or document.messages) and (document.still_listed or not document.is_whole):
            raise Refusal("None of its items could be read." if document.is_whole else "It is cut short.")
        if not document.is_whole:
            document.notes.append("It is cut short, so nothing is taken to have left it.")
        if not self._is_vouched_for and len(document.items) + len(document.messages) > MOST_FROM_A_STRANGER:
            document.notes.append(f"Only its first {MOST_FROM_A_STRANGER:,} items were read.")
            del document.items[MOST_FROM_A_STRANGER:], document.messages[MOST_FROM_A_STRANGER:]
        known = {entry: Fetched(*each) for entry, each in job.memory.pop("linked", {}).items()}
        if document.links:
            trusted = self._source.trusted_address
            job.memory["linked"], has_all = follow_links(document, self._url, trusted, known, job.progress)
            self._read_again += [] if has_all else [0]
        document.is_live |= self._source.live

    def _recall_its_nature(self, stored: Sequence[Record]) -> None:
        """With no warning in it, a list of them looks like any other feed."""
        document = self._document
        if document.type or self._lists_warnings:
            return
        warnings = [record for record in stored if record.feed and record.feed.type == "warnings"]
        if any("identifier" in record.tags for record in warnings):
            document.type, document.is_live, self._lists_warnings = "warnings", True, True
        elif warnings and not document.items:
            document.type = "warnings"

    def _home(self, language: str) -> Home:
        """What the operator has not said is taken from the feed."""
        document, home = self._document, home_of(self._job.options)
        home = home._replace(
            country_code=home.country_code or profile.stated_country(document, self._url),
            spot=home.spot or document.locations[:1],
        )
        if document.type == "events" and not home.spot:
            home = home._replace(spot=Placer(self._source, home).usual_spot(document.items, language))
        return home._replace(country_code=home.country_code or address_of(home.spot).country_code)

    def _records(self, stored: dict[str, Record], home: Home, language: str) -> list[Record]:
        job, document, source = self._job, self._document, self._source
        listing, placer = listing_of(document, stored), Placer(source, home, is_live=document.is_live)
        holdings = Holdings(stored, msgspec.convert(job.memory.get("ledger", {}), Ledger), self._now)
        is_live = source.live or (document.is_live and not self._lists_warnings)
        maker = RecordMaker(placer, home, language, self._now, is_live=is_live, is_first=self._is_first)
        job.progress.start("Reading items", len(listing.items))
        for own_id, item in listing.items.items():
            try:
                holdings.take(
                    own_id, item, maker.record, source.visibility + (placer.boundaries.version if item.areas else "")
                )
            except MALFORMED:
                logger.exception("An item of source %s was passed over", source.pk)
                document.faults.append(("that could not be read", item.title[:60] or own_id))
            job.progress.advance()
        holdings.keep_the_rest(listing, document, kept := seconds_kept(job.options))
        self._read_again += [since + kept for since in holdings.ledger.left.values()]
        job.memory |= {"ledger": msgspec.to_builtins(holdings.ledger), "visibility": source.visibility}
        if document.messages or "boundaries" in job.memory:
            job.memory["boundaries"] = placer.boundaries.version
        return list(holdings.records.values())

    def _with_their_feed(self, records: Sequence[Record], own: Record, feed: Feed) -> Iterator[Record]:
        for record in records:
            is_a_warning = record.kind == "event" and feed.type == "warnings"
            yield replace(
                record,
                feed=feed,
                tags=record.tags | {"feed": own.name},
                author=record.author or (own.name if is_a_warning else ""),
                official=is_a_warning and self._is_vouched_for,
            )

    def _unplaced(self, records: Sequence[Record]) -> list[Record]:
        """Those in force that are nowhere, at home for want of better, or placed in part. The report names all."""
        warnings = [record for record in records if record.kind == "event" and not record.cancelled]
        doubtful = [each for each in warnings if _is_lost(each) or IN_PART in each.tags.get("located_by", "")]
        self._job.report.notes += _abridged(list(map(_doubt_about, doubtful)))
        return [each for each in doubtful if each.ends is None or each.ends > self._now]

    def _plan_ahead(self, records: Sequence[Record], unplaced: Sequence[Record], *, is_urgent: bool) -> None:
        job, memory = self._job, self._job.memory
        lost = sum(map(_is_lost, unplaced))
        has_begun = (unplaced and not memory.get("unplaced")) or (lost and not memory.get("lost"))
        if has_begun and self._is_vouched_for:
            staleness.report_unplaced(self._source, len(unplaced))
        memory |= {"unplaced": len(unplaced), "lost": lost, "rest": self._document.rest_seconds}
        memory.pop("read_again", None)
        if moments := self._read_again + [time.time() + DAY] * self._document.has_recurrence:
            memory["read_again"] = min(moments)
        if self._is_first:
            interval = pace.first_interval([each.published for each in records if each.published], self._now)
        else:
            interval = pace.next_interval(self._source.interval or 0, has_news=job.report.outcome["added"] > 0)
        _set_pace(job, interval, is_urgent=is_urgent or (self._source.live and self._is_vouched_for))


def _set_pace(job: Job, interval: float, *, is_urgent: bool) -> None:
    interval = pace.bounded(interval, is_urgent=is_urgent, rest_seconds=job.memory.get("rest", 0))
    schedule.adapt(job.source, interval, urgent=is_urgent)


def _tell(job: Job, document: Document) -> None:
    job.report.notes += _abridged(document.notes)
    for reason, name in document.faults:
        job.report.skip(reason, name[:100])


def _is_lost(warning: Record) -> bool:
    return not warning.locations or warning.tags.get("located_by") == AT_HOME


def _doubt_about(warning: Record) -> str:
    where = "; ".join(warning.tags[key][:100] for key in ("area", "codes") if key in warning.tags) or "it names no area"
    lost = "Not placed, so sent to all of --home" if warning.locations else "Not placed"
    return f"{lost if _is_lost(warning) else 'Placed only in part'}: {warning.name[:80]} ({where})"


def _abridged(notes: list[str]) -> list[str]:
    return notes if len(notes) <= MOST_NOTES else [*notes[:MOST_NOTES], f"And {len(notes) - MOST_NOTES:,} more."]
