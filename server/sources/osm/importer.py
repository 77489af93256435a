"""Turns an OpenStreetMap file into records. Objects wait on disk until the boundaries, which come last, are known."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import shapely
from msgspec.structs import replace

from server.catalog.records import Address, Kind, Record, decode, encode
from server.common.progress import SILENT, Progress
from server.common.scratch import scratch_database
from server.enrich.surroundings import NEIGHBOURHOOD_LEVEL, Boundaries, Surroundings
from server.geo.box import Point
from server.geo.cells import Cell
from server.geo.location import Location
from server.search import localities
from server.sources.osm.joining import joined
from server.sources.osm.reader import OsmObject, Reader
from server.sources.osm.records import bare_record, finished
from server.sources.osm.tags import Role, Tags, address_of, role_of

SCHEMA = """
CREATE TABLE objects (role TEXT, is_area INTEGER, cell INTEGER, name TEXT, town TEXT, number INTEGER, record TEXT);
CREATE TABLE houses (street TEXT, number TEXT, lon REAL, lat REAL, PRIMARY KEY (street, number, lon, lat));
"""
KIND_OF_ROLE: dict[Role, Kind] = {
    Role.PLACE: "place",
    Role.WATERWAY: "place",
    Role.ADDRESS: "address",
    Role.STREET: "street",
    Role.LOCALITY: "locality",
}
MOST_HOUSES_FOR_A_VOICE = 100
MOST_TRANSLATIONS = 4
_TRANSLATED_NAME = re.compile("name:[a-z]{2}")
SAME_HOUSE_DEGREES = 0.003
LARGE_BUILDING_METRES = 15  # from the middle of its box to a corner
LEVEL_OF_PLACE = {"country": localities.COUNTRY_LEVEL, "state": localities.REGION_LEVEL}


class Importer:
    def __init__(self, path: Path, folder: Path, progress: Progress = SILENT) -> None:
        self._reader = Reader(path, folder, lambda tags: role_of(tags) is not None, progress)
        self._scratch = scratch_database(folder / "objects.sqlite", SCHEMA)
        self._progress = progress
        self.skipped: Counter[str] = self._reader.skipped
        self.incomplete = 0

    def records(self) -> Iterator[Record]:
        with closing(self._scratch):
            rows = filter(None, map(self._row, self._reader.objects()))
            self._scratch.executemany("INSERT INTO objects VALUES (?, ?, ?, ?, '', ?, ?)", rows)
            self._scratch.execute("CREATE INDEX by_role ON objects (role, cell)")
            self._progress.start("Placing", self._scratch.execute("SELECT count(*) FROM objects").fetchone()[0])
            self._merge_town_centres_into_their_areas()
            surroundings = Surroundings(self._boundaries())
            self._tell_postal_towns(surroundings)
            self._scratch.execute(f"CREATE INDEX streets ON objects (name) WHERE role = '{Role.STREET}'")
            street_names = lru_cache(maxsize=1_024)(self._translations_of_street)
            for record in self._whole_objects(surroundings):
                yield finished(record, surroundings, street_names)

    def _tell_postal_towns(self, surroundings: Surroundings) -> None:
        """One shop that gives the wrong town must not speak for a thousand houses that give none."""
        records = (
            decode(text)
            for (text,) in self._scratch.execute("SELECT record FROM objects WHERE instr(record, 'addr:city')")
        )
        voices = Counter(
            (Cell.at(each.locations[0].point, NEIGHBOURHOOD_LEVEL), address_of(each.tags).town) for each in records
        )
        query = "SELECT count(*) FROM objects WHERE role = ? AND cell >= ? AND cell < ?"
        for (cell, town), count in voices.items():
            (houses,) = self._scratch.execute(query, (Role.ADDRESS, *cell.key_range)).fetchone()
            for _ in range(count if count * MOST_HOUSES_FOR_A_VOICE >= houses else 0):
                surroundings.hear(Address(town=town), cell.box.centre)

    def _translations_of_street(self, name: str) -> list[str]:
        query = f"SELECT record FROM objects INDEXED BY streets WHERE role = '{Role.STREET}' AND name = ? LIMIT 1"
        tags = next((decode(text).tags for (text,) in self._scratch.execute(query, (name,))), {})
        return [value for key, value in sorted(tags.items()) if _TRANSLATED_NAME.fullmatch(key)][:MOST_TRANSLATIONS]

    def _row(self, item: OsmObject) -> tuple[object, ...] | None:
        role = role_of(item.tags)
        assert role, "the reader passes on only what has a role"
        is_point = isinstance(item.geometry, Point)
        is_area = not is_point and bool(shapely.get_dimensions(item.geometry) == 2)
        if (
            (role is Role.LOCALITY or item.tags.get("type") == "boundary")
            and not is_area
            and not item.id.startswith("node")
        ):
            self.skipped["pieces of boundaries that do not close in this file"] += 1
            return None
        if role is Role.ADDRESS and not address_of(item.tags).street:
            self.skipped["house numbers without a street"] += 1
            return None
        if role is Role.STREET and item.id.startswith("node"):
            role = Role.PLACE
        self.incomplete += not item.whole
        locations = (Location(*item.geometry),) if is_point else Location.of(item.geometry)
        if role is Role.ADDRESS:
            locations = (_as_a_house(locations[0], item.tags),)
        record = bare_record(item.id, KIND_OF_ROLE[role], item.tags, locations)
        number = abs(int(item.id.partition("/")[2]))
        return role, is_area, Cell.at(locations[0].point).key, record.name, number, encode(record)

    def _boundaries(self) -> Boundaries:
        keys = self._scratch.execute("SELECT rowid FROM objects WHERE role = ? AND is_area", (Role.LOCALITY,))
        return Boundaries((key for (key,) in keys), self._record)

    def _merge_town_centres_into_their_areas(self) -> None:
        """A town is often mapped twice, as a point and as a boundary. It becomes one record, marked at the point."""
        boundaries = self._boundaries()
        query = "SELECT rowid FROM objects WHERE role = ? AND NOT is_area ORDER BY cell"
        for (key,) in self._scratch.execute(query, (Role.LOCALITY,)).fetchall():
            centre = self._record(key)
            for area_key in boundaries.around(centre.locations[0].point):
                if _is_centre_of(centre, boundaries.record(area_key)):
                    area = self._record(area_key)
                    location = replace(centre.locations[0], wkb=area.locations[0].wkb)
                    merged = bare_record(area.source_id, "locality", centre.tags | area.tags, [location])
                    self._scratch.execute("UPDATE objects SET record = ? WHERE rowid = ?", (encode(merged), area_key))
                    self._scratch.execute("DELETE FROM objects WHERE rowid = ?", (key,))
                    self._progress.advance()
                    break

    def _whole_objects(self, surroundings: Surroundings) -> Iterator[Record]:
        yield from self._with_role(Role.LOCALITY)
        for address in self._with_role(Role.ADDRESS):
            self._remember_house(address)
            yield address
        for place in self._with_role(Role.PLACE):
            yield place
            # Often a shop or a named building is all that carries an address.
            if "addr:housenumber" in place.tags and address_of(place.tags).street:
                location = _as_a_house(place.locations[0], place.tags)
                if self._remember_house(place) or location.wkb:
                    tags = {key: value for key, value in place.tags.items() if key.startswith("addr:")}
                    yield bare_record(f"{place.source_id}/address", "address", tags, [location])
        # A street that runs on into the next town is another street there, with its own numbers.
        for (key,) in self._scratch.execute("SELECT rowid FROM objects WHERE role = ?", (Role.STREET,)):
            town = surroundings.stated_at(self._record(key).locations[0].point).town
            self._scratch.execute("UPDATE objects SET town = ? WHERE rowid = ?", (town, key))
        query = "SELECT role, name, town, record FROM objects WHERE role IN (?, ?) ORDER BY role, name, town, number"
        for _, rows in groupby(self._scratch.execute(query, (Role.STREET, Role.WATERWAY)), key=lambda row: row[:3]):
            pieces = [decode(row[3]) for row in rows]
            yield from joined(pieces)
            self._progress.advance(len(pieces))

    def _remember_house(self, record: Record) -> bool:
        """Whether it was not known."""
        address, (lon, lat) = address_of(record.tags), record.locations[0].point
        known = self._scratch.execute(
            "SELECT 1 FROM houses WHERE street = ?1 AND number = ?2"
            " AND lon BETWEEN ?3 - ?5 AND ?3 + ?5 AND lat BETWEEN ?4 - ?5 AND ?4 + ?5",
            (address.street, address.house_number, lon, lat, SAME_HOUSE_DEGREES),
        ).fetchone()
        if known:
            return False
        self._scratch.execute(
            "INSERT INTO houses VALUES (?, ?, ?, ?)", (address.street, address.house_number, lon, lat)
        )
        return True

    def _with_role(self, role: Role) -> Iterator[Record]:
        for (record,) in self._scratch.execute("SELECT record FROM objects WHERE role = ? ORDER BY cell", (role,)):
            self._progress.advance()
            yield decode(record)

    def _record(self, key: int) -> Record:
        return decode(self._scratch.execute("SELECT record FROM objects WHERE rowid = ?", (key,)).fetchone()[0])


def _as_a_house(location: Location, tags: Tags) -> Location:
    """Its middle, which keeps the commonest record small. In a large building, a neighbour's middle may be nearer."""
    is_large = location.wkb and tags.get("building", "no") != "no" and location.box.radius > LARGE_BUILDING_METRES
    return location if is_large else Location(*location.point)


def _is_centre_of(centre: Record, area: Record) -> bool:
    level = LEVEL_OF_PLACE.get(centre.tags.get("place", ""))
    return centre.name in area.names and (level is None or level == localities.admin_level(area))
