"""What a database holds: its tables and views, their columns, and the keys between them."""

import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import OperationalError, SAWarning

from server.common.errors import Refusal
from server.sources.database.notation import written

Form = Literal["plain", "structured", "binary"]

MOST_COUNTED = 1_000_000  # above this, PostgreSQL's own estimate will do
# A table with this many keys pointing to it is half way to the top. Its own keys, as from child to parent, count half.
HALF_WAY_KEYS, OWN_KEY_SHARE = 2, 0.5
_OUR_TABLES = {"catalog_source", "catalog_resource", "catalog_change"}
# What this user may read, without partitions, which repeat their table, and the tables of extensions.
_READABLE = """
    SELECT nullif(nspname, current_schema()), relname, relkind IN ('v', 'm'), reltuples::bigint,
           array(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
                 AND has_column_privilege(c.oid, attnum, 'SELECT'))
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition AND relispopulated
      AND nspname !~ '^pg_|^information_schema$' AND has_schema_privilege(n.oid, 'USAGE')
      AND has_any_column_privilege(c.oid, 'SELECT')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""


class Column(NamedTuple):
    name: str
    type: str
    form: Form
    refers_to: str = ""  # a table's label


class Table(NamedTuple):
    schema: str | None  # unless it is the usual one
    name: str
    is_view: bool
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    estimate: int = 0
    keys_from_others: int = 0
    keys_from_itself: int = 0

    @property
    def label(self) -> str:
        """As the operator writes it."""
        return _label(self.schema, self.name)

    @property
    def keys_to_it(self) -> int:
        return self.keys_from_others + self.keys_from_itself

    @property
    def centrality(self) -> float:
        """From 0 towards 1."""
        keys = self.keys_from_others + OWN_KEY_SHARE * self.keys_from_itself
        return keys / (keys + HALF_WAY_KEYS)

    def clause(self) -> sql.TableClause:
        columns = (sql.ColumnClause[object](sql.quoted_name(column.name, True)) for column in self.columns)
        schema = self.schema and sql.quoted_name(self.schema, True)
        return sql.table(sql.quoted_name(self.name, True), *columns, schema=schema)


class _Listed(NamedTuple):
    schema: str | None
    name: str
    is_view: bool
    estimate: int = 0
    readable: list[str] | None = None


def tables_of(connection: sql.Connection) -> list[Table]:
    """The most central first."""
    inspector, is_sqlite = sql.inspect(connection), connection.dialect.name == "sqlite"
    listed = list(_in_sqlite(connection, inspector) if is_sqlite else _in_postgresql(connection))
    if _OUR_TABLES.issubset(each.name for each in listed):
        raise Refusal("It is a database of Hereabouts itself, with its users and their positions. It is never read.")
    labels = {_label(each.schema, each.name): _label(each.schema, each.name) for each in listed}
    labels = {label.casefold(): label for label in labels} | labels  # SQLite's keys name a table in any case
    tables, pointers = [], Counter[tuple[str, bool]]()
    for each in listed:
        try:
            table, targets = _described(inspector, each, labels)
        except OperationalError:
            if not is_sqlite:
                raise
            continue  # a view of a table that is gone, or the table of a module that is not here
        tables.append(table)
        pointers.update((target, target == table.label) for target in targets)
    tables = [
        each._replace(keys_from_others=pointers[each.label, False], keys_from_itself=pointers[each.label, True])
        for each in tables
    ]
    return sorted(tables, key=lambda table: (-table.centrality, table.is_view, table.label))


def row_count(connection: sql.Connection, table: Table) -> int | None:
    """None for a view, which may take any time to count."""
    if table.is_view or table.estimate > MOST_COUNTED:
        return None if table.is_view else table.estimate
    return connection.scalar(sql.select(sql.func.count()).select_from(table.clause()))


def _in_postgresql(connection: sql.Connection) -> Iterator[_Listed]:
    return map(_Listed._make, connection.exec_driver_sql(_READABLE))


def _in_sqlite(connection: sql.Connection, inspector: sql.Inspector) -> Iterator[_Listed]:
    """A full-text index repeats another table, as a view does, and keeps itself in "shadow" tables."""
    listing = connection.exec_driver_sql("PRAGMA table_list")
    kinds = {row.name: row.type for row in listing} if listing.returns_rows else {}
    for name in inspector.get_table_names():
        if kinds.get(name) != "shadow":
            yield _Listed(None, name, kinds.get(name) == "virtual")
    yield from (_Listed(None, name, True) for name in inspector.get_view_names())


def _described(inspector: sql.Inspector, listed: _Listed, labels: dict[str, str]) -> tuple[Table, list[str]]:
    """With the table that each of its foreign keys points to."""
    with warnings.catch_warnings(action="ignore", category=SAWarning):  # of types that it does not know
        reflected = inspector.get_columns(listed.name, listed.schema)
        key = inspector.get_pk_constraint(listed.name, listed.schema)["constrained_columns"]
        foreign_keys = inspector.get_foreign_keys(listed.name, listed.schema)
    targets, refers_to = [], dict[str, str]()
    for each in foreign_keys:
        schema = each["referred_schema"] if each["referred_schema"] != inspector.default_schema_name else None
        label = _label(schema, each["referred_table"])
        targets.append(labels.get(label) or labels.get(label.casefold(), label))
        refers_to |= dict.fromkeys(each["constrained_columns"], targets[-1])
    columns = tuple(
        Column(each["name"], _name_of(each["type"], inspector), _form_of(each["type"]), refers_to.get(each["name"], ""))
        for each in reflected
        if listed.readable is None or each["name"] in listed.readable
    )
    is_key_readable = {column.name for column in columns}.issuperset(key)
    table = Table(listed.schema, listed.name, listed.is_view, columns, tuple(key) * is_key_readable, listed.estimate)
    return table, targets


def _name_of(type: sql.types.TypeEngine[object], inspector: sql.Inspector) -> str:
    return "" if isinstance(type, sql.types.NullType) else type.compile(inspector.dialect).lower()


def _form_of(type: sql.types.TypeEngine[object]) -> Form:
    """A tsvector has the words of other columns, which may not be picked."""
    if isinstance(type, sql.LargeBinary | postgresql.TSVECTOR):
        return "binary"
    return "structured" if isinstance(type, sql.JSON | sql.ARRAY | sql.Boolean) else "plain"


def _label(schema: str | None, name: str) -> str:
    return f"{written(schema)}.{written(name)}" if schema else written(name)
