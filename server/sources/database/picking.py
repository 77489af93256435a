"""Holds the operator's picks against the schema."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from server.common.errors import Refusal
from server.sources.database.notation import EVERY, WITHOUT, Pick, means_every, meant, picks_in, written
from server.sources.database.schema import Column, Table
from server.sources.database.secrets import is_secret_column, is_secret_table
from server.sources.files.columns import COLUMNS_LISTED


class Picked(NamedTuple):
    table: Table
    columns: tuple[str, ...]  # in the table's order
    named: frozenset[str]  # one by one, and so wanted whatever they look like
    left_out: tuple[str, ...]  # of a whole table, as they look like secrets
    is_whole: bool  # with no column excepted


def picked_among(tables: Sequence[Table], text: str) -> list[Picked]:
    wanted: dict[str, list[str]] = {}
    picks, unwanted = picks_in(text), set[str]()
    for pick in picks:
        if pick.table.startswith(WITHOUT):
            table, columns = _resolved(Pick(pick.table[1:].strip(), pick.columns), tables)
            if columns:
                wanted.setdefault(table.label, []).extend(WITHOUT + column for column in columns)
            else:
                unwanted.add(table.label)
        elif not means_every(pick.table):
            table, columns = _resolved(pick, tables)
            wanted.setdefault(table.label, []).extend(columns or [EVERY])
        elif pick.columns:
            raise Refusal("In --tables, columns go after the name of their table.")
    takes_all = any(means_every(pick.table) for pick in picks)
    named_tables = {_resolved(pick, tables)[0].label for pick in picks if _names_a_table(pick)}
    return [
        _picked(table, wanted.get(table.label, []))
        for table in tables
        if table.label not in unwanted and (table.label in named_tables or (takes_all and not why_not_in_all(table)))
    ]


def why_not_in_all(table: Table) -> str:
    if table.is_view:
        return "a view"
    if is_secret_table(table.name):
        return "looks like secrets"
    is_a_link = any(column.refers_to for column in table.columns) and len(table.columns) > 1
    return "only links others" if is_a_link and all(column.refers_to for column in table.columns) else ""


def table_called(name: str, tables: Sequence[Table]) -> Table | None:
    return meant(name, {table.label: table for table in tables}) or meant(
        name, {f"{usual}.{table.label}": table for table in tables if not table.schema for usual in ("public", "main")}
    )


def column_called(name: str, table: Table) -> Column | None:
    return meant(name, {written(column.name): column for column in table.columns})


def split(name: str, tables: Sequence[Table]) -> tuple[Table, str] | None:
    """Takes TABLE.COLUMN apart, where either may have dots of its own."""
    dots = (position for position, character in enumerate(name) if character == ".")
    return next(((table, name[at + 1 :]) for at in dots if (table := table_called(name[:at], tables))), None)


def no_such_column(option: str, name: str, table: Table) -> Refusal:
    columns = _some([written(column.name) for column in table.columns])
    return Refusal(f"{option} names the column {name}, which {table.label} does not have. Its columns are {columns}.")


def _names_a_table(pick: Pick) -> bool:
    return not (pick.table.startswith(WITHOUT) or means_every(pick.table))


def _resolved(pick: Pick, tables: Sequence[Table]) -> tuple[Table, Sequence[str]]:
    if table := table_called(pick.table, tables):
        return table, pick.columns
    if not pick.columns and (parts := split(pick.table, tables)):
        return parts[0], [parts[1]]
    there_are = f"Its tables are {_some([table.label for table in tables])}." if tables else "It has none."
    raise Refusal(f"--tables names {pick.table}, but the database has no such table that can be read. {there_are}")


def _picked(table: Table, asked: Sequence[str]) -> Picked:
    def found(names: Sequence[str]) -> Iterator[str]:
        for name in names:
            if (column := column_called(name, table)) is None:
                raise no_such_column("--tables", name, table)
            yield column.name

    unwanted = set(found([name[1:].strip() for name in asked if name.startswith(WITHOUT)]))
    named = set(found([name for name in asked if name != EVERY and not name.startswith(WITHOUT)]))
    takes_every = EVERY in asked or not named
    offered = [
        column.name
        for column in table.columns
        if (takes_every or column.name in named) and column.name not in unwanted and column.form != "binary"
    ]
    left_out = tuple(name for name in offered if name not in named and is_secret_column(name))
    columns = tuple(name for name in offered if name not in left_out)
    return Picked(table, columns, frozenset(named), left_out, takes_every and not unwanted)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - COLUMNS_LISTED} more" if len(names) > COLUMNS_LISTED else ""
    return ", ".join(names[:COLUMNS_LISTED]) + more
