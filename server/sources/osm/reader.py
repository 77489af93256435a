"""Reads an OpenStreetMap file as tagged geometries, whatever its order and however it was cut.

Relations, nodes and ways are each read in a pass of their own, and what must be remembered goes to disk.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import osmium
import shapely
from osmium.osm import NODE, RELATION, WAY

from server.common.errors import Refusal
from server.common.progress import SILENT, Progress
from server.common.scratch import scratch_database
from server.geo.box import Point
from server.sources.osm.files import deleted_in_editor, header_of, refusing_damage
from server.sources.osm.tags import Tags, is_area

Run = list[tuple[float, float]]  # the positions of consecutive nodes that are all in the file

AREA_RELATIONS = {"multipolygon", "boundary"}
SITE_RELATIONS = {"site"}
SCHEMA = """
CREATE TABLE relations (id INTEGER PRIMARY KEY, tags TEXT, members TEXT);
CREATE TABLE member_ways (id INTEGER PRIMARY KEY, runs TEXT);
CREATE TABLE houses (id TEXT PRIMARY KEY, street TEXT);
"""


class OsmObject(NamedTuple):
    id: str  # as in "node/123"
    tags: Tags
    geometry: Point | shapely.Geometry
    whole: bool = True  # False where the file lacks some of its nodes or members


class Reader:
    def __init__(self, path: Path, folder: Path, wanted: Callable[[Tags], bool], progress: Progress = SILENT) -> None:
        self.skipped = Counter[str]()
        self._path, self._folder, self._wanted, self._progress = path, folder, wanted, progress
        self._scratch = scratch_database(folder / "reader.sqlite", SCHEMA)
        self._deleted: set[str] = set()
        self._member_ways = osmium.index.IdSet()
        self._positions = self._position_table("positions")

    def objects(self) -> Iterator[OsmObject]:
        """Nodes, then ways, then relations: those whose tags are wanted."""
        self._progress.start("Reading")
        for item in self._objects():
            if item.id in self._deleted:
                self.skipped["marked as deleted"] += 1
            else:
                yield item

    def _objects(self) -> Iterator[OsmObject]:
        with closing(self._scratch):
            with refusing_damage():
                if header_of(self._path).has_multiple_object_versions:
                    raise Refusal("It holds changes or history, not a map.")
                self._remember_relations()  # reads to the end, and so finds a damaged file first
                self._deleted = deleted_in_editor(self._path)
                locator = osmium.NodeLocationsForWays(self._positions)
                locator.ignore_errors()
                yield from self._nodes(locator)
                yield from self._ways(locator)
            yield from self._relations()

    def _read(self, entities: Any, *filters: Any) -> Iterator[Any]:
        processor = osmium.FileProcessor(self._path, entities)
        for handler in filters:
            processor.with_filter(handler)
        return iter(processor)

    def _remember_relations(self) -> None:
        for relation in self._read(RELATION):
            tags = dict(relation.tags)
            members = [(member.type, member.ref, member.role) for member in relation.members]
            if tags.get("type") == "associatedStreet" and "name" in tags:
                kinds = {"n": "node", "w": "way", "r": "relation"}
                houses = [(f"{kinds[kind]}/{ref}", tags["name"]) for kind, ref, role in members if role != "street"]
                self._scratch.executemany("INSERT OR REPLACE INTO houses VALUES (?, ?)", houses)
            elif tags.get("type") in AREA_RELATIONS | SITE_RELATIONS and self._is_wanted(tags):
                row = (relation.id, json.dumps(tags), json.dumps(members))
                self._scratch.execute("INSERT OR REPLACE INTO relations VALUES (?, ?, ?)", row)
                for ref in (ref for kind, ref, _ in members if kind == "w"):
                    self._member_ways.set(abs(ref))

    def _nodes(self, locator: osmium.NodeLocationsForWays) -> Iterator[OsmObject]:
        for node in self._read(NODE, locator, osmium.filter.EmptyTagFilter()):
            self._progress.advance()
            tags = dict(node.tags)
            if not self._is_wanted(tags):
                continue
            if (position := node.location).valid():
                yield self._object(f"node/{node.id}", tags, Point(position.lon, position.lat))
            else:
                self.skipped["without a valid position"] += 1

    def _ways(self, locator: osmium.NodeLocationsForWays) -> Iterator[OsmObject]:
        for way in self._read(WAY, locator):
            self._progress.advance()
            tags = dict(way.tags)
            wanted, member = bool(tags) and self._is_wanted(tags), self._member_ways.get(abs(way.id))
            if not wanted and not member:
                continue
            positions = [self._position_of(node) for node in way.nodes]
            runs: list[Run] = [list(filter(None, run)) for known, run in groupby(positions, key=bool) if known]
            if member:
                self._scratch.execute("INSERT OR REPLACE INTO member_ways VALUES (?, ?)", (way.id, json.dumps(runs)))
            if wanted and runs:
                area = way.is_closed() and is_area(tags)
                yield self._object(f"way/{way.id}", tags, _way_geometry(runs, area), all(positions))
            elif wanted:
                self.skipped["with none of their nodes in the file"] += 1

    def _relations(self) -> Iterator[OsmObject]:
        for relation, stored_tags, stored_members in self._scratch.execute("SELECT * FROM relations"):
            self._progress.advance()
            tags, members = json.loads(stored_tags), json.loads(stored_members)
            ways = [(role, self._runs_of(ref)) for kind, ref, role in members if kind == "w"]
            if tags["type"] in AREA_RELATIONS:
                geometry, whole = _assemble(ways)
            else:
                nodes = [self._stored_position(ref) for kind, ref, _ in members if kind == "n"]
                points = [*filter(None, nodes), *(point for _, runs in ways for run in runs for point in run)]
                geometry, whole = shapely.MultiPoint(points).convex_hull, all(nodes) and all(runs for _, runs in ways)
            if geometry.is_empty:
                self.skipped["with none of their nodes in the file"] += 1
            else:
                yield self._object(f"relation/{relation}", tags, geometry, whole)

    def _is_wanted(self, tags: Tags) -> bool:
        if self._wanted(tags):
            return True
        self.skipped["that are not places, such as trees, fences and unnamed roads"] += 1
        return False

    def _object(self, id: str, tags: Tags, geometry: Point | shapely.Geometry, whole: bool = True) -> OsmObject:
        if "addr:housenumber" in tags and "addr:street" not in tags:
            for (street,) in self._scratch.execute("SELECT street FROM houses WHERE id = ?", (id,)):
                tags["addr:street"] = street
        return OsmObject(id, tags, geometry, whole)

    def _runs_of(self, way: int) -> list[Run]:
        row = self._scratch.execute("SELECT runs FROM member_ways WHERE id = ?", (way,)).fetchone()
        return json.loads(row[0]) if row else []

    def _position_of(self, node: Any) -> tuple[float, float] | None:
        position = node.location
        if position.valid():
            return position.lon, position.lat
        return self._stored_position(node.ref) if node.ref < 0 else None

    def _stored_position(self, node: int) -> tuple[float, float] | None:
        try:
            position = (self._positions if node >= 0 else self._draft_positions).get(abs(node))
        except KeyError:
            return None
        return (position.lon, position.lat) if position.valid() else None

    @cached_property
    def _draft_positions(self) -> osmium.index.LocationTable:
        """Editors give new nodes negative ids, whose positions libosmium does not keep."""
        self._scratch.execute("CREATE TABLE drafts (id INTEGER PRIMARY KEY, lon REAL, lat REAL)")
        drafts = ((-node.id, node.lon, node.lat) for node in self._read(NODE) if node.id < 0 and node.location.valid())
        self._scratch.executemany("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?)", drafts)
        table = self._position_table("draft-positions")
        for node, lon, lat in self._scratch.execute("SELECT * FROM drafts ORDER BY id"):  # the table needs them sorted
            table.set(node, osmium.osm.Location(lon, lat))
        return table

    def _position_table(self, name: str) -> osmium.index.LocationTable:
        return osmium.index.create_map(f"sparse_file_array,{self._folder / name}")


def _way_geometry(runs: list[Run], area: bool) -> Point | shapely.Geometry:
    positions = [position for run in runs for position in run]
    if area and len(set(positions)) >= 3:
        # A building at the edge of an extract loses a corner rather than its place on the map.
        polygon = shapely.polygons(positions)
        polygon = polygon if polygon.is_valid else shapely.make_valid(polygon, method="structure", keep_collapsed=False)
        if not polygon.is_empty:
            return polygon
    lines = _lines(runs)
    if not lines:
        return Point(*positions[0])
    return lines[0] if len(lines) == 1 else shapely.multilinestrings(lines)


def _lines(runs: list[Run]) -> list[shapely.LineString]:
    return [shapely.linestrings(run) for run in runs if any(position != run[0] for position in run)]


def _assemble(ways: list[tuple[str, list[Run]]]) -> tuple[shapely.Geometry, bool]:
    """The area that the ways enclose or, where the file lacks too much of its outline, the outline that it has."""
    outer = [line for role, runs in ways if role != "inner" for line in _lines(runs)]
    inner = [line for role, runs in ways if role == "inner" for line in _lines(runs)]
    whole = all(len(runs) == 1 for _, runs in ways)
    outline = shapely.union_all(outer)
    # One closed islet must not stand for a whole coast that does not close.
    if shapely.build_area(outline).length <= outline.length / 2:
        return shapely.line_merge(shapely.MultiLineString(outer)), False
    area = shapely.build_area(shapely.union_all(outer + inner))
    # Holes whose own outline is missing would otherwise turn into islands.
    return (area if whole else area.intersection(_filled(outer))), whole


def _filled(lines: list[shapely.LineString]) -> shapely.Geometry:
    return shapely.union_all(shapely.get_parts(shapely.polygonize([shapely.union_all(lines)])))
