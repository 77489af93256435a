"""An engine's RSS or Atom results as resources."""

from datetime import UTC, datetime

from msgspec.structs import replace

from server.catalog.records import Record
from server.common.errors import Refusal
from server.community.bridges.descriptions import Description
from server.community.resources import Resource
from server.community.search.protocol import LONGEST_EXCERPT
from server.community.search.receiving import number_for
from server.enrich.locating import locate
from server.sources.feeds.items import Item
from server.sources.feeds.readers import syndication
from server.sources.feeds.reading import decoded, is_a_page
from server.sources.feeds.records import USUAL_LENGTH, address_of


def resources_in(body: bytes, url: str, engine: Description, most: int, *, must_be_placed: bool) -> list[Resource]:
    if is_a_page(body):
        raise Refusal("It answered with a web page, not with RSS or Atom.")
    document = syndication.read(decoded(body), url)
    records = [_record(item, document.language, must_be_placed) for item in document.items[:most] if item.url]
    return [Resource(number_for(each.source_id), each, engine.name, engine.attribution[:300]) for each in records]


def _record(item: Item, language: str, must_be_placed: bool) -> Record:
    text, language = item.text[:LONGEST_EXCERPT], (item.language or language)[:2].lower()
    locations = item.locations or (locate(item.title, text, language=language) if must_be_placed else ())
    record = Record(
        source_id=item.url,
        kind="page",
        name=item.title or item.url,
        text=text,
        address=address_of(locations),
        url=item.url,
        locations=locations,
        published=item.published,
        language=language,
    )
    if item.starts is None:
        return record
    starts = _zoned(item.starts)
    return replace(record, kind="event", starts=starts, ends=_zoned(item.ends) if item.ends else starts + USUAL_LENGTH)


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
