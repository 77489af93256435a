"""The read-only databases that the build compiles."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "data"
CACHE_KILOBYTES = 400  # for each thread. The system caches the file once for all.


class Bundled(threading.local):
    """Each thread has its own connection."""

    def __init__(self, name: str) -> None:
        self._path = FOLDER / name
        self._database: sqlite3.Connection | None = None

    def rows(self, query: str, *parameters: object) -> list[Any]:
        if self._database is None:
            self._database = sqlite3.connect(f"{self._path.as_uri()}?immutable=1", uri=True)
            self._database.execute(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
        return self._database.execute(query, parameters).fetchall()

    @contextmanager
    def rebuilt(self, schema: str) -> Iterator[sqlite3.Connection]:
        FOLDER.mkdir(exist_ok=True)
        unfinished = self._path.with_suffix(".new")
        unfinished.unlink(missing_ok=True)
        with closing(sqlite3.connect(unfinished)) as database, database:
            database.executescript(schema)
            yield database
        unfinished.replace(self._path)
