"""A database's schema, put into words."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

import sqlalchemy as sql

from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.progress import SILENT, Progress
from server.outbound.download import UNKNOWN
from server.sources import addresses
from server.sources.database.connecting import connected, is_fetched
from server.sources.database.detection import DATABASE, is_known_as_a_database
from server.sources.database.notation import written
from server.sources.database.picking import Picked, picked_among, why_not_in_all
from server.sources.database.schema import MOST_COUNTED, Column, Table, row_count, tables_of
from server.sources.database.secrets import is_secret_column
from server.sources.fetching import fetch_source
from server.sources.workspace import workspace

WIDEST_NAME = 32


class Listed(NamedTuple):
    table: Table
    rows: int | None
    picked: Picked | None

    @property
    def facts(self) -> str:
        table, keys = self.table, self.table.keys_to_it
        about = "about " * (table.estimate > MOST_COUNTED)
        size = "a view" if self.rows is None else f"{about}{self.rows:,} {'row' if self.rows == 1 else 'rows'}"
        pointing = f"{keys} {'foreign key points' if keys == 1 else 'foreign keys point'} to it"
        return ", ".join(dict.fromkeys(filter(None, (size, "" if table.is_view else pointing, why_not_in_all(table)))))

    def traits(self, column: Column) -> str:
        traits = {
            "key": column.name in self.table.key,
            f"points to {column.refers_to}": column.refers_to,
            "never indexed": column.form == "binary",
            "looks like a secret": is_secret_column(column.name),
        }
        return ", ".join(trait for trait, holds in traits.items() if holds)


def schema_of(source: Source, progress: Progress = SILENT) -> list[Listed]:
    if source.type not in ("", DATABASE) and not is_known_as_a_database(source.address):
        raise Refusal(f'"{source.name}" is not a database.')
    with ExitStack() as stack:
        if addresses.is_remote(source.address):  # a run downloads to the same file
            stack.enter_context(workspace(source.name))
        fetched = fetch_source(source, UNKNOWN, "", progress).path if is_fetched(source) else None
        connection = stack.enter_context(connected(source, fetched))
        return listed(connection, tables_of(connection), source.options.get("tables", ""), progress)


def listed(connection: sql.Connection, tables: Sequence[Table], picks: str, progress: Progress) -> list[Listed]:
    picked = {}
    with suppress(Refusal):  # the schema is what helps to mend picks that no longer fit it
        picked = {each.table.label: each for each in picked_among(tables, picks)}
    return [
        Listed(table, row_count(connection, table), picked.get(table.label))
        for table in progress.track(tables, "Counting rows", len(tables))
    ]


def lines_of(schema: Sequence[Listed]) -> Iterator[str]:
    """A + marks what is picked."""
    for each in schema:
        yield f"{each.table.label}: {each.facts}"
        names = [written(column.name) for column in each.table.columns]
        width = min(max(map(len, names), default=0), WIDEST_NAME)
        for name, column in zip(names, each.table.columns, strict=True):
            mark = "+" if each.picked and column.name in each.picked.columns else " "
            yield f"  {mark} {name:<{width}}  {column.type:<14}  {each.traits(column)}".rstrip()
    if not schema:
        yield "It has no table that can be read."


def how_to_pick(command: str, schema: Sequence[Listed]) -> Iterator[str]:
    """`command` is what comes before the option."""
    for table in [each.table for each in schema[:1]]:
        usable = (each for each in table.columns if each.form != "binary" and not is_secret_column(each.name))
        some = ", ".join([written(column.name) for column in usable][:2])
        yield "Pick columns, whole tables or all tables, in the admin or like this:"
        for example in (f"{table.label}({some})", ", ".join(each.table.label for each in schema[:2]), "all"):
            yield f"    {command} --tables {shlex.quote(example)}"
