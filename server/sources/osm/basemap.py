"""Chooses what the base map shows of an OpenStreetMap file. The client's style gives each kind its look."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import shapely

from server.common.progress import SILENT, Progress
from server.geo.antimeridian import split_at_antimeridian
from server.geo.box import Box, Point
from server.geo.cells import Cell
from server.maps.grid import MAX_ZOOM, MIN_ZOOM
from server.maps.sea import sea_within
from server.maps.tiling import MapFeature, write_tiles
from server.sources.osm.files import stated_box
from server.sources.osm.reader import OsmObject, Reader
from server.sources.osm.tags import Tags

# Each row: a kind, the zoom from which it shows, a key, and the values that count (none: any).
Rules = list[tuple[str, int, str, set[str]]]
AREAS: Rules = [
    ("building", 14, "building", set()),
    ("water", 8, "natural", {"water"}),
    ("water", 8, "waterway", {"riverbank", "dock"}),
    ("water", 8, "landuse", {"reservoir", "basin"}),
    ("water", 14, "leisure", {"swimming_pool"}),
    ("paved", 13, "highway", {"pedestrian", "footway"}),
    ("paved", 13, "man_made", {"pier", "bridge", "breakwater"}),
    ("paved", 13, "place", {"square"}),
    ("paved", 14, "amenity", {"parking"}),
    ("pitch", 13, "leisure", {"pitch", "playground", "track", "stadium"}),
    ("park", 10, "leisure", {"park", "garden", "golf_course", "dog_park"}),
    ("park", 10, "landuse", {"cemetery", "recreation_ground", "village_green", "allotments"}),
    ("forest", 8, "landuse", {"forest"}),
    ("forest", 8, "natural", {"wood", "scrub"}),
    ("grass", 10, "landuse", {"grass", "meadow", "farmland", "orchard", "vineyard"}),
    ("grass", 10, "natural", {"grassland", "heath", "wetland"}),
    ("sand", 10, "natural", {"beach", "sand", "bare_rock", "scree"}),
    ("built_up", 9, "landuse", {"residential", "commercial", "retail"}),
    ("industry", 10, "landuse", {"industrial", "railway", "construction", "quarry"}),
    ("industry", 10, "aeroway", {"aerodrome", "apron"}),
]
LINES: Rules = [
    ("coastline", 0, "natural", {"coastline"}),
    ("motorway", 8, "highway", {"motorway", "trunk"}),
    ("major_road", 9, "highway", {"primary"}),
    ("major_road", 10, "highway", {"secondary"}),
    ("road", 11, "highway", {"tertiary"}),
    ("road", 12, "highway", {"motorway_link", "trunk_link", "primary_link", "secondary_link", "tertiary_link"}),
    ("road", 12, "highway", {"residential", "unclassified", "living_street", "road"}),
    ("road", 11, "aeroway", {"runway"}),
    ("lane", 13, "highway", {"pedestrian", "busway"}),
    ("lane", 14, "highway", {"service"}),
    ("lane", 14, "man_made", {"pier"}),
    ("path", 14, "highway", {"footway", "path", "cycleway", "steps", "track", "bridleway"}),
    ("rail", 10, "railway", {"rail", "light_rail", "narrow_gauge", "subway", "funicular"}),
    ("rail", 14, "railway", {"tram"}),
    ("river", 9, "waterway", {"river", "canal"}),
    ("stream", 13, "waterway", {"stream"}),
]
LABELS: Rules = [
    ("city", 11, "place", {"city"}),
    ("town", 11, "place", {"town", "village"}),
    ("district", 12, "place", {"suburb", "borough", "hamlet"}),
    ("district", 14, "place", {"quarter", "neighbourhood"}),
    ("landmark", 13, "railway", {"station"}),
    ("landmark", 14, "leisure", {"park", "stadium"}),
    ("landmark", 14, "tourism", {"museum", "attraction", "zoo"}),
    ("landmark", 14, "amenity", {"hospital", "university", "townhall", "theatre", "place_of_worship", "library"}),
    ("landmark", 13, "natural", {"peak", "water", "bay"}),
    *(("shop", 14, key, set[str]()) for key in ("amenity", "shop", "tourism")),
]
SMALLEST_AREA_PIXELS = 3
METRES_A_STOREY, TALLEST_METRES = 3.2, 900
_LENGTH = re.compile(r"([0-9]{1,4}(?:[.,][0-9]+)?) ?(ft|')?")
GROUND_CELL_LEVEL = 12  # five to ten kilometres


def draw_map(extract: Path, target: Path, folder: Path, progress: Progress = SILENT) -> None:
    write_tiles(_features(extract, folder, progress), target, folder, progress)


def _features(extract: Path, folder: Path, progress: Progress) -> Iterator[MapFeature]:
    coastlines = []
    inhabited: set[Cell] = set()
    for item in Reader(extract, folder, _is_drawn, progress).objects():
        for feature in _features_of(item):
            if feature.kind in {"coastline", "building", "road", "major_road"}:
                inhabited.add(Cell.at(Box(*feature.geometry.bounds).centre, GROUND_CELL_LEVEL))
            if feature.kind == "coastline":
                coastlines.append(feature.geometry)
            else:
                yield feature

    # The world map's coast is kilometres off at this scale, so the extract brings its own ground and sea.
    region = shapely.union_all([shapely.box(*cell.box) for cell in sorted(inhabited)])
    if stated := stated_box(extract):
        region = region.intersection(shapely.box(*stated))
    region = shapely.MultiPolygon([part for part in shapely.get_parts(region) if part.area > 0])
    yield from (MapFeature("ground", MIN_ZOOM, part) for part in region.geoms)
    yield from (MapFeature("sea", MIN_ZOOM, part) for part in sea_within(region, coastlines))


def _is_drawn(tags: Tags) -> bool:
    return "addr:housenumber" in tags or any(_look_up(rules, tags) for rules in (AREAS, LINES, LABELS))


def _look_up(rules: Rules, tags: Tags) -> tuple[str, int] | None:
    for kind, zoom, key, values in rules:
        if key in tags and (tags[key] in values if values else tags[key] != "no"):
            return kind, zoom
    return None


def _features_of(item: OsmObject) -> Iterator[MapFeature]:
    tags, name = item.tags, item.tags.get("name", "")
    geometry = shapely.points(item.geometry) if isinstance(item.geometry, Point) else item.geometry
    dimensions = shapely.get_dimensions(geometry)
    if dimensions:
        geometry = split_at_antimeridian(geometry)
    underground = tags.get("tunnel", "no") not in {"no", "building_passage"} or tags.get("location") == "underground"
    if dimensions == 2 and not underground and (found := _look_up(AREAS, tags)):
        height = _height_of(tags) if found[0] == "building" else None
        yield MapFeature(found[0], max(found[1], _zoom_where_visible(geometry)), geometry, height=height)
    if dimensions == 1 and (found := _look_up(LINES, tags)):
        if not underground:
            yield MapFeature(*found, geometry, name)
        elif found[0] in {"motorway", "major_road", "road"}:
            yield MapFeature("tunnel", found[1], geometry)
    if dimensions != 1:
        if name and (found := _look_up(LABELS, tags)):
            yield MapFeature(*found, geometry.point_on_surface(), name)
        elif number := tags.get("addr:housenumber"):
            yield MapFeature("house_number", MAX_ZOOM, geometry.point_on_surface(), number)


def _height_of(tags: Tags) -> int | None:
    for key, metres in (("height", 1), ("building:levels", METRES_A_STOREY)):
        if found := _LENGTH.match(tags.get(key, "")):
            return min(round(float(found[1].replace(",", ".")) * (0.3048 if found[2] else metres)), TALLEST_METRES)
    return None


def _zoom_where_visible(area: shapely.Geometry) -> int:
    pixels_at_zoom_0 = math.sqrt(area.area) / 360 * 512
    return min(math.ceil(math.log2(SMALLEST_AREA_PIXELS / max(pixels_at_zoom_0, 1e-9))), MAX_ZOOM)
