"""Opens a SQLite file without changing it, leaving anything beside it, or holding up the program that writes to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from server.common.errors import Refusal

LOCK_SECONDS = 10.0
_MAGIC = b"SQLite format 3\0"
_PAGE_SIZE = slice(16, 18)
_WRITE_VERSION, _WAL = slice(18, 19), b"\x02"
_APPLICATION, _GEOPACKAGES = slice(68, 72), (b"GPKG", b"GP10", b"GP11")
_MAP_TABLES = "SELECT 1 FROM sqlite_master WHERE name IN ('gpkg_contents', 'geometry_columns')"
_EXCUSES = {
    sqlite3.SQLITE_BUSY: "Another program has locked the database. Try again when it has finished writing.",
    sqlite3.SQLITE_CORRUPT: "The database is damaged or cut short.",
}


def is_plain_database(path: Path) -> bool:
    """GeoPackage and SpatiaLite are SQLite too, and are map files."""
    header = _header(path)
    if not header.startswith(_MAGIC) or header[_APPLICATION] in _GEOPACKAGES:
        return False
    with suppress(sqlite3.Error), closing(_opened(path, "immutable=1")) as database:  # which waits for no lock
        return database.execute(_MAP_TABLES).fetchone() is None
    return True


@contextmanager
def read_only(path: Path, scratch: Path | None) -> Iterator[sqlite3.Connection]:
    """With a `scratch` folder it stays as it is now, however long the reading takes."""
    header = _header(path)
    if not header.startswith(_MAGIC):
        raise Refusal("It is not a SQLite database, or it is encrypted.")
    if path.stat().st_size % _page_size(header):  # SQLite would fill the last page up with zeros
        raise Refusal(_EXCUSES[sqlite3.SQLITE_CORRUPT])
    has_log = Path(f"{path.resolve()}-wal").exists()
    # Even a reader would start a log, and leave it there under an owner whom the program may not write for.
    is_at_rest, before = header[_WRITE_VERSION] == _WAL and not has_log, path.stat()
    with closing(_opened(path, "immutable=1" if is_at_rest else "mode=ro")) as database:
        if scratch is None or has_log:
            yield database
            return
        # Without a log, a reader locks every writer out. Copying takes far less time than locating rows does.
        database.execute("BEGIN")
        database.execute("SELECT count(*) FROM sqlite_master")  # gives up on a lock, as copying never would
        with closing(sqlite3.connect(scratch / "snapshot.sqlite")) as copy:
            copy.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
            database.backup(copy)
    if is_at_rest and path.stat().st_mtime_ns != before.st_mtime_ns:
        raise Refusal("Another program wrote to the database just as it was read. Try again.")
    with closing(_opened(scratch / "snapshot.sqlite", "immutable=1")) as snapshot:
        yield snapshot


def excuse_for(error: sqlite3.Error) -> str:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return _EXCUSES.get(primary_code, f"The database cannot be read: {error}.")


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(100)


def _page_size(header: bytes) -> int:
    size = int.from_bytes(header[_PAGE_SIZE])
    return size if size > 1 else 65_536


def _opened(path: Path, how: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.resolve().as_uri()}?{how}", uri=True, timeout=LOCK_SECONDS, isolation_level=None)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database
