"""A connection that can only read."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from server.catalog.models import Source
from server.common.errors import Refusal
from server.sources import addresses
from server.sources.database import sqlite_files, urls

_DEFAULTS = {"connect_timeout": "10", "application_name": "hereabouts", "client_encoding": "utf8"}
_HOW_TO_SIGN_IN = " Give the password in the address, in PGPASSWORD or in ~/.pgpass."


def is_fetched(source: Source) -> bool:
    """An upload or a download, which is a file of ours."""
    return not (urls.is_database(source.address) or addresses.is_path(source.address))


def connected(source: Source, fetched: Path | None, scratch: Path | None = None) -> AbstractContextManager[Connection]:
    if fetched:
        return _to_sqlite(fetched, None)
    if urls.is_postgresql(source.address):
        return _to_postgresql(source)
    address = addresses.checked_address(source.address)
    return _to_sqlite(urls.sqlite_path(address) if urls.is_sqlite(address) else Path(address), scratch)


@contextmanager
def _to_sqlite(path: Path, scratch: Path | None) -> Iterator[Connection]:
    is_open = False
    try:
        with sqlite_files.read_only(path, scratch) as database:
            is_open = True
            with create_engine("sqlite://", creator=lambda: database, poolclass=NullPool).connect() as connection:
                connection.exec_driver_sql("BEGIN")
                yield connection
    except DBAPIError as error:
        assert isinstance(error.orig, sqlite3.Error)
        raise Refusal(sqlite_files.excuse_for(error.orig)) from None
    except sqlite3.Error as error:
        if is_open:  # one of our own files
            raise
        raise Refusal(sqlite_files.excuse_for(error)) from None


@contextmanager
def _to_postgresql(source: Source) -> Iterator[Connection]:
    def connect() -> psycopg.Connection:
        parameters = {**_DEFAULTS, **conninfo_to_dict(source.address), **source.credentials}
        return psycopg.connect(**parameters)

    engine = create_engine("postgresql+psycopg://", creator=connect, poolclass=NullPool, use_native_hstore=False)
    try:
        with engine.connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            connection.exec_driver_sql("SET LOCAL lock_timeout = '30s'")
            yield connection
    except DBAPIError as error:
        # SQLAlchemy's own text would add the statement and the keys that it asked for.
        cause = str(error.orig).partition("\n")[0].rpartition(" failed: ")[2].removeprefix("FATAL:").strip(" .")
        advice = _HOW_TO_SIGN_IN if getattr(getattr(error.orig, "pgconn", None), "needs_password", False) else ""
        raise Refusal(f"The database at {source.address} cannot be read: {cause}.{advice}") from None
