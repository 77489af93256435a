"""A resource's whole address: its street and the chain of localities that it lies in."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from server.catalog.records import Record
from server.geo.box import Point
from server.search import localities
from server.search.atlas import Atlas
from server.search.localities import COUNTRY, HOUSE, MAJOR_STREET, MUNICIPALITY, STATE, TOWN

NEIGHBOURING_STREET_METRES = 150  # a place without an address lies on a street this near


class Part(NamedTuple):
    rank: int
    word: str  # as in "road" or "suburb"
    name: str
    tags: Mapping[str, str] = {}

    @property
    def is_bounded(self) -> bool:
        return "boundary" in self.tags

    def name_in(self, languages: Sequence[str]) -> str:
        return name_in(languages, self.name, self.tags) if languages else self.name


def name_in(languages: Sequence[str], name: str, tags: Mapping[str, str]) -> str:
    for language in languages:
        if translated := tags.get(f"name:{language}"):
            return translated
    return name


def parts_around(record: Record, point: Point, atlas: Atlas, *, translated: bool = False) -> list[Part]:
    """The smallest first, without the resource itself. What no boundary tells comes from its own address."""
    own_rank, address = localities.rank_of(record), record.address
    is_a_locality = record.kind == "locality"
    if localities.POSTCODE in record.categories:
        own_rank = TOWN + 1  # it spans districts
    parts = {
        rank: Part(rank, word, entry.record.name, entry.record.tags)
        for rank, word, entry, location in atlas.divisions_at(point)
        if (rank < own_rank and entry.record.source_id != record.source_id)
        or (is_a_locality and rank == own_rank and location.wkb and entry.record.name != record.name)
    }
    if address.town and not _has_a_town(parts, address.town):
        parts[TOWN] = Part(TOWN, "city", address.town)
    if COUNTRY not in parts:
        # Where the country's boundary is loaded, so is that of every region that it has.
        if address.region and not any(COUNTRY < rank <= STATE for rank in parts):
            parts[STATE] = Part(STATE, "state", address.region)
        if address.country:
            parts[COUNTRY] = Part(COUNTRY, "country", address.country)
    if own_rank == HOUSE and (street := _street_of(record, point, atlas, translated)):
        parts[MAJOR_STREET] = street
    return [parts[rank] for rank in sorted(parts, reverse=True)]


def _has_a_town(parts: Mapping[int, Part], stated: str) -> bool:
    """A boundary overrules the postal town, which overrules the nearest named point."""
    if any(part.name == stated for rank, part in parts.items() if rank <= TOWN or TOWN in parts):
        return True
    return any(part.is_bounded for rank, part in parts.items() if MUNICIPALITY <= rank <= TOWN)


def _street_of(record: Record, point: Point, atlas: Atlas, translated: bool) -> Part | None:
    if stated := record.address.street:
        return Part(MAJOR_STREET, "road", stated, atlas.tags_of_street(stated, point) if translated else {})
    found = atlas.street_at(point)
    if found is None or found.distance > NEIGHBOURING_STREET_METRES:
        return None
    return Part(MAJOR_STREET, "road", found.entry.record.name, found.entry.record.tags)
