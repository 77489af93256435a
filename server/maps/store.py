"""Where each source's tiles are kept."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings

from server.maps.grid import Tile


def tiles_path(source: int) -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / "tiles" / f"{source}.mbtiles"


def version_of(source: int) -> int | None:
    """Changes whenever the tiles do. None if the source has none."""
    path = tiles_path(source)
    return path.stat().st_mtime_ns if path.exists() else None


def read_tile(source: int, tile: Tile) -> bytes | None:
    """Gzipped, as stored."""
    path = tiles_path(source)
    if not path.exists():
        return None
    # The file is replaced whole and never written in place.
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as tiles:
        query = "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?"
        row = tiles.execute(query, (tile.zoom, tile.x, tile.row)).fetchone()
    return row[0] if row else None
