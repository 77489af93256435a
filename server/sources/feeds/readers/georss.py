"""GeoRSS in its three forms: Simple, GML and W3C Geo."""

import re
from collections.abc import Iterator
from functools import lru_cache

import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from server.geo.location import Location
from server.sources.feeds.items import MALFORMED
from server.sources.feeds.readers import shapes
from server.sources.markup import Element, child_text, descendants, name_of, text_of

_SHAPES = frozenset({"point", "line", "linestring", "polygon", "box", "envelope", "circle", "circlebycenterpoint"})
# Other items, the feed that an item was copied from, and drawings in its text.
_NOT_ITS_OWN = frozenset({"item", "entry", "source", "svg"})
LEAST_RADIUS_METRES = 100  # a point with less is still a point
_METRES = {"km": 1_000.0, "mi": 1_609.344}


def locations_in(element: Element) -> tuple[tuple[Location, ...], bool]:
    """Those of an item or a channel, and whether any had to be left out."""
    found: list[Location] = []
    is_faulty = False
    for each in _holders(element):
        try:
            found += shapes.located(_geometry(each))
        except (*MALFORMED, ProjError):
            is_faulty = True
    return tuple(dict.fromkeys(found)), is_faulty


def _holders(element: Element) -> Iterator[Element]:
    if child_text(element, "lat", "latitude"):
        yield element
    for child in element:
        if name_of(child) in (*_SHAPES, "lat_long") and not child_text(child, "lat"):
            yield from [child] if text_of(child) else []
        elif name_of(child) not in _NOT_ITS_OWN:
            yield from _holders(child)


def _geometry(element: Element) -> shapely.Geometry:
    if lat := child_text(element, "lat", "latitude"):
        lon = child_text(element, "long", "lon", "lng", "longitude")
        return shapely.Point(float(lon.replace(",", ".")), float(lat.replace(",", ".")))
    return _gml(element) if len(element) else _simple(element)


def _simple(element: Element) -> shapely.Geometry:
    name, text = name_of(element), text_of(element)
    if name in ("point", "lat_long"):
        metres = float(child_text(element.getparent(), "radius") or 0)
        return shapes.circle(shapes.point_in(text), metres if metres >= LEAST_RADIUS_METRES else 0)
    if name == "circle":
        lat, lon, metres = shapes.numbers_in(text)
        return shapes.circle(shapely.Point(lon, lat), metres)
    positions = shapes.positions_in(text)
    if name == "box":
        return shapes.box(positions)
    return shapely.Polygon(positions) if name == "polygon" else shapely.LineString(positions)


def _gml(element: Element) -> shapely.Geometry:
    name = name_of(element)
    if name == "polygon":
        shell, *holes = map(_positions, list(descendants(element, "linearring")) or [element])
        return shapely.Polygon(shell, holes)
    positions = _positions(element)
    if name in ("envelope", "box"):
        return shapes.box(positions)
    if name in ("line", "linestring"):
        return shapely.LineString(positions)
    radii = [float(text_of(each)) * _METRES.get(each.get("uom"), 1) for each in descendants(element, "radius")]
    return shapes.circle(shapely.Point(positions[0]), sum(radii))


def _positions(element: Element) -> list[shapes.Position]:
    found = []
    for each in descendants(element, "pos", "poslist", "lowercorner", "uppercorner", "coordinates"):
        is_single = name_of(each) not in ("poslist", "coordinates")
        dimensions = len(shapes.numbers_in(text_of(each))) if is_single else int(_inherited(each, "srsDimension") or 2)
        positions = shapes.positions_in(text_of(each), dimensions)
        if transformer := _from(_inherited(each, "srsName")):
            positions = [transformer.transform(first, second) for second, first in positions]
        found += positions
    return found


def _inherited(element: Element, attribute: str) -> str:
    return next((each.get(attribute) for each in (element, *element.iterancestors()) if each.get(attribute)), "")


@lru_cache(maxsize=16)
def _from(system: str) -> Transformer | None:
    """It takes coordinates in the order that the system defines."""
    code = re.search(r"(CRS:?84|\d{4,6})$", system.strip(), re.I)
    if code is None or code[0] in ("4326", "4979"):
        return None
    return Transformer.from_crs(CRS.from_epsg(code[0]) if code[0].isdecimal() else "OGC:CRS84", "OGC:CRS84")
