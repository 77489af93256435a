"""Look-ups by name and by position."""

import json
import math
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import shapely
from rapidfuzz import process
from rapidfuzz.distance import OSA

from geonames.places import Place, name_key
from geonames.sphere import METRES_PER_DEGREE, metres_between

BUNDLED = Path(__file__).parent / "data" / "gazetteer.sqlite"
FINEST_SCALE = 10

_COLUMNS = ", ".join(f"places.{field}" for field in Place._fields)
_TOWN_SEARCH_METRES = (8_000, 50_000)
_LARGEST_REACH_METRES = 30_000
_SMALLEST_METROPOLIS = 1_000_000
_OUTLINE_ERROR_DEGREES = 0.03  # closer than this to a border, the outline cannot tell the side
_COASTAL_WATERS_METRES = 20_000


class Whereabouts(NamedTuple):
    town: Place | None
    region: Place | None
    country: Place | None


class Gazetteer:
    """Read-only, and safe to share between threads."""

    def __init__(self, path: Path = BUNDLED) -> None:
        self._uri = f"{path.resolve().as_uri()}?immutable=1"
        self._local = threading.local()
        self._parent = cache(self.get)
        self._outline = lru_cache(maxsize=256)(self._read_outline)

    def get(self, geonames_id: int) -> Place | None:
        return next(iter(self._places("FROM places WHERE geonames_id = ?", geonames_id)), None)

    def named(self, name: str) -> list[tuple[Place, str]]:
        """The places known by this name, most populous first, each with its own spelling of the name."""
        rows = self._database.execute(
            f"SELECT {_COLUMNS}, spelling FROM names JOIN places USING (geonames_id)"
            " WHERE key = ? ORDER BY population DESC, geonames_id",
            (name_key(name),),
        )
        return [(Place(*row[:-1]), row[-1]) for row in rows]

    def completing(self, start: str, limit: int = 3) -> list[Place]:
        """The most populous towns and countries whose own names start so."""
        clauses = "FROM well_known JOIN places USING (geonames_id) WHERE key >= ?1 AND key < ?1 || '~'"
        return self._places(f"{clauses} ORDER BY population DESC LIMIT ?2", name_key(start), limit)

    def nearly_named(self, name: str, limit: int = 3) -> list[Place]:
        """The most populous towns and countries whose own names are one slip from this."""
        key = name_key(name)
        alike = [*self._well_known.get((0, key[:2]), ()), *self._well_known.get((-1, key[-2:]), ())]
        keys = process.extract(key, alike, scorer=OSA.distance, score_cutoff=1, limit=None)
        clauses = "FROM well_known JOIN places USING (geonames_id) WHERE key IN (SELECT value FROM json_each(?))"
        return self._places(f"{clauses} ORDER BY population DESC LIMIT ?", json.dumps([key for key, *_ in keys]), limit)

    @cached_property
    def _well_known(self) -> dict[tuple[int, str], list[str]]:
        """By their first two letters and by their last two. One slip leaves one end as it was."""
        keys = defaultdict(list)
        for (key,) in self._database.execute("SELECT DISTINCT key FROM well_known"):
            keys[0, key[:2]].append(key)
            keys[-1, key[-2:]].append(key)
        return dict(keys)

    def names_of(self, place: Place) -> list[str]:
        """Alternate names, in no stated language."""
        query = "SELECT names FROM alternate_names WHERE geonames_id = ?"
        names: str = self._database.execute(query, (place.geonames_id,)).fetchone()[0]
        return names.splitlines()

    def region_of(self, place: Place) -> Place | None:
        return self._parent(place.region_id) if place.region_id else None

    def code_of(self, place: Place) -> str:
        """A country's or a region's ISO code, as in "US" and "TX". Empty for a town."""
        if place.kind == "country":
            return place.country_code
        query = "SELECT code FROM region_codes WHERE geonames_id = ?"
        return next((code for (code,) in self._database.execute(query, (place.geonames_id,))), "")

    def languages_of(self, country_code: str) -> tuple[str, ...]:
        """Most spoken first."""
        return self._languages.get(country_code, ())

    @cached_property
    def _languages(self) -> dict[str, tuple[str, ...]]:
        return {code: tuple(languages.split()) for code, languages in self._database.execute("SELECT * FROM languages")}

    def country(self, code: str) -> Place | None:
        return self.countries.get(code.upper())

    @cached_property
    def countries(self) -> dict[str, Place]:
        return {place.country_code: place for place in self._places("FROM places WHERE kind = 'country'")}

    def towns_in(
        self, west: float, south: float, east: float, north: float, *, min_population: int = 0, limit: int = -1
    ) -> list[Place]:
        """Most populous first. The box must not cross the antimeridian."""
        return self._places(
            "FROM towns JOIN places USING (geonames_id)"
            " WHERE east >= ? AND north >= ? AND west <= ? AND south <= ? AND most >= ?"
            " ORDER BY population DESC, geonames_id LIMIT ?",
            *(west, south, east, north, min_population, limit),
        )

    def towns(self) -> Iterator[Place]:
        """All of them, most populous first. As a list they would take over 100 MB."""
        return self._each_place("FROM towns JOIN places USING (geonames_id) ORDER BY population DESC, geonames_id")

    def at(self, lat: float, lon: float) -> Whereabouts:
        """The town, region and country that a position most likely lies in. All are None on the open sea."""
        towns: list[tuple[float, Place]] = []
        for radius in _TOWN_SEARCH_METRES:
            towns = towns or self._towns_around(lat, lon, radius)
        country = self._country_at(lat, lon, towns)
        if country is None:
            return Whereabouts(None, None, None)
        towns = [(metres, town) for metres, town in towns if town.country_code == country.country_code]
        if not towns:
            return Whereabouts(None, None, country)
        region_id = towns[0][1].region_id
        towns += self._towns_around(lat, lon, _LARGEST_REACH_METRES, _SMALLEST_METROPOLIS)
        towns = [(metres, town) for metres, town in towns if town.region_id == region_id]
        _, nearest = min(towns, key=lambda pair: pair[0] - pair[1].reach)
        # GeoNames lists a city's districts as towns, so the largest town that reaches here is the answer.
        reaching = [town for metres, town in towns if metres <= town.reach]
        town = max(reaching, key=lambda town: town.population, default=nearest)
        return Whereabouts(town, self.region_of(town), country)

    def outlines_in(
        self, west: float, south: float, east: float, north: float, scale: int = FINEST_SCALE, country_code: str = ""
    ) -> list[tuple[str | None, shapely.Polygon]]:
        """Country codes and polygons whose bounds meet the box, at a scale of 1 to 10, 50 or 110 million."""
        rows = self._database.execute(
            "SELECT id FROM outline_bounds JOIN outlines USING (id)"
            " WHERE east >= ? AND north >= ? AND west <= ? AND south <= ? AND scale = ?"
            " AND ? IN ('', country_code) ORDER BY id",
            (west, south, east, north, scale, country_code),
        )
        return [self._outline(outline) for (outline,) in rows.fetchall()]

    def _read_outline(self, outline: int) -> tuple[str | None, shapely.Polygon]:
        query = "SELECT country_code, wkb FROM outlines WHERE id = ?"
        code, wkb = self._database.execute(query, (outline,)).fetchone()
        return code, shapely.from_wkb(wkb)

    def _country_at(self, lat: float, lon: float, towns: list[tuple[float, Place]]) -> Place | None:
        margin = _OUTLINE_ERROR_DEGREES
        box = (lon - margin, lat - margin, lon + margin, lat + margin)
        outlines = self.outlines_in(*box)
        if towns and {code for code, _ in outlines} == {towns[0][1].country_code}:
            return self.country(towns[0][1].country_code)
        pieces = [(code, shapely.clip_by_rect(polygon, *box)) for code, polygon in outlines]
        nearby = {code for code, piece in pieces if not piece.is_empty}
        inside = next((code for code, piece in pieces if shapely.intersects_xy(piece, lon, lat)), None)
        for metres, town in towns:
            if town.country_code in nearby or (inside is None and metres <= _COASTAL_WATERS_METRES):
                return self.country(town.country_code)
        return self.country(inside or min(filter(None, nearby), default=""))

    def _towns_around(self, lat: float, lon: float, radius: float, population: int = 0) -> list[tuple[float, Place]]:
        """Nearest first, with their distances on a sphere."""
        height = radius / METRES_PER_DEGREE
        width = min(180, height / math.cos(math.radians(min(abs(lat) + height, 90))))
        shifts = [0, -math.copysign(360, lon)] if abs(lon) + width > 180 else [0]
        towns = {
            town
            for shift in shifts
            for town in self.towns_in(
                lon + shift - width, lat - height, lon + shift + width, lat + height, min_population=population
            )
        }
        measured = ((metres_between(lat, lon, town.lat, town.lon), town) for town in towns)
        return sorted((metres, town) for metres, town in measured if metres <= radius)

    def _places(self, clauses: str, *parameters: float | str) -> list[Place]:
        return list(self._each_place(clauses, *parameters))

    def _each_place(self, clauses: str, *parameters: float | str) -> Iterator[Place]:
        return starmap(Place, self._database.execute(f"SELECT {_COLUMNS} {clauses}", parameters))

    @property
    def _database(self) -> sqlite3.Connection:
        if not hasattr(self._local, "database"):
            self._local.database = sqlite3.connect(self._uri, uri=True)
        database: sqlite3.Connection = self._local.database
        return database
