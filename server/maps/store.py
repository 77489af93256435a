"""Where each source's tiles are kept."""

import gzip
import logging
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from server.common.outages import Outage, sqlite_code
from server.maps.grid import Tile
from server.storage.files import files

FOLDER = "tiles/"
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last, if it was emptied

logger = logging.getLogger(__name__)


def tiles_name(source: int) -> str:
    return f"{FOLDER}{source}.mbtiles"


def version_of(source: int) -> int | None:
    """Changes whenever the tiles do. None if the source has none."""
    return files().version_of(tiles_name(source))


def read_tile(source: int, tile: Tile) -> bytes | None:
    """Gzipped, as stored. A damaged file is deleted, and so gets drawn or copied again."""
    if (path := files().path_of(tiles_name(source))) is None:
        return None
    try:
        if gzipped := _read(path, tile):
            gzip.decompress(gzipped)  # for its checksum, as a browser keeps a tile for a week
    except (sqlite3.DatabaseError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        if isinstance(error, sqlite3.Error) and sqlite_code(error) not in _SIGNS_OF_DAMAGE:
            raise
        path.unlink(missing_ok=True)
        logger.warning("The map of source %d is damaged, and is being replaced", source)
        raise Outage("The map is damaged, and is being replaced.") from error
    return gzipped


def _read(path: Path, tile: Tile) -> bytes | None:
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as tiles:
        query = "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?"
        row = tiles.execute(query, (tile.zoom, tile.x, tile.row)).fetchone()
    return row[0] if row else None
