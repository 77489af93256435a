"""Offers the geoparser the names in the catalogue, as far as one viewer may see them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from geonames import Referent, ReferentKind
from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.records import Entry, Record
from server.common.batches import batches
from server.geo.box import Point
from server.geo.geodesic import distance
from server.geo.location import Location
from server.index.current import current_index
from server.index.interface import Scope
from server.index.terms import Clause, kind_term, source_term, whole_name_term
from server.language.phrasebook import phrasebook
from server.language.tokens import words, words_of_prose
from server.search import localities, world
from server.search.references import LEAST_TOWN_METRES, TOWN_REACHES

NAMES_AT_A_TIME = 50
MOST_RECORDS = 200  # for each batch of names
MOST_TOWNS_SIZE_METRES = 50_000
LANDMARK_REACH = 2  # an airport lies farther out than the streets do
SAME_SPOT_METRES = 1_000  # a station's platforms and a street's pieces are records of their own


class LoadedNames:
    """Serves one text, and remembers the entries that it gave out."""

    def __init__(self, viewer: Viewer) -> None:
        self._sources = catalog.sources_for(viewer).by_id
        self.entries: dict[int, Entry] = {}

    def __call__(self, phrases: Collection[str], town: Referent | None) -> Mapping[str, Sequence[Referent]]:
        if not self._sources:
            return {}
        asking = defaultdict[str, list[str]](list)
        for phrase in sorted(phrases):
            for term in _terms(phrase):
                asking[term].append(phrase)
        found = defaultdict[str, list[Referent]](list)
        for terms in batches(asking, NAMES_AT_A_TIME):
            for entry in self._in_town(terms, town) if town else self._anywhere(terms):
                self.entries[entry.id] = entry
                referent = self._referent(entry, town)
                matched = {whole_name_term(words(name)) for name in entry.record.names}.intersection(terms)
                for phrase in {phrase for term in matched for phrase in asking[term]}:
                    if not any(_is_same(referent, other) for other in found[phrase]):
                        found[phrase].append(referent)
        return dict(found)

    def _anywhere(self, terms: Iterable[str]) -> list[Entry]:
        """Localities, and every record of GeoNames, whose mountains and lakes are named from afar."""
        named = frozenset(terms)
        clauses: list[Clause] = [(named, self._visible(), frozenset({kind_term("locality")}))]
        if gazetteers := [id for id, source in self._sources.items() if source.type == world.GEONAMES.type]:
            clauses.append((named, frozenset(map(source_term, gazetteers))))
        return self._read(current_index().nearest(clauses, Scope(Point(0, 0)), MOST_RECORDS))

    def _in_town(self, terms: Iterable[str], town: Referent) -> list[Entry]:
        centre = Point(town.lon, town.lat)
        metres = max(TOWN_REACHES * town.radius, LEAST_TOWN_METRES)
        clause = (frozenset(terms), self._visible(), frozenset(map(kind_term, ("street", "place", "locality"))))
        found = self._read(current_index().nearest([clause], Scope(centre, LANDMARK_REACH * metres), MOST_RECORDS))
        return [entry for entry in found if _is_spot_of(entry.record, town, centre, metres)]

    def _visible(self) -> frozenset[str]:
        return frozenset(map(source_term, self._sources))

    def _read(self, candidates: Iterator[tuple[float, int]]) -> list[Entry]:
        """Most prominent first. The index may lag, so the source is checked again."""
        entries = catalog.entries([id for _, id in islice(candidates, MOST_RECORDS)])
        visible = (entry for entry in entries if entry.source in self._sources and entry.record.locations)
        return sorted(visible, key=lambda entry: (-entry.record.prominence, entry.record.kind != "street", entry.id))

    def _referent(self, entry: Entry, town: Referent | None) -> Referent:
        record, location = entry.record, entry.record.locations[0]
        is_from_geonames = self._sources[entry.source].type == world.GEONAMES.type and record.source_id.isdecimal()
        stated = record.tags.get("population", "")
        surroundings = world.gazetteer().at(location.lat, location.lon) if town is None else None
        region, country = surroundings[1:] if surroundings else (None, None)
        return Referent(
            geonames_id=int(record.source_id) if is_from_geonames else None,
            kind="spot" if town else _kind_of(record),
            name=record.name,
            lat=location.lat,
            lon=location.lon,
            radius=_radius_of(record),
            population=int(stated) if stated.isdecimal() and len(stated) < 11 else 0,
            country_code=record.address.country_code or (country.country_code if country else ""),
            region_id=town.region_id if town else region and region.geonames_id,
            local_id=entry.id,
        )


def extent_radius(location: Location) -> float:
    """Zero for a point."""
    west, south, east, north = location.box
    return distance(Point(west, south), Point(east, north)) / 2


def _radius_of(record: Record) -> float:
    location = record.locations[0]
    return extent_radius(location) or (world.reach_of(record) if record.kind == "locality" else location.precision)


def _terms(phrase: str) -> set[str]:
    """As written, and with its first or last word written out: "Main St", "Hauptstr"."""
    found = words_of_prose(phrase)  # not through the cache, which queries need
    if not found:
        return set()
    forms = [found, *((*found[:-1], other) for other in phrasebook().equivalents(found[-1]))]
    forms += [(other, *found[1:]) for other in phrasebook().equivalents(found[0])]
    return {whole_name_term(form) for form in forms}


def _kind_of(record: Record) -> ReferentKind:
    level = localities.admin_level(record)
    if record.kind != "locality":
        return "feature"
    is_above_towns = (
        level is not None and level < localities.MUNICIPAL_LEVELS[0] and not localities.town_among([record])
    )
    return "district" if is_above_towns or _radius_of(record) > MOST_TOWNS_SIZE_METRES else "town"


def _is_spot_of(record: Record, town: Referent, centre: Point, metres: float) -> bool:
    is_in_town = record.address.town == town.name or record.locations[0].distance_from(centre) <= metres
    if record.kind == "locality":  # a quarter, and not the town itself
        is_named_so = town.name in record.names or localities.town_among([record]) is not None
        return is_in_town and not is_named_so and record.address.town not in ("", record.name)
    if record.kind == "street":
        return is_in_town
    # Any word is some shop's name. A landmark is prominent, or has grounds of its own.
    return record.prominence > 0 or (is_in_town and record.locations[0].wkb is not None)


def _is_same(one: Referent, other: Referent) -> bool:
    metres = distance(Point(one.lon, one.lat), Point(other.lon, other.lat))
    return metres <= SAME_SPOT_METRES + one.radius + other.radius
