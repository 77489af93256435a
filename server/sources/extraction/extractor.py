"""What a crawl calls for each page that it reads."""

from datetime import UTC, datetime
from functools import cached_property

import msgspec
from msgspec.structs import replace

from server.catalog.models import Source
from server.catalog.reading import entry_by_own_id
from server.catalog.records import Address, Record
from server.language.tokens import words
from server.sources.extraction import finding, patterns
from server.sources.extraction.locating import Likely
from server.sources.extraction.merging import merged
from server.sources.extraction.page import Page
from server.sources.extraction.placeless import check_placeless, is_placeless
from server.sources.extraction.places import PlaceMaker, completed
from server.sources.extraction.sites import Site
from server.sources.extraction.stated import Happening, stated_on
from server.sources.extraction.taught import Taught
from server.sources.feeds.choices import Home
from server.sources.feeds.items import digest
from server.sources.feeds.placing import WIDEST_VENUE_METRES, Placer
from server.sources.feeds.records import RecordMaker
from server.sources.files.records import GEOCODED
from server.sources.markup import Element
from server.sources.options import Options

__all__ = ["Extractor", "merged"]

CHARACTERS_PONDERED = 300  # of each event in a calendar, for its place and topics
FORMAT = 2  # raised with any change that makes other records of the same page


class Extractor:
    def __init__(self, source: Source, home: Home) -> None:
        self._source, self._home, self._now = source, home, datetime.now(UTC)
        self._taught, self._places = Taught(source), PlaceMaker(source, home)
        self._options = msgspec.convert(source.options, Options)
        check_placeless(self._options)
        centre = home.centre and home.centre.point
        self.version = digest(FORMAT, self._taught.version, home.country_code, centre, self._options.no_places)

    def records(self, root: Element, url: str, language: str) -> list[Record]:
        stated, gives_places = stated_on(root, url), not is_placeless(url, self._options)
        has_addresses = gives_places and patterns.may_hold_an_address(" ".join(root.itertext()))
        if not (has_addresses or stated.places or stated.events or self._taught.wrappers):
            return []
        page = Page(root)
        site = Site.of(root, url, page.text)
        finds = [*(self._taught.finds(page, url) if gives_places else ()), *stated.places]
        finds += finding.on_page(page, site, Likely.of(self._home, url).country_code) if has_addresses else []
        likely = Likely.of(self._home, url, finds, language)
        venues = completed([event.venue for event in stated.events], finds)
        events = [
            self._event(event._replace(venue=venue), likely, is_listed=len(venues) > 1)
            for event, venue in zip(stated.events, venues, strict=True)
        ]
        places = self._places.records(finds, site, url, likely) if gives_places else []
        return [*places, *{each.source_id: each for each in events}.values()]

    def records_in_text(self, text: str, title: str, url: str, language: str) -> list[Record]:
        if is_placeless(url, self._options) or not patterns.may_hold_an_address(text):
            return []
        text = "\n".join(" ".join(line.split()) for line in text[: patterns.LONGEST_TEXT].splitlines() if line.strip())
        site = Site(url, title, text)
        finds = finding.in_text(text, site, Likely.of(self._home, url).country_code)
        return self._places.records(finds, site, url, Likely.of(self._home, url, finds, language))

    def finish(self) -> list[str]:
        """Flags the wrappers that stopped matching, clears those that match again, and says so."""
        return self._taught.review()

    @cached_property
    def _placer(self) -> Placer:
        return Placer(self._source, self._home)

    def _event(self, event: Happening, likely: Likely, *, is_listed: bool) -> Record:
        item, venue = event.item, event.venue
        where = self._places.locator.whereabouts(venue, likely)
        tags = {"found_by": event.method, "found_in": "list" if is_listed else "page", GEOCODED: where.level}
        # The town tells apart the dates of a chain's events. The rest of a venue differs between list and detail.
        own_id = f"event:{digest(words(item.title), f'{item.starts:%F %R}', words(venue.address.town))}"
        # One that is called off ended when that was first seen.
        earlier = entry_by_own_id(self._source.pk, own_id) if item.cancelled else None
        maker = RecordMaker(self._placer, self._home, likely.language, self._now, is_live=False, is_first=True)
        pondered = item._replace(
            text=item.text[: CHARACTERS_PONDERED if is_listed else None], locations=where.locations, tags=tags
        )
        record = replace(maker.record(own_id, pondered, earlier and earlier.record), text=item.text)
        is_too_wide = any(each.precision > WIDEST_VENUE_METRES for each in record.locations)
        if record.tags.get("located_by") == "text" and ("://" in item.venue or is_too_wide):
            # The towns in the text of an online meeting are those of its dial-in numbers.
            kept = {key: value for key, value in record.tags.items() if key != "located_by"}
            return replace(record, locations=(), address=Address(), tags=kept)
        if not where.locations:
            return record
        way = "venue" if where.level else "coordinates"
        return replace(record, address=where.address, tags=record.tags | {"located_by": way})
