"""The shapes of areas. The gazetteer has none for regions and districts, so their towns stand in."""

import math

import shapely
import shapely.affinity

from geonames.gazetteer import FINEST_SCALE, Gazetteer
from geonames.referents import Referent
from geonames.sphere import METRES_PER_DEGREE
from geonames.toponyms import Toponyms

WORLD = (-180, -90, 180, 90)
MOST_VERTICES = 1_500  # a shape is stored with every item that is about it
MOST_TOWNS = 4_000
SMALL_COUNTRY_METRES = 100_000
COAST_DEGREES = 0.04  # outlines are rough, and coastal towns must lie inside
# How far an area may reach beyond its outermost towns: this, and a share of its radius.
MARGIN_METRES, MARGIN_SHARE = 10_000, 0.4


def extent_of(area: Referent, gazetteer: Gazetteer, toponyms: Toponyms) -> shapely.Geometry | None:
    """Polygons within ±180°, for a country, a region or a district."""
    if area.kind == "country":
        scale = FINEST_SCALE if area.radius < SMALL_COUNTRY_METRES else 50
        shape = _land(gazetteer, area.country_code, WORLD, scale)
    elif area.kind in ("region", "district") and area.geonames_id and toponyms.area(area.geonames_id):
        shape = _around_towns(area, gazetteer, toponyms)
    else:
        return None
    return None if shape.is_empty else _simplified(shape)


def _land(
    gazetteer: Gazetteer, country_code: str, box: tuple[float, float, float, float], scale: int
) -> shapely.Geometry:
    outlines = [polygon for _, polygon in gazetteer.outlines_in(*box, scale, country_code)]
    return shapely.union_all([shapely.clip_by_rect(each, *box).buffer(COAST_DEGREES, 1) for each in outlines])


def _around_towns(area: Referent, gazetteer: Gazetteer, toponyms: Toponyms) -> shapely.Geometry:
    """The land that is nearer to one of its towns than to any other of the country's."""
    squeeze = math.cos(math.radians(area.lat))  # makes a degree of longitude as long as one of latitude
    margin = (MARGIN_METRES + MARGIN_SHARE * area.radius) / METRES_PER_DEGREE
    west, south, east, north = toponyms.bounds_of_towns(area)
    box = (west - 2 * margin / squeeze, south - 2 * margin, east + 2 * margin / squeeze, north + 2 * margin)
    towns = toponyms.towns(
        town.geonames_id for town in gazetteer.towns_in(*box) if town.country_code == area.country_code
    )
    level = "region_id" if area.kind == "region" else "district_id"
    own = [town for town in towns if area.contains(town)][:MOST_TOWNS]
    others = [
        town for town in towns if not area.contains(town) and (getattr(town, level) or not _may_be_in(town, area))
    ]
    is_own = {(town.lon * squeeze, town.lat): area.contains(town) for town in (*others[: 2 * MOST_TOWNS], *own)}
    shape = shapely.multipoints([point for point in is_own if is_own[point]]).convex_hull.buffer(margin, 3)
    if not all(is_own.values()):
        cells = shapely.voronoi_polygons(shapely.multipoints(list(is_own)), extend_to=shape, ordered=True)
        shape &= shapely.union_all([cell for cell, inside in zip(cells.geoms, is_own.values(), strict=True) if inside])
    shape = shapely.affinity.scale(shape, 1 / squeeze, origin=(0, 0))
    on_land = shape & _land(gazetteer, area.country_code, box, FINEST_SCALE)
    return shape if on_land.is_empty else on_land


def _may_be_in(town: Referent, area: Referent) -> bool:
    """Of a town whose district or region is not stated."""
    return area.kind == "region" or town.region_id == area.region_id


def _simplified(shape: shapely.Geometry) -> shapely.Geometry:
    """It only ever grows, so that nothing inside falls out."""
    tolerance, simple = COAST_DEGREES / 4, shape.buffer(0)
    while shapely.get_num_coordinates(simple) > MOST_VERTICES:
        tolerance *= 2
        simple = shape.buffer(tolerance, 1).simplify(tolerance)
    return shapely.clip_by_rect(simple, *WORLD).buffer(0)
