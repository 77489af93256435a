"""Everything that a name may stand for: the gazetteer's towns, and districts, regions, countries and continents."""

import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from geonames import gazetteer
from geonames.places import Place
from geonames.referents import Candidate, Referent, Role

BUNDLED = gazetteer.BUNDLED.with_name("toponyms.sqlite")

_AREA = "areas.geonames_id, kind, name, lat, lon, radius, population, country_code, region_id"
_TOWN = (
    "SELECT places.geonames_id, kind, name, lat, lon, country_code, region_id, population, district_id, is_capital, {}"
    " LEFT JOIN town_details USING (geonames_id) WHERE kind = 'town' AND {} ORDER BY population DESC, geonames_id"
)
_NAMED_AREAS = (
    f"SELECT {_AREA}, iif(role = 'foreign' AND language IS NOT NULL, 'own', role), spelling"
    " FROM area_names JOIN areas ON id = area_names.area"
    " LEFT JOIN translations ON (translations.key, language, translations.area) = (?1, ?2, id)"
    " WHERE area_names.key = ?1"
)
_CACHE_KILOBYTES = 400  # for each thread. The system caches the files once for all.
_NAMES_REMEMBERED = 1_024
_LANGUAGES_REMEMBERED = 20


class Toponyms:
    """Read-only, and safe to share between threads."""

    def __init__(self, path: Path = BUNDLED, gazetteer_path: Path = gazetteer.BUNDLED) -> None:
        self._uris = [f"{each.resolve().as_uri()}?immutable=1" for each in (path, gazetteer_path)]
        self._local = threading.local()
        self.keyed = lru_cache(maxsize=_NAMES_REMEMBERED)(self._keyed)
        self.area = lru_cache(maxsize=_NAMES_REMEMBERED)(self._area)
        self.demonyms = lru_cache(maxsize=_LANGUAGES_REMEMBERED)(self._demonyms)

    def _keyed(self, key: str, language: str) -> tuple[tuple[Candidate, str], ...]:
        """The candidates for a `name_key`, each with its own spelling. An area's name in the language is its own."""
        found = [
            (Candidate(Referent(*row), role), spelling)
            for *row, role, spelling in self._rows(_NAMED_AREAS, key, language)
        ]
        for *row, spelling in self._rows(
            _TOWN.format("spelling FROM names JOIN places USING (geonames_id)", "key = ?"), key
        ):
            town = _town(row)
            role: Role = "own" if spelling == town.name else "alternate"
            found.append((Candidate(town, role), spelling))
        return tuple(found)

    def _area(self, geonames_id: int | None) -> Referent | None:
        rows = self._rows(f"SELECT {_AREA} FROM areas WHERE geonames_id = ?", geonames_id)
        return Referent(*rows[0]) if rows else None

    def country(self, code: str) -> Referent | None:
        rows = self._rows(f"SELECT {_AREA} FROM areas WHERE kind = 'country' AND country_code = ?", code.upper())
        return Referent(*rows[0]) if rows else None

    def _demonyms(self, language: str) -> Mapping[str, list[Referent]]:
        """By `name_key`."""
        query = f"SELECT key, {_AREA} FROM demonyms JOIN areas ON id = area WHERE language = ?"
        found = defaultdict(list)
        for key, *row in self._rows(query, language):
            found[key].append(Referent(*row))
        return dict(found)

    def spellings_of(self, referent: Referent) -> list[str]:
        rows = self._rows("SELECT names FROM alternate_names WHERE geonames_id = ?", referent.geonames_id)
        return [name for (names,) in rows for name in names.splitlines()]

    def towns(self, geonames_ids: Iterable[int]) -> list[Referent]:
        query = _TOWN.format("0 FROM places", "places.geonames_id IN (SELECT value FROM json_each(?))")
        return [_town(row[:-1]) for row in self._rows(query, json.dumps(list(geonames_ids)))]

    def bounds_of_towns(self, area: Referent) -> tuple[float, float, float, float]:
        """West, south, east and north, of a region or a district. They never cross the antimeridian."""
        query = "SELECT west, south, east, north FROM areas WHERE geonames_id = ?"
        ((west, south, east, north),) = self._rows(query, area.geonames_id)
        return west, south, east, north

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        if not hasattr(self._local, "database"):
            self._local.database = sqlite3.connect(self._uris[0], uri=True)
            self._local.database.execute("ATTACH ? AS gazetteer", self._uris[1:])
            for name in ("main", "gazetteer"):
                self._local.database.execute(f"PRAGMA {name}.cache_size = -{_CACHE_KILOBYTES}")
        rows: list[Any] = self._local.database.execute(query, parameters).fetchall()
        return rows


def _town(row: list[Any]) -> Referent:
    *fields, district_id, is_capital = row
    town = Place(*fields)
    return Referent(
        *(town.geonames_id, "town", town.name, town.lat, town.lon, town.reach, town.population, town.country_code),
        *(town.region_id, district_id, bool(is_capital)),
    )
