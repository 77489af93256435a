"""From an item to its record, and from a feed to its own."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec.structs import replace
from tzfpy import get_tz

from server.catalog.records import Address, Record, as_stored
from server.enrich.locating import with_title
from server.enrich.mentions import mentions_in
from server.enrich.surroundings import guessed_address
from server.geo.location import Location
from server.language.categoriser import categorise
from server.sources.feeds.choices import Home
from server.sources.feeds.items import Document, Item
from server.sources.feeds.placing import Placer
from server.sources.feeds.profile import language_of_item
from server.sources.markup import shortened

FEED_ID = "(feed)"
LONGEST_TITLE, TITLE_FROM_TEXT = 300, 80
MOST_LABELS, MOST_TOPICS = 10, 3
TOWN_METRES, REGION_METRES = 20_000, 300_000
USUAL_LENGTH = timedelta(hours=1)
CLOCKS_DIFFER = timedelta(days=1)


class RecordMaker:
    def __init__(
        self, placer: Placer, home: Home, language: str, now: datetime, *, is_live: bool, is_first: bool
    ) -> None:
        self._placer, self._home, self._language, self._now = placer, home, language, now
        self._is_live, self._is_first = is_live, is_first

    def record(self, own_id: str, item: Item, earlier: Record | None) -> Record:
        language = language_of_item(item, self._language)
        locations, way = self._placer.place(item, language)
        labels = [label for label in dict.fromkeys(item.labels) if label][:MOST_LABELS]
        places = self._placer.geoparsed(item.title, item.text, language).parse.mentions
        tags = {**item.tags, "labels": "; ".join(labels), "venue": item.venue, "located_by": way}
        tags["codes"] = ", ".join(" ".join(code) for area in item.areas for code in area.codes)[:LONGEST_TITLE]
        first_line = item.text.partition("\n")[0]
        record = Record(
            source_id=own_id,
            kind="page",
            name=shortened(item.title, LONGEST_TITLE) or shortened(first_line, TITLE_FROM_TEXT) or item.url,
            other_names=tuple(name for name in dict.fromkeys(item.translations) if name and name != item.title),
            text=item.text,
            categories=_topics(item, labels, language),
            tags={key: value for key, value in tags.items() if value},
            address=address_of(locations),
            url=item.url,
            locations=locations,
            published=self._published(item, earlier),
            language=language,
            mentions=mentions_in(with_title(item.title, item.text), places, language),
        )
        record = self._as_an_event(record, item, earlier) if item.is_event or self._is_live else record
        return as_stored(record)

    def _published(self, item: Item, earlier: Record | None) -> datetime | None:
        """An item without a believable date is as old as its first sighting. That says nothing at a first load."""
        if item.published and item.published <= self._now + CLOCKS_DIFFER:
            return item.published
        return earlier.published if earlier else None if self._is_first else self._now

    def _as_an_event(self, record: Record, item: Item, earlier: Record | None) -> Record:
        time_zone = next((get_tz(*each.point) for each in (*record.locations, *self._home.spot)), "")
        starts, ends = (each and _in_utc(each, time_zone) for each in (item.starts, item.ends))
        starts = starts or (earlier and earlier.starts) or record.published or self._now
        ends = ends or (None if self._is_live else starts + USUAL_LENGTH)
        event = replace(
            record,
            kind="event",
            starts=min(starts, ends or starts),
            ends=ends,
            time_zone=time_zone,
            author=item.sender,
            severity=item.severity,
        )
        if not item.cancelled:
            return event
        called_off = earlier.ends if earlier and earlier.cancelled else item.published if item.areas else None
        return ended(event, min(called_off or self._now, self._now), cancelled=True)


def ended(record: Record, when: datetime, *, cancelled: bool = False) -> Record:
    ends = min(record.ends or when, when)
    return replace(record, starts=min(record.starts or ends, ends), ends=ends, cancelled=cancelled or record.cancelled)


def feed_record(document: Document, items: Sequence[Record], home: Home, language: str, url: str) -> Record:
    topics = Counter(topic for item in sorted(items, key=lambda item: item.source_id) for topic in item.categories)
    locations = home.spot or document.locations
    return Record(
        source_id=FEED_ID,
        kind="feed",
        name=shortened(document.title, LONGEST_TITLE),
        text=document.description,
        categories=tuple(topic for topic, _ in topics.most_common(MOST_TOPICS)),
        tags={"feed_url": url} if url else {},
        address=address_of(locations),
        url=document.site,
        locations=locations,
        published=max((item.published for item in items if item.published), default=None),
        language=language,
    )


def address_of(locations: Sequence[Location]) -> Address:
    """Of the main one. A wide area is not in the town that happens to lie at its middle."""
    if not locations:
        return Address()
    guessed, metres = guessed_address(locations[0].point), locations[0].box.radius
    return Address(
        town=guessed.town if metres <= TOWN_METRES else "",
        region=guessed.region if metres <= REGION_METRES else "",
        country=guessed.country,
        country_code=guessed.country_code,
    )


def _topics(item: Item, labels: Sequence[str], language: str) -> tuple[str, ...]:
    """A warning's advice is about everything from schools to pets, so its headings are asked first."""
    headings = ". ".join([item.title, *labels])
    found = categorise(headings, "", language) if item.areas else []
    found = found or categorise(headings, item.text, language)
    found = found or next(filter(None, map(categorise, item.translations)), [])
    if not item.areas:  # a publisher's category is not drowned by a long text, and is often in English in any feed
        stated = [topic for label in labels for topic in categorise(label, "", language) or categorise(label, "", "en")]
        found = list(dict.fromkeys([*found[:1], *stated, *found]))[:MOST_TOPICS]
    return tuple(f"topic/{topic}" for topic in found)


def _in_utc(moment: datetime, time_zone: str) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(time_zone or "UTC")).astimezone(UTC)
