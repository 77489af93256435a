import gzip
import math
import sqlite3
from contextlib import closing

import mapbox_vector_tile
import pytest
import shapely

from fixtures import DEMO_EXTRACT
from server.maps import tiling
from server.maps.grid import LAYER, Tile
from server.maps.sea import sea_within
from server.maps.world import world_tile
from server.sources.osm.basemap import draw_map


def tile_at(lon, lat, zoom):
    y = 0.5 - math.asinh(math.tan(math.radians(lat))) / math.tau
    return Tile(zoom, int((lon / 360 + 0.5) * 2**zoom), int(y * 2**zoom))


def features_of(gzipped):
    return mapbox_vector_tile.decode(gzip.decompress(gzipped))[LAYER]["features"]


def drawn(folder):
    folder.mkdir()
    draw_map(DEMO_EXTRACT, folder / "map.mbtiles", folder)
    with closing(sqlite3.connect(folder / "map.mbtiles")) as tiles:
        return {
            Tile(zoom, x, 2**zoom - 1 - row): [feature["properties"] for feature in features_of(data)]
            for zoom, x, row, data in tiles.execute("SELECT * FROM tiles")
        }


@pytest.fixture(scope="module")
def demo_tiles(tmp_path_factory):
    return drawn(tmp_path_factory.mktemp("map") / "whole")


def test_an_extracts_map_has_every_layer_close_up_and_only_the_main_ones_from_afar(demo_tiles):
    def kinds(zoom):
        return {feature["kind"] for tile, features in demo_tiles.items() if tile.zoom == zoom for feature in features}

    assert kinds(14) >= {"sea", "water", "park", "major_road", "road", "path", "rail", "building", "landmark"}
    assert "major_road" in kinds(10)
    assert not kinds(10) & {"building", "path", "shop"}
    assert {"kind": "major_road", "name": "Mannerheimintie"} in demo_tiles[tile_at(24.9415, 60.1685, 14)]


def test_drawing_in_small_blocks_gives_the_same_map(demo_tiles, tmp_path, monkeypatch):
    def visible(tiles):
        return {tile: sorted(map(str, features)) for tile, features in tiles.items()}

    monkeypatch.setattr(tiling, "FEATURES_PER_BLOCK", 500)
    assert visible(drawn(tmp_path / "blocks")) == visible(demo_tiles)


def test_the_sea_is_on_the_right_of_a_coast_that_stops_short_of_the_edge():
    coast = [shapely.LineString([(0.1, 5), (5, 5)]), shapely.LineString([(5, 5), (9.9, 5)])]
    island = shapely.LineString([(1, 1), (2, 1), (2, 2), (1, 2), (1, 1)])
    sea = shapely.union_all(sea_within(shapely.box(0, 0, 10, 10), [*coast, island]))
    assert sea.area == pytest.approx(49)
    assert [sea.contains(shapely.Point(xy)) for xy in [(5, 2), (5, 8), (1.5, 1.5)]] == [True, False, False]


@pytest.mark.parametrize(
    ("lon", "lat", "zoom", "name"), [(0, 0, 0, "Brazil"), (25, 60.2, 5, "Helsinki"), (178.4, -18.1, 10, "Suva")]
)
def test_the_world_has_land_and_names(lon, lat, zoom, name):
    properties = [feature["properties"] for feature in features_of(world_tile(tile_at(lon, lat, zoom)))]
    assert {"kind": "land"} in properties
    assert name in {feature.get("name") for feature in properties}


@pytest.mark.parametrize(("lon", "lat"), [(-30, 66.5), (0, -17), (-150, -17)])
def test_countries_on_the_antimeridian_leave_no_band_across_the_oceans(lon, lat):
    assert features_of(world_tile(tile_at(lon, lat - 2 * (lat > 0), 9))) == []


def test_buildings_carry_their_height_in_whole_metres(demo_tiles):
    heights = {feature.get("height") for feature in demo_tiles[tile_at(24.9415, 60.1685, 14)]}
    assert heights > {None, 16, 19}  # untagged, and five and six storeys
