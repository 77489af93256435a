"""Where each source's tiles are kept."""

import sqlite3
from contextlib import closing

from server.maps.grid import Tile
from server.storage.files import files

FOLDER = "tiles/"


def tiles_name(source: int) -> str:
    return f"{FOLDER}{source}.mbtiles"


def version_of(source: int) -> int | None:
    """Changes whenever the tiles do. None if the source has none."""
    return files().version_of(tiles_name(source))


def read_tile(source: int, tile: Tile) -> bytes | None:
    """Gzipped, as stored."""
    if (path := files().path_of(tiles_name(source))) is None:
        return None
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as tiles:
        query = "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?"
        row = tiles.execute(query, (tile.zoom, tile.x, tile.row)).fetchone()
    return row[0] if row else None
