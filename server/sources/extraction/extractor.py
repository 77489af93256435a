"""What a crawl calls for each page that it reads."""

from collections import Counter
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import urlsplit

from msgspec.structs import replace

from server.catalog.models import Source
from server.catalog.records import Record
from server.language.tokens import words
from server.sources.extraction import finding, patterns
from server.sources.extraction.finding import Find
from server.sources.extraction.naming import Site
from server.sources.extraction.page import Page
from server.sources.extraction.patterns import Written
from server.sources.extraction.places import Likely, PlaceMaker, completed, merged
from server.sources.extraction.stated import Happening, stated_on
from server.sources.extraction.taught import Taught
from server.sources.feeds.choices import Home
from server.sources.feeds.items import digest
from server.sources.feeds.placing import Placer
from server.sources.feeds.profile import country_of_domain
from server.sources.feeds.readers.markup import Element
from server.sources.feeds.records import RecordMaker
from server.sources.files.records import GEOCODED

__all__ = ["Extractor", "merged"]

MOST = 0.75
FORMAT = 1  # raised with any change that makes other records of the same page


class Extractor:
    def __init__(self, source: Source, home: Home) -> None:
        self._source, self._home, self._now = source, home, datetime.now(UTC)
        self._taught, self._places = Taught(source), PlaceMaker(source, home)
        self.version = digest(FORMAT, self._taught.version, home.country_code, home.centre and home.centre.point)

    def records(self, root: Element, url: str, language: str) -> list[Record]:
        country_code, stated = self._country_of(url), stated_on(root, url)
        has_addresses = patterns.may_hold_an_address(" ".join(root.itertext()))
        if not (has_addresses or stated.places or stated.events or self._taught.wrappers):
            return []
        page = Page(root)
        site = Site.of(root, url, page.text)
        finds = [*self._taught.finds(page, url), *stated.places]
        finds += finding.on_page(page, site, country_code) if has_addresses else []
        likely = Likely(country_code or _country_of_most(finds), language)
        places = self._places.records(finds, site, url, likely)
        venues = completed([each.venue or Find(Written(), "") for each in stated.events], finds)
        events = [
            self._event(event._replace(venue=venue), len(venues) > 1, likely)
            for event, venue in zip(stated.events, venues, strict=True)
        ]
        return [*places, *{event.source_id: event for event in events}.values()]

    def records_in_text(self, text: str, title: str, url: str, language: str) -> list[Record]:
        if not patterns.may_hold_an_address(text):
            return []
        text = "\n".join(" ".join(line.split()) for line in text[: patterns.LONGEST_TEXT].splitlines() if line.strip())
        site, country_code = Site(url, title, "", text), self._country_of(url)
        # A document mentions addresses as a list does: it is not their page, and they are not its site's.
        finds = [each._replace(standing="list") for each in finding.in_text(text, site, country_code)]
        return self._places.records(finds, site, url, Likely(country_code or _country_of_most(finds), language))

    def finish(self) -> list[str]:
        """Flags the wrappers that stopped matching, clears those that match again, and says so."""
        return self._taught.review()

    def _country_of(self, url: str) -> str:
        return self._home.country_code or country_of_domain(urlsplit(url).hostname or "")

    @cached_property
    def _placer(self) -> Placer:
        return Placer(self._source, self._home)

    def _event(self, event: Happening, is_listed: bool, likely: Likely) -> Record:
        item, venue = event.item, event.venue
        where = (
            self._places.whereabouts(venue, likely)
            if venue and (venue.locations or venue.address.has_a_locality)
            else None
        )
        tags = {
            "found_by": event.method,
            "found_in": "list" if is_listed else "page",
            GEOCODED: where.level if where else "",
        }
        item = item._replace(locations=where.locations if where else (), tags=tags)
        town = venue.address.town if venue else ""
        own_id = f"event:{digest(words(item.title), f'{item.starts:%F %R}', words(town))}"
        maker = RecordMaker(self._placer, self._home, likely.language, self._now, is_live=False, is_first=True)
        record = maker.record(own_id, item, None)
        if where and where.locations:
            return replace(
                record,
                address=where.address,
                tags=record.tags | {"located_by": "venue" if where.level else "coordinates"},
            )
        return record


def _country_of_most(finds: list[Find]) -> str:
    codes = Counter(find.address.country_code for find in finds if find.address.country_code)
    return next((code for code, count in codes.items() if count > MOST * codes.total()), "")
