"""Cuts features into vector tiles, a block at a time so that memory stays bounded."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import geopandas
import shapely

from server.common.batches import batches
from server.common.progress import SILENT, Progress
from server.common.scratch import scratch_database
from server.maps.grid import LAYER, MARGIN, MAX_ZOOM, MIN_ZOOM, Tile

FEATURES_PER_BLOCK = 40_000  # GDAL needs about a kilobyte for each
SCHEMA = """
CREATE TABLE features (id INTEGER PRIMARY KEY, kind TEXT, name TEXT, height INTEGER, wkb BLOB);
CREATE VIRTUAL TABLE bounds USING rtree (id, west, east, south, north, min_zoom, max_zoom);
"""
MBTILES_SCHEMA = """
CREATE TABLE metadata (name TEXT, value TEXT);
CREATE TABLE tiles (
    zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_data BLOB,
    PRIMARY KEY (zoom_level, tile_column, tile_row)
);
"""
_IN_BLOCK = "east >= ? AND north >= ? AND west <= ? AND south <= ? AND min_zoom <= ?"


class MapFeature(NamedTuple):
    kind: str
    min_zoom: int
    geometry: shapely.Geometry
    name: str = ""
    height: int | None = None  # metres


def write_tiles(features: Iterable[MapFeature], target: Path, folder: Path, progress: Progress = SILENT) -> None:
    """Writes an MBTiles file, using `folder` for working files."""
    with (
        closing(scratch_database(folder / "features.sqlite", SCHEMA)) as store,
        closing(sqlite3.connect(target)) as tiles,
    ):
        _store(features, store)
        tiles.executescript(MBTILES_SCHEMA)
        for zoom in range(MIN_ZOOM, MAX_ZOOM + 1):
            for block, box in _blocks(store, Tile(0, 0, 0), zoom):
                query = (
                    f"SELECT kind, name, height, wkb FROM bounds JOIN features USING (id) WHERE {_IN_BLOCK} ORDER BY id"
                )
                rows = store.execute(query, (*box, zoom)).fetchall()
                _copy_block(_draw(rows, box, zoom, folder / "block.mbtiles"), tiles, block, zoom)
                progress.advance(len(rows))
        with tiles:
            tiles.executemany("INSERT INTO metadata VALUES (?, ?)", [("name", LAYER), ("format", "pbf")])


def _store(features: Iterable[MapFeature], store: sqlite3.Connection) -> None:
    for batch in batches(enumerate(features), 5_000):
        geometries = [feature.geometry for _, feature in batch]
        for (id, feature), wkb, (west, south, east, north) in zip(
            batch, shapely.to_wkb(geometries), shapely.bounds(geometries).tolist(), strict=True
        ):
            fields = (id, feature.kind, feature.name or None, feature.height, wkb)
            store.execute("INSERT INTO features VALUES (?, ?, ?, ?, ?)", fields)
            bounds = (id, west, east, south, north, feature.min_zoom, MAX_ZOOM)
            store.execute("INSERT INTO bounds VALUES (?, ?, ?, ?, ?, ?, ?)", bounds)


def _blocks(store: sqlite3.Connection, block: Tile, zoom: int) -> Iterator[tuple[Tile, tuple[float, ...]]]:
    """The largest tiles whose contents at `zoom` fit in memory, each with the box to draw."""
    box = block.box(MARGIN / (1 << zoom - block.zoom))
    query = f"SELECT count(*) FROM (SELECT 1 FROM bounds WHERE {_IN_BLOCK} LIMIT {FEATURES_PER_BLOCK})"
    (count,) = store.execute(query, (*box, zoom)).fetchone()
    if count == FEATURES_PER_BLOCK and block.zoom < zoom:
        for child in block.children():
            yield from _blocks(store, child, zoom)
    elif count:
        yield block, box


def _draw(
    rows: list[tuple[str, str | None, int | None, bytes]], box: tuple[float, ...], zoom: int, path: Path
) -> Path | None:
    kinds, names, heights, shapes = zip(*rows, strict=True)
    geometry = geopandas.GeoSeries.from_wkb(list(shapes), crs="EPSG:4326").clip_by_rect(*box)
    columns = {"kind": kinds, "name": names, "height": heights}
    frame = geopandas.GeoDataFrame(columns, geometry=geometry).astype({"height": "Int32"})[~geometry.is_empty]
    if frame.empty:
        return None
    path.unlink(missing_ok=True)
    frame.to_crs("EPSG:3857").to_file(
        path,
        driver="MBTiles",
        layer=LAYER,
        encoding="utf-8",
        dataset_options={
            "MINZOOM": zoom,
            "MAXZOOM": zoom,
            # The last zoom is enlarged up to street level, so it keeps every detail.
            "EXTENT": 8_192 if zoom == MAX_ZOOM else 4_096,
            "SIMPLIFICATION": 0 if zoom == MAX_ZOOM else 4,
            "MAX_SIZE": 4_000_000,
        },
    )
    return path


def _copy_block(drawn: Path | None, tiles: sqlite3.Connection, block: Tile, zoom: int) -> None:
    """Leaves out the tiles around the block, which hold only its margin."""
    if drawn is None:
        return
    with closing(sqlite3.connect(drawn)) as source, tiles:
        own = source.execute(
            "SELECT zoom_level, tile_column, tile_row, tile_data FROM tiles"
            " WHERE tile_column >> ?1 = ?2 AND tile_row >> ?1 = ?3",
            (zoom - block.zoom, block.x, block.row),
        )
        tiles.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", own)
