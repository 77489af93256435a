"""Copies every table between an SQLite file and PostgreSQL, which must have had the same migrations."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from django.db import connection

from server.common.errors import Refusal
from server.common.progress import Progress
from server.common.sql import indexable, rows
from server.config.backups.sqlite_files import read_only

ROWS_AT_ONCE = 2_000
SURELY_INDEXABLE = 500  # characters
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Each database has its own record of migrations, and beside SQLite the stored files are files.
_LEFT_OUT = {"django_migrations", "storage_storedfile", "storage_piece"}
# As Django keeps each type in SQLite.
_FOR_SQLITE = {
    "jsonb": "{}::text",
    "date": "{}::text",
    "uuid": "replace({}::text, '-', '')",
    "timestamp with time zone": "replace(to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')",
}


class Column(NamedTuple):
    name: str  # in quotes
    type: str  # PostgreSQL's
    is_indexed: bool
    sequence: str | None


class Table(NamedTuple):
    name: str
    columns: list[Column]

    @property
    def listed(self) -> str:
        return f'"{self.name}" ({", ".join(column.name for column in self.columns)})'


def to_sqlite(path: Path, progress: Progress) -> None:
    """Call it in a transaction that sees one moment."""
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("PRAGMA synchronous=OFF")  # a scratch file
        tables = _tables_of(file)
        progress.start("Copying the catalogue")
        for table in tables:
            file.execute(f'DELETE FROM "{table.name}"')  # what a migration put there
            values = ", ".join(_FOR_SQLITE.get(column.type, "{}").format(column.name) for column in table.columns)
            with connection.connection.cursor("backup", binary=True) as cursor:  # named, so that it streams
                cursor.execute(f'SELECT {values} FROM "{table.name}"')
                while batch := cursor.fetchmany(ROWS_AT_ONCE):
                    file.executemany(f"INSERT INTO {table.listed} VALUES ({', '.join('?' * len(batch[0]))})", batch)
                    progress.advance(len(batch))
            for sequence in filter(None, (column.sequence for column in table.columns)):
                ((last,),) = rows(f"SELECT last_value - (NOT is_called)::integer FROM {sequence}")
                file.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table.name])
                file.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table.name, last])


def to_postgres(path: Path, progress: Progress) -> Counter[str]:
    """Call it in a transaction. Returns how many values had to be changed to fit, by column."""
    mended = Counter[str]()

    def mend(value: str, label: str, type: str, is_indexed: bool) -> str:
        fitting = _fitting(value, type, is_indexed)
        mended[label] += fitting != value
        return fitting

    with read_only(path) as file, _keys_checked_afterwards(progress):
        file.create_function("mend", 4, mend)
        tables = _tables_of(file)
        counts = [file.execute(f'SELECT count(*) FROM "{table.name}"').fetchone()[0] for table in tables]
        progress.start("Filling the database", sum(counts))
        for table, count in zip(tables, counts, strict=True):
            _copy_in(file, table, progress)
            if rows(f'SELECT count(*) FROM "{table.name}"') != [(count,)]:
                raise Refusal(f"Not all {count:,} rows of {table.name} arrived, so nothing was changed.")
            _continue_ids(file, table)
    rows("ANALYZE " + ", ".join(f'"{table.name}"' for table in tables))  # or the first queries would be planned blind
    return +mended


def _tables_of(file: sqlite3.Connection) -> list[Table]:
    """From the databases themselves, since the models may be of a later release than either."""
    query = (
        "SELECT '\"' || attname || '\"', atttypid::regtype::text,"
        " EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND attnum = ANY(indkey)),"
        " pg_get_serial_sequence(attrelid::regclass::text, attname) FROM pg_attribute"
        " WHERE attrelid = to_regclass(quote_ident(%s)) AND attnum > 0 AND NOT attisdropped"
    )
    names = {name for (name,) in file.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    names -= _LEFT_OUT
    tables = [Table(name, [Column(*column) for column in rows(query, name)]) for name in sorted(names)]
    return [table for table in tables if table.columns]  # the rest are SQLite's own, or not ours


def _copy_in(file: sqlite3.Connection, table: Table, progress: Progress) -> None:
    values = ", ".join(_for_postgres(table, column) for column in table.columns)
    reading = file.execute(f'SELECT {values} FROM "{table.name}"')
    rows(f'TRUNCATE "{table.name}"')  # of what a migration put there
    with (
        connection.wrap_database_errors,
        connection.connection.cursor() as cursor,
        cursor.copy(f"COPY {table.listed} FROM STDIN") as copy,
    ):
        while batch := reading.fetchmany(ROWS_AT_ONCE):
            for row in batch:
                copy.write_row(row)
            progress.advance(len(batch))


def _for_postgres(table: Table, column: Column) -> str:
    """SQLite takes any value in any column. It picks out the few that need a look, which is quicker than Python."""
    name = column.name
    if column.type in ("smallint", "bigint"):
        return f"CAST({name} AS INTEGER)"
    if column.type == "jsonb":
        doubtful = f"instr({name}, '\\u0000') OR instr({name}, '\\ud')"
    elif column.type == "text":
        doubtful = f"instr({name}, char(0))" + f" OR length({name}) > {SURELY_INDEXABLE}" * column.is_indexed
    else:
        return name
    return f"iif({doubtful}, mend({name}, '{table.name}.{name[1:-1]}', '{column.type}', {column.is_indexed}), {name})"


def _fitting(value: str, type: str, is_indexed: bool) -> str:
    """What the product would have stored, had it been given this value in PostgreSQL."""
    if type == "text":
        return indexable(value) if is_indexed else value.replace("\0", _REPLACEMENT)
    document = json.loads(value)
    return value if (storable := _storable(document)) == document else json.dumps(storable)


def _storable(value: Any) -> Any:
    match value:
        case str():
            return _UNSTORABLE.sub(_REPLACEMENT, value)
        case list():
            return [_storable(item) for item in value]
        case dict():
            return {_storable(key): _storable(item) for key, item in value.items()}
    return value


def _continue_ids(file: sqlite3.Connection, table: Table) -> None:
    """After the highest ever given, not the highest that is left: subscriptions remember ids of emptied queues."""
    for sequence in filter(None, (column.sequence for column in table.columns)):
        for (last,) in file.execute("SELECT seq FROM sqlite_sequence WHERE name = ? AND seq > 0", [table.name]):
            rows("SELECT setval(%s, %s)", sequence, last)


@contextmanager
def _keys_checked_afterwards(progress: Progress) -> Iterator[None]:
    """In one join for each foreign key. Otherwise PostgreSQL would keep a check for every row in memory."""
    keys = rows(
        "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint"
        " WHERE contype = 'f' AND connamespace = quote_ident(current_schema())::regnamespace"
    )
    for table, name, _ in keys:
        rows(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    progress.start("Checking the database")
    for table, name, definition in keys:
        rows(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
