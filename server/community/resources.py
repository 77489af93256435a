"""A resource as it passes between nodes. What leaves is stripped and cut to size, and what comes in is checked."""

import time
from datetime import UTC, datetime
from functools import cache
from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import available_timezones

import msgspec
import shapely
from msgspec.structs import astuple, replace

from server.catalog.reading import SourceInfo
from server.catalog.records import Address, Entry, Record
from server.catalog.status import MOST_KEYS, Report, Status, current, is_a_key, is_a_value
from server.geo.box import Box
from server.geo.geodesic import HALF_MERIDIAN
from server.geo.location import Location
from server.geo.tidying import tidied
from server.search.deliveries import MOST_LOCATIONS, MOST_SHAPE_BYTES
from server.sources.names import EVENTS

LONGEST_LINE, LONGEST_URL, LONGEST_TEXT = 300, 2_000, 20_000
MOST_LINES = 100  # other names, categories, tags or mentions
MOST_SHAPE_DEGREES = 200  # of its outlines, as measuring a distance takes a step for each bit of them
LONGEST_STATUS_SECONDS = 7 * 86_400
EARLIEST, LATEST = datetime(1900, 1, 2, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_SHAPES = (shapely.LineString, shapely.MultiLineString, shapely.Polygon, shapely.MultiPolygon)
_A_BUILDING_BYTES = 1_000
_TAGS_WITH_LINKS = ("feed_url", "recording")

Key = Annotated[int, msgspec.Meta(gt=0, lt=2**53)]
Line = Annotated[str, msgspec.Meta(max_length=LONGEST_LINE)]


class Resource(msgspec.Struct, frozen=True, omit_defaults=True):
    key: Key  # its id at the node that it comes from
    record: Record
    source: Line
    credit: Line = ""
    credit_url: str = ""
    status: dict[str, Report] = {}
    is_official_there: bool = False  # as its node claims. The record itself never is


def outgoing(entry: Entry, source: SourceInfo, status: Status | None = None) -> Resource:
    """Whether the source is shared is for the caller to know."""
    record = entry.record
    if source.type == EVENTS:  # its own id holds its author's
        record = replace(record, source_id=f"event/{entry.id}")
    locations = record.locations[:MOST_LOCATIONS]
    is_surely_sound = source.type == "osm" and _shape_bytes(locations) < _A_BUILDING_BYTES
    cut = _cut(record, locations if is_surely_sound else _small_enough(locations))
    live = current([status], time.time()) if status else {}
    return Resource(entry.id, cut, _line(source.name), _line(source.credit), source.credit_url, live, record.official)


def checked(resource: Resource) -> Resource | None:
    """None if its places or times make no sense. Texts are cut, and links that are not to the web are dropped."""
    record = resource.record
    moments = [each for each in (record.starts, record.ends, record.published) if each]
    if not (
        record.source_id
        and all(each.tzinfo and EARLIEST <= each <= LATEST for each in moments)
        and 0 <= record.prominence <= 1
        and _are_sound(record.locations)
    ):
        return None
    if record.starts and record.ends and record.ends < record.starts:
        return None
    return replace(
        resource,
        record=_cut(record, record.locations),
        source=_line(resource.source),
        credit=_line(resource.credit),
        credit_url=web_link(resource.credit_url),
        status=_live(resource.status),
    )


def touches(record: Record, box: Box) -> bool:
    return any(location.touches(box) for location in record.locations)


def web_link(url: str) -> str:
    """Empty unless it is one."""
    if not url.lower().startswith(("http://", "https://")) or len(url) > LONGEST_URL or not url.isprintable():
        return ""
    try:
        return url if urlsplit(url).hostname else ""
    except ValueError:
        return ""


def _cut(record: Record, locations: tuple[Location, ...]) -> Record:
    """Names each field that may pass, so that a new one stays at home. Nobody is an author, and nothing official."""
    tags = {
        _line(key): web_link(value) if key in _TAGS_WITH_LINKS else value[:LONGEST_URL].replace("\0", "")
        for key, value in list(record.tags.items())[: 4 * MOST_LINES]  # a city has its name in hundreds of languages
    }
    return Record(
        source_id=record.source_id[:LONGEST_URL].replace("\0", ""),
        kind=record.kind,
        name=_line(record.name),
        other_names=_lines(record.other_names),
        text=record.text[:LONGEST_TEXT].replace("\0", ""),
        categories=_lines(record.categories),
        tags=tags,
        address=Address(*map(_line, astuple(record.address))),
        url=web_link(record.url),
        locations=locations,
        starts=record.starts,
        ends=record.ends,
        time_zone=record.time_zone if record.time_zone in _time_zones() else "",
        prominence=record.prominence,
        severity=record.severity,
        cancelled=record.cancelled,
        published=record.published,
        language=_line(record.language)[:3],
        mentions=_lines(record.mentions),
        feed=record.feed and replace(record.feed, country_code=_line(record.feed.country_code)[:2]),
        categories_are_guessed=record.categories_are_guessed,
        link_texts=_lines(record.link_texts),
    )


def _line(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    text = text[:LONGEST_LINE]
    return text if text.isprintable() else "".join(" " if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)


def _lines(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_line, texts[:MOST_LINES])) if texts else ()


@cache
def _time_zones() -> set[str]:
    return available_timezones()


def _live(status: Status) -> dict[str, Report]:
    now = time.time()
    return {
        key: report._replace(time=min(report.time, now), expires=min(report.expires, now + LONGEST_STATUS_SECONDS))
        for key, report in list(status.items())[:MOST_KEYS]
        if is_a_key(key) and is_a_value(report.value) and report.time > 0 and report.expires > now
        if str(report.value).isprintable()
    }


def _shape_bytes(locations: tuple[Location, ...]) -> int:
    return sum(len(each.wkb) for each in locations if each.wkb)


def _small_enough(locations: tuple[Location, ...]) -> tuple[Location, ...]:
    """Shapes are drawn more coarsely until they fit. Failing that, their markers stand for them."""
    coarse = locations
    for tolerance in (0.00002, 0.0002, 0.002, 0.02, None):
        if _are_sound(coarse):
            return coarse
        if tolerance:
            coarse = tuple(
                replace(each, wkb=each.geometry.simplify(tolerance).wkb) if each.wkb else each for each in locations
            )
    return tuple(Location(*each.point, max(each.precision, each.box.radius)) for each in locations)


def _are_sound(locations: tuple[Location, ...]) -> bool:
    if len(locations) > MOST_LOCATIONS or _shape_bytes(locations) > MOST_SHAPE_BYTES:
        return False
    degrees = 0.0
    for lon, lat, precision, wkb in map(astuple, locations):
        if not (abs(lon) <= 180 and abs(lat) <= 90 and 0 <= precision <= HALF_MERIDIAN):
            return False
        if wkb is not None:
            if (shape := shape_in(wkb)) is None or not _is_around(shape, lon, lat):
                return False
            degrees += shape.length
    return degrees <= MOST_SHAPE_DEGREES


def shape_in(wkb: bytes) -> shapely.Geometry | None:
    try:
        shape = shapely.from_wkb(wkb, on_invalid="ignore")
    except NotImplementedError:  # curves
        return None
    is_plain = isinstance(shape, _SHAPES) and not (shape.has_z or shape.has_m or shape.is_empty)
    # Only as this program writes it, since `sketches` reads the bytes itself and would trip over any others.
    return shape if is_plain and tidied(shape).wkb == wkb and shape.is_valid else None


def _is_around(shape: shapely.Geometry, lon: float, lat: float) -> bool:
    """Whether it is on the earth, and its marker is at it."""
    west, south, east, north = shape.bounds
    is_on_earth = max(-west, east) <= 180 and max(-south, north) <= 90
    return bool(is_on_earth and west - 0.02 <= lon <= east + 0.02 and south - 0.02 <= lat <= north + 0.02)
