import sqlite3
from pathlib import Path


def scratch_database(path: Path, schema: str) -> sqlite3.Connection:
    """For working data that is too big for memory and worthless after a crash."""
    database = sqlite3.connect(path)
    database.executescript(f"PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-64000; {schema}")
    return database
