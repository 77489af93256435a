"""A match in OpenStreetMap's terms, which both geocoders' answers are made of."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from server.catalog.reading import SourceInfo, Sources
from server.catalog.records import Entry, Record
from server.geo.box import Box
from server.geo.location import Location
from server.search import localities, world
from server.search.addresses import Part, name_in, parts_around
from server.search.atlas import atlas_of
from server.search.query import Match
from server.search.sought import OSM_IDS

Tag = tuple[str, str]

# The keys that say what an object is, the most telling first.
MAIN_KEYS = (
    *("amenity", "shop", "tourism", "leisure", "office", "craft", "historic", "aeroway", "railway", "aerialway"),
    *("highway", "healthcare", "emergency", "club", "military", "natural", "water", "waterway", "mountain_pass"),
    *("man_made", "place", "boundary", "landuse", "public_transport", "bridge", "tunnel", "junction", "building"),
)
_ORDER = {key: position for position, key in enumerate(MAIN_KEYS)}
_OSM_ID = re.compile(r"(node|way|relation)/(-?\d+)")
_RANKS_OF_LAYERS = (
    (localities.COUNTRY, "country"), (9, "state"), (localities.COUNTY, "county"), (localities.TOWN, "city"),
    (21, "district"), (25, "locality"), (localities.MINOR_STREET, "street"), (localities.HOUSE, "house"),
)  # fmt: skip
LAYER_OF_RANK = [
    next(layer for most, layer in _RANKS_OF_LAYERS if rank <= most) for rank in range(localities.HOUSE + 1)
]


class Described(NamedTuple):
    id: int
    record: Record
    source: SourceInfo
    osm: tuple[str, int] | None  # as in ("node", 123)
    tag: Tag
    rank: int
    name: str
    location: Location
    distance: float
    postcode: str
    parts: list[Part]  # of its address, the smallest first, with their names in the language asked for

    @property
    def box(self) -> Box | None:
        """Of a line or an area."""
        boxes = [location.box for location in self.record.locations if location.wkb]
        return Box.enclosing(boxes) if boxes[1:] else next(iter(boxes), None)


def described(found: Iterable[Match], sources: Sources, languages: Sequence[str]) -> Iterator[Described]:
    atlas = atlas_of(sources)
    for match in found:
        entry = match.entry
        record = match.listing.completed(entry.record) if match.listing.entries[1:] else entry.record
        location, source = match.location or record.locations[0], sources.by_id.get(entry.source, world.GEONAMES)
        parts = parts_around(record, location.point, atlas, translated=bool(languages))
        if languages:
            parts = [part._replace(name=part.name_in(languages)) for part in parts]
        name = "" if record.kind == "address" else name_in(languages, record.name, record.tags)
        osm, tag, rank = osm_id_of(entry, sources), main_tags(record)[0], localities.rank_of(record)
        postcode = record.address.postcode or ("" if record.kind == "locality" else atlas.postcode_at(location.point))
        yield Described(entry.id, record, source, osm, tag, rank, name, location, match.distance, postcode, parts)


def osm_id_of(entry: Entry, sources: Sources) -> tuple[str, int] | None:
    source = sources.by_id.get(entry.source)
    found = _OSM_ID.match(entry.record.source_id) if source and source.type == "osm" and entry.id > 0 else None
    return found and (found[1], int(found[2]))


def main_tags(record: Record) -> list[Tag]:
    """At least one. A record that is not from OpenStreetMap has those of its categories."""
    tags = record.tags
    if record.kind == "locality" and localities.admin_level(record):
        return [("boundary", "administrative"), *([("place", tags["place"])] if "place" in tags else ())]
    if record.source_id.startswith(OSM_IDS):
        keys = sorted(_ORDER.keys() & tags.keys(), key=_ORDER.__getitem__)
        if found := [(key, tags[key]) for key in keys if tags[key] != "no"]:
            return found
    if record.categories == ("place/region",):
        return [("place", "state")]
    paths = (category.split("/") for category in record.categories)
    found = [(key, rest[0] if rest else "yes") for key, *rest in paths if key != "cuisine"]
    return found or [("highway", "road") if record.kind == "street" else ("place", _UNTAGGED.get(record.kind, "yes"))]


_UNTAGGED = {"address": "house", "locality": "locality"}
