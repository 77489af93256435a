"""Works out where a text is about, and where a warning's named area lies."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from geonames import Geoparser, Home, Lexicon, Parse, Referent, TextTooLong, name_key
from geonames.area_names import MOST_AREAS, is_all_among
from geonames.extents import extent_of
from server.accounts.viewers import Viewer
from server.catalog.records import Entry
from server.common.errors import Refusal
from server.enrich.loaded_names import LoadedNames, extent_radius
from server.geo.box import Point
from server.geo.geodesic import circle_polygon, distance
from server.geo.location import Location
from server.language.place_words import lexicon_for
from server.search.references import LEAST_TOWN_METRES, TOWN_REACHES
from server.search.world import gazetteer

CHARACTERS_READ = 20_000  # a text has said where it is about by then
SHAPES_REMEMBERED = 256
CIRCLE_STEP_DEGREES = 15
MOST_SIZE_RATIO = 3  # beyond which a boundary of the same name is that of a town, and not of its province


class Geoparsed(NamedTuple):
    parse: Parse
    loaded: dict[int, Entry]  # the catalogue's entries, by their referents' `local_id`

    def locations_of(self, referent: Referent) -> tuple[Location, ...]:
        return _locations(referent, self.loaded)

    @property
    def focus(self) -> tuple[Location, ...]:
        return tuple(location for referent, _ in self.parse.focus for location in self.locations_of(referent))


class NamedArea(NamedTuple):
    locations: tuple[Location, ...] = ()
    is_whole: bool = False  # whether they account for all of the name


@cache
def geoparser() -> Geoparser:
    return Geoparser(gazetteer())


def locate(
    title: str,
    text: str = "",
    home: Location | str | None = None,
    language: str = "",
    viewer: Viewer = Viewer.ANONYMOUS,
) -> tuple[Location, ...]:
    """Where the text is about, the main place first. Empty if it is about nowhere in particular.

    `home` is the source's own place, or its country's code. It settles doubts, and stands in for a local
    name that the gazetteer lacks.
    Only what `viewer` may see sharpens the answer, so pass the least trusted viewer who will be shown it.
    """
    return geoparse(with_title(title, text), home, language, viewer).focus


def with_title(title: str, text: str) -> str:
    return f"{' '.join(title[:CHARACTERS_READ].split())}\n{text[:CHARACTERS_READ]}"


def geoparse(text: str, home: Location | str | None, language: str, viewer: Viewer) -> Geoparsed:
    names = LoadedNames(viewer)
    try:
        return Geoparsed(geoparser().parse(text, lexicon_for(text, language), _home(home), names), names.entries)
    except TextTooLong as error:
        raise Refusal(str(error)) from error


def locate_area(
    name: str,
    country_code: str,
    home: Location | None = None,
    viewer: Viewer = Viewer.ANONYMOUS,
    regions: Sequence[str] = (),
) -> tuple[Location, ...]:
    """The counties, districts, regions or towns that a warning names. Empty for a name that is unknown or ambiguous.

    `regions` are the names of those that the areas are said to lie in.
    """
    return named_area(name, country_code, home, viewer, regions).locations


def named_area(
    name: str, country_code: str, home: Location | None, viewer: Viewer, regions: Sequence[str]
) -> NamedArea:
    code = _country(country_code).country_code
    lexicon = lexicon_for("", next(iter(gazetteer().languages_of(code)), ""))
    try:
        areas = _areas_in(regions, name, code, lexicon) or _not_outside(
            regions, name, code, geoparser().areas_named(name, code, lexicon, _home(home))
        )
    except TextTooLong as error:
        raise Refusal(str(error)) from error
    names = LoadedNames(viewer)
    is_whole = bool(areas) and is_all_among(areas, name, code, geoparser().toponyms, lexicon)
    if not is_whole:  # only a loaded boundary may have the name
        loaded = [each for each in names([name], None).get(name, ()) if each.country_code == code]
        areas, is_whole = (loaded, True) if len(loaded) == 1 else (areas, False)
    names([area.name for area in areas if area.local_id is None], None)
    return NamedArea(tuple(location for area in areas for location in _as_area(area, names.entries)), is_whole)


def _not_outside(regions: Sequence[str], name: str, code: str, areas: list[Referent]) -> list[Referent]:
    """Unless the name says its own region. Of "Unimak Pass, Alaska", only the region may be known."""
    known = {
        region.geonames_id: region
        for each in regions
        for region, _ in gazetteer().named(each)
        if region.kind == "region" and region.country_code == code
    }
    ending = geoparser().toponyms.keyed(name_key(name.rpartition(" ")[2]), "")
    ids = {*known, *(place.geonames_id for (place, _), _ in ending if place.kind == "region")}
    inside = [area for area in areas if not known or ids & {area.region_id, area.geonames_id}]
    stated = (geoparser().toponyms.area(id) for id, region in known.items() if f", {region.name}" in name)
    return inside or list(filter(None, stated))


def _areas_in(regions: Sequence[str], name: str, code: str, lexicon: Lexicon) -> list[Referent]:
    """Maryland and Virginia each have a Montgomery. A warning for both states means the one beside its other areas."""
    times_named = Counter(map(str.strip, name.split(";")[:MOST_AREAS]))
    found = {
        part: [each for region in regions if (each := _parts_in(region, part, code, lexicon))] for part in times_named
    }
    sure = [area for part, options in found.items() if len(options) <= times_named[part] for area in chain(*options)]

    def remoteness(option: list[Referent]) -> float:
        spot = Point(option[0].lon, option[0].lat)
        return min((distance(spot, Point(area.lon, area.lat)) for area in sure), default=0)

    chosen = (sorted(options, key=remoteness)[: times_named[part] if sure else None] for part, options in found.items())
    return list(dict.fromkeys(area for options in chosen for area in chain(*options)))


def _parts_in(region_name: str, part: str, code: str, lexicon: Lexicon) -> list[Referent]:
    for region, _ in gazetteer().named(region_name):
        if region.kind == "region" and region.country_code == code:
            found = geoparser().areas_named(f"{part}, {region_name}", code, lexicon)
            # The region's name, which was added here, may be a county's too.
            found = [each for each in found if region_name in part or not each.name.startswith(region_name)]
            inside = [each for each in found if each.region_id == region.geonames_id and each.kind != "region"]
            return inside or [each for each in found if name_key(each.name) == name_key(part)]
    return []


def _country(code: str) -> Referent:
    if country := geoparser().toponyms.country(code):
        return country
    raise Refusal(f"“{code[:10]}” is not a country's two-letter code.")


def _home(home: Location | str | None) -> Home | None:
    if isinstance(home, Location):
        return Home(home.lat, home.lon, max(home.precision, extent_radius(home)))
    country = _country(home) if home else None
    return country and Home(country.lat, country.lon, country.radius, country.country_code)


def _locations(referent: Referent, loaded: dict[int, Entry]) -> tuple[Location, ...]:
    """An area is its shape. Its precision is its radius, since what is told of may be anywhere inside."""
    entry = loaded[referent.local_id] if referent.local_id is not None else None
    if referent.kind == "town" or (entry and entry.record.locations[0].wkb is None):
        return (Location(referent.lon, referent.lat, round(referent.radius)),)
    if entry or (entry := _boundary_of(referent, loaded)):
        return _shapes(entry, referent.radius)
    return _extent(referent)


def _as_area(referent: Referent, loaded: dict[int, Entry]) -> tuple[Location, ...]:
    """A warning for a town is for all of it."""
    if entry := _boundary_of(referent, loaded):
        return _shapes(entry, referent.radius)
    if referent.kind != "town":
        return _locations(referent, loaded)
    return _circle(referent, max(TOWN_REACHES * referent.radius, LEAST_TOWN_METRES))


def _circle(centre: Referent, metres: float) -> tuple[Location, ...]:
    return Location.of(circle_polygon(Point(centre.lon, centre.lat), metres, CIRCLE_STEP_DEGREES), round(metres))


def _shapes(entry: Entry, radius: float) -> tuple[Location, ...]:
    return tuple(replace(location, precision=round(radius)) for location in entry.record.locations)


def _boundary_of(area: Referent, loaded: dict[int, Entry]) -> Entry | None:
    """The loaded boundary with its name and about its place and size, which is exact where the gazetteer guesses."""

    def misfit(entry: Entry) -> float:
        return abs(math.log(max(extent_radius(entry.record.locations[0]), 1) / area.radius))

    alike = [
        entry
        for entry in loaded.values()
        if entry.record.kind == "locality"
        and (location := entry.record.locations[0]).geometry.area
        and name_key(area.name) in map(name_key, entry.record.names)
        and location.distance_from(Point(area.lon, area.lat)) <= area.radius / 2
        and (area.kind == "town" or misfit(entry) <= math.log(MOST_SIZE_RATIO))
    ]
    return min(alike, key=misfit, default=None) if area.kind != "country" else None


@lru_cache(maxsize=SHAPES_REMEMBERED)
def _extent(area: Referent) -> tuple[Location, ...]:
    shape = extent_of(area, gazetteer(), geoparser().toponyms)
    return Location.of(shape, round(area.radius)) if shape else _circle(area, area.radius)
