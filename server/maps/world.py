"""Tiles of country outlines and town names, drawn from the gazetteer when they are asked for."""

import gzip
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import mapbox_vector_tile
import numpy as np
import shapely

from server.maps.grid import LAYER, MARGIN, Tile
from server.search.world import gazetteer

EXTENT = 4_096
SIMPLIFICATION = 4
MERCATOR_LIMIT = 85.06
TOWNS_PER_TILE = 40
LAST_ZOOM_OF_SCALE = {110: 1, 50: 4, 10: 99}
LAST_ZOOM_WITH_COUNTRY_NAMES = 6
# The smallest town and the smallest country named at zoom 0, 1, 2 and so on. Beyond the list, all are.
SMALLEST_TOWN = (10**9, 10**9, 5_000_000, 1_000_000, 300_000, 100_000, 30_000, 10_000)
SMALLEST_COUNTRY = (100_000_000, 30_000_000, 5_000_000, 1_000_000, 100_000)


@lru_cache(maxsize=256)
def world_tile(tile: Tile) -> bytes:
    """Gzipped."""
    features = [
        {"geometry": geometry, "properties": properties}
        for geometry, properties in (*_land(tile), *_labels(tile))
        if not geometry.is_empty
    ]
    options = {"extents": EXTENT, "y_coord_down": True}
    return gzip.compress(mapbox_vector_tile.encode({"name": LAYER, "features": features}, default_options=options))


def _land(tile: Tile) -> Iterator[tuple[shapely.Geometry, dict[str, Any]]]:
    box = tile.box(MARGIN)
    scale = next(scale for scale, last_zoom in LAST_ZOOM_OF_SCALE.items() if tile.zoom <= last_zoom)
    for _, polygon in gazetteer().outlines_in(*box, scale):
        yield _in_pixels(shapely.clip_by_rect(polygon, *box), tile).simplify(SIMPLIFICATION), {"kind": "land"}


def _labels(tile: Tile) -> Iterator[tuple[shapely.Geometry, dict[str, Any]]]:
    def threshold(by_zoom: tuple[int, ...]) -> int:
        return by_zoom[tile.zoom] if tile.zoom < len(by_zoom) else 0

    box = tile.box()
    places = gazetteer().towns_in(*box, min_population=threshold(SMALLEST_TOWN), limit=TOWNS_PER_TILE)
    if tile.zoom <= LAST_ZOOM_WITH_COUNTRY_NAMES:
        places += [
            country
            for country in gazetteer().countries.values()
            if box.contains((country.lon, country.lat)) and country.population >= threshold(SMALLEST_COUNTRY)
        ]
    for place in places:
        properties = {"kind": place.kind, "name": place.name, "population": place.population}
        yield _in_pixels(shapely.Point(place.lon, place.lat), tile), properties


def _in_pixels(geometry: shapely.Geometry, tile: Tile) -> shapely.Geometry:
    def project(coordinates: np.ndarray) -> np.ndarray:
        lat = np.radians(coordinates[:, 1].clip(-MERCATOR_LIMIT, MERCATOR_LIMIT))
        world = np.column_stack([coordinates[:, 0] / 360 + 0.5, 0.5 - np.arcsinh(np.tan(lat)) / (2 * np.pi)])
        pixels: np.ndarray = (world * (1 << tile.zoom) - (tile.x, tile.y)) * EXTENT
        return pixels

    return shapely.transform(geometry, project)
