"""How each picked table is to be read. An option about columns takes TABLE.COLUMN, or COLUMN for any table with it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from server.common.errors import Refusal
from server.sources.database.links import PLACEHOLDER, Link
from server.sources.database.notation import links_in, names_in
from server.sources.database.picking import Picked, column_called, no_such_column, picked_among, split, table_called
from server.sources.database.schema import Table
from server.sources.files.columns import NO_COLUMN, words_of
from server.sources.options import Options, flag

# These two are compared and never shown, so they need not be picked.
_KEY, _MODIFIED = "id_column", "modified_column"
_ABOUT_COLUMNS = tuple(name for name in Options.__struct_fields__ if name.endswith("_column"))
_FOR_EACH_TABLE = ("category", "crs", "order", "country")
_A_MODIFIED_TIME = re.compile(
    r"(date|time|last)*(modified|updated?|changed?|edited|mod|modification)(at|on|date|time|timestamp|utc|gmt)*|mtime"
)


class Plan(NamedTuple):
    picked: Picked
    options: Options  # as they would be for a file of this one table
    key: tuple[str, ...]
    modified: str
    trusts_modified: bool  # the operator has named it, so a row is not read again until it moves
    link: Link | None

    @property
    def table(self) -> Table:
        return self.picked.table


def plans_for(tables: Sequence[Table], options: Options) -> list[Plan]:
    picks = picked_among(tables, options.tables)
    if not picks:
        return []
    columns = {option: _columns_for(option, getattr(options, option), picks, tables) for option in _ABOUT_COLUMNS}
    values = {option: _values_for(option, getattr(options, option), picks, tables) for option in _FOR_EACH_TABLE}
    links = _links_for(options.link, picks, tables)
    plans = []
    for picked in picks:
        table, label = picked.table, picked.table.label
        own = {option: next(iter(by_table[label]), "") for option, by_table in columns.items()}
        own |= {option: by_table.get(label, "") for option, by_table in values.items()}
        key = () if own[_KEY] == NO_COLUMN else tuple(columns[_KEY][label]) or table.key
        modified = "" if own[_MODIFIED] == NO_COLUMN else own[_MODIFIED] or _likely_modified(table)
        own_options = replace(options, **{**own, _KEY: NO_COLUMN, "tables": "", "link": ""})
        plans.append(Plan(picked, own_options, key, modified, bool(modified and own[_MODIFIED]), links.get(label)))
    return plans


def _columns_for(option: str, text: str, picks: Sequence[Picked], tables: Sequence[Table]) -> dict[str, list[str]]:
    of_one, of_any = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    by_label = {picked.table.label: picked for picked in picks}

    def is_allowed(column: str, picked: Picked) -> bool:
        return column == NO_COLUMN or option in (_KEY, _MODIFIED) or column in picked.columns

    for name in names_in(text):
        if parts := split(name, tables):
            table, rest = parts
            if not (column := _column_or_none(rest, table)):
                raise no_such_column(flag(option), rest, table)
            if table.label in by_label and not is_allowed(column, by_label[table.label]):
                raise _not_picked(flag(option), name)
            of_one[table.label].append(column)
            continue
        having = [(picked, column) for picked in picks if (column := _column_or_none(name, picked.table))]
        if not having:
            raise Refusal(f"{flag(option)} names {name}, but no picked table has such a column.")
        if not (allowed := [(picked, column) for picked, column in having if is_allowed(column, picked)]):
            raise _not_picked(flag(option), name)
        for picked, column in allowed:
            of_any[picked.table.label].append(column)
    return of_any | of_one


def _column_or_none(name: str, table: Table) -> str:
    column = column_called(name, table)
    return column.name if column else NO_COLUMN if name.lower() == NO_COLUMN else ""


def _values_for(option: str, text: str, picks: Sequence[Picked], tables: Sequence[Table]) -> dict[str, str]:
    """From "cafe", or from "Cafes=cafe; Schools=school". A CRS may have an = of its own."""
    values = dict[str, str]()
    for part in filter(None, map(str.strip, text.split(";"))):
        name, is_of_one, value = part.partition("=")
        if is_of_one and (table := table_called(name.strip(), tables)):
            values[table.label] = value.strip()
        elif is_of_one and option != "crs":
            raise Refusal(f"{flag(option)} names {name}, but the database has no such table.")
        else:
            values = {picked.table.label: part for picked in picks} | values
    return values


def _links_for(text: str, picks: Sequence[Picked], tables: Sequence[Table]) -> dict[str, Link]:
    links = dict[str, Link]()
    for table_name, template in links_in(text):
        names = [name for _, name in PLACEHOLDER.findall(template)]
        if not table_name:
            having = [each for each in picks if all(column_called(name, each.table) for name in names)]
            # Of the tables with a TrackId, the page is that of the one whose key it is.
            owners = [each for each in having if not any(_is_foreign(name, each.table) for name in names)]
            if not having:
                raise Refusal(f"--link names {', '.join(names)}, but no picked table has such columns.")
            links = {each.table.label: _link(template, names, each) for each in owners or having} | links
        elif table := table_called(table_name, tables):
            links |= {each.table.label: _link(template, names, each) for each in picks if each.table == table}
        else:
            raise Refusal(f"--link names {table_name}, but the database has no such table.")
    return links


def _is_foreign(name: str, table: Table) -> bool:
    column = column_called(name, table)
    return bool(column and column.refers_to)


def _link(template: str, names: Sequence[str], picked: Picked) -> Link:
    columns = {}
    for name in names:
        if (column := column_called(name, picked.table)) is None:
            raise no_such_column("--link", name, picked.table)
        if column.name not in picked.columns and not (column.form == "binary" and column.name in picked.named):
            raise _not_picked("--link", f"{picked.table.label}.{name}")
        columns[name] = column.name
    return Link(template, columns)


def _not_picked(option: str, name: str) -> Refusal:
    return Refusal(f"{option} would show {name}, which is not picked. Add it to --tables.")


def _likely_modified(table: Table) -> str:
    names = (column.name for column in table.columns if column.form == "plain")
    return next((name for name in names if _A_MODIFIED_TIME.fullmatch("".join(words_of(name)))), "")
