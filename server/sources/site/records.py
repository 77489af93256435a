"""A page's own record, and those of the places and events on it."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from server.catalog.models import Source
from server.catalog.reading import entry_by_own_id
from server.catalog.records import Record, as_stored
from server.common.times import moment
from server.enrich.geocoding import SAME_TOWN_METRES
from server.geo.location import Location
from server.sources.extraction.extractor import Extractor
from server.sources.feeds.choices import Home
from server.sources.feeds.items import Item
from server.sources.feeds.placing import AT_HOME, Placer
from server.sources.feeds.profile import language_code, language_of_item
from server.sources.feeds.records import RecordMaker, address_of
from server.sources.markup import parse_html

BY_ADDRESS = "address"
CHARACTERS_PONDERED = 3_000  # for its place and topics. A page has said what it is about by then


class PageReader:
    def __init__(self, source: Source, home: Home) -> None:
        self._source, self._home, self.extractor = source, home, Extractor(source, home)
        # A page without a date is not news for having been found late.
        self._maker = RecordMaker(Placer(source, home), home, "", moment(time.time()), is_live=False, is_first=True)

    def records(self, key: str, item: Item, markup: str) -> tuple[Record, list[Record]]:
        language = language_of_item(item, language_code(item.language))
        record = self._maker.record(key, item._replace(text=item.text[:CHARACTERS_PONDERED]), None)
        record = replace(record, text=item.text, language=language)
        if (home := self._home.centre) and not record.locations:
            record = _located(record, (home,), AT_HOME)
        elif home and all(each.distance_from(home.point) > SAME_TOWN_METRES for each in record.locations):
            # The trip to the twin town is local news too.
            record = replace(record, locations=(*record.locations, home))
        if markup:
            finds = self.extractor.records(parse_html(markup), item.url, language)
        else:
            finds = self.extractor.records_in_text(item.text, item.title, item.url, language)
        if entry := entry_by_own_id(self._source.pk, key):  # what settling gave it stays until the next
            record = replace(record, prominence=entry.record.prominence, link_texts=entry.record.link_texts)
            record = at_its_find(record, finds) if entry.record.tags.get("located_by") == BY_ADDRESS else record
        return as_stored(record), finds


def at_its_find(page: Record, finds: Sequence[Record]) -> Record:
    """A page that is the own page of just one place or event is where that is."""
    own = [each for each in finds if each.url == page.url and each.locations]
    if len({each.locations for each in own}) != 1 or page.tags.get("located_by") == "coordinates":
        return page
    return _located(page, own[0].locations, BY_ADDRESS)


def _located(record: Record, locations: tuple[Location, ...], way: str) -> Record:
    return replace(record, locations=locations, address=address_of(locations), tags=record.tags | {"located_by": way})
