"""Reads a GTFS feed's stops, each of the kind that the routes which call there make it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from server.sources.files import delimited
from server.sources.files.tables import Cells, Row, Table
from server.sources.options import Options

FILES = ("stops.txt", "routes.txt", "trips.txt", "stop_times.txt")
KIND = "stop_kind"
ROLES = {
    "id": "stop_id",
    "name": "stop_name",
    "lat": "stop_lat",
    "lon": "stop_lon",
    "category": KIND,
    "text": "stop_desc",
    "url": "stop_url",
}
# By route type, and by the hundreds of the extended types.
_BUS, _TRAM, _FERRY = "highway/bus_stop", "railway/tram_stop", "public_transport/station_ferry"
_TRAIN, _METRO = "public_transport/station_train", "public_transport/station_subway"
_CABLE = "public_transport/station_aerialway"
_KINDS = {0: _TRAM, 1: _METRO, 2: _TRAIN, 3: _BUS, 4: _FERRY, 5: _TRAM, 6: _CABLE, 7: _TRAIN, 11: _BUS, 12: _METRO}
_EXTENDED = {1: _TRAIN, 2: _BUS, 4: _METRO, 7: _BUS, 8: _BUS, 9: _TRAM, 10: _FERRY, 12: _FERRY, 13: _CABLE, 14: _TRAIN}
_ANY_STOP = "public_transport/platform"
_BY_LOCATION_TYPE = {"1": "public_transport/station", "2": "railway/subway_entrance"}
_PARTS_OF_A_STATION = ("3", "4")


def is_a_feed(names: set[str]) -> bool:
    return "stops.txt" in names and not names.isdisjoint(("agency.txt", *FILES[1:]))


def read(files: Mapping[str, Path], options: Options) -> Iterator[Table]:
    stops = _table(files["stops.txt"], options)
    yield stops._replace(rows=_with_kinds(stops.rows, _kinds_by_stop(files, options)), roles=ROLES, crs="EPSG:4326")


def _table(path: Path, options: Options) -> Table:
    """A feed that has been through a spreadsheet may have "Stop Id" for "stop_id"."""
    table = next(delimited.read(path, "", options))
    names = {column: column.lower().replace(" ", "_") for column in table.columns}
    if tuple(names.values()) == table.columns:
        return table
    rows = (row._replace(cells={names[column]: text for column, text in row.cells.items()}) for row in table.rows)
    return table._replace(columns=tuple(names.values()), rows=rows)


def _with_kinds(stops: Iterator[Row], kinds: Mapping[str, set[str]]) -> Iterator[Row]:
    for row in stops:
        location_type = row.cells.get("location_type", "")
        served = kinds.get(row.cells.get("stop_id", "")) or {_BY_LOCATION_TYPE.get(location_type, _ANY_STOP)}
        row.cells[KIND] = ";".join(sorted(served))
        yield (
            row._replace(fault="that are paths or doors in a station") if location_type in _PARTS_OF_A_STATION else row
        )


def _kinds_by_stop(files: Mapping[str, Path], options: Options) -> dict[str, set[str]]:
    def rows(name: str) -> Iterator[Cells]:
        if name in files:
            yield from (row.cells for row in _table(files[name], options).rows)

    routes = {each.get("route_id"): _kind(each.get("route_type", "")) for each in rows("routes.txt")}
    trips = {each.get("trip_id"): routes.get(each.get("route_id")) for each in rows("trips.txt")}
    kinds = defaultdict(set)
    for call in rows("stop_times.txt"):
        if kind := trips.get(call.get("trip_id")):
            kinds[call.get("stop_id", "")].add(kind)
    for stop in rows("stops.txt"):
        if "parent_station" in stop:
            kinds[stop["parent_station"]] |= kinds.get(stop.get("stop_id", ""), set())
    return kinds


def _kind(route_type: str) -> str | None:
    return _KINDS.get(int(route_type)) or _EXTENDED.get(int(route_type) // 100) if route_type.isdecimal() else None
