"""Streams a table's rows. No column is asked for that its plan does not need."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import sqlalchemy as sql
from django.conf import settings

from server.common.batches import batches
from server.sources.database.plans import Plan
from server.sources.database.secrets import is_secret_value

STREAMED_ROWS = 1_000
KEYS_IN_A_QUERY = 100
LONGEST_SHOWN_KEY = 200

Key = tuple[Any, ...]


class Stamp(NamedTuple):
    own_id: str  # empty if its key has a NULL, as SQLite allows
    key: Key
    modified: str


class Fetched(NamedTuple):
    own_id: str
    has_key: bool
    modified: str
    digest: str  # of the values
    values: dict[str, Any]  # of the picked columns


class Rows:
    def __init__(self, connection: sql.Connection, plan: Plan) -> None:
        self._connection, self._plan, self._clause = connection, plan, plan.table.clause()
        self._names = tuple(dict.fromkeys((*plan.picked.columns, *(plan.link.columns.values() if plan.link else ()))))
        self._key = list(map(self._selected, plan.key))
        self._modified = self._selected(plan.modified) if plan.modified else sql.null()
        self._prefix, self._shows_key = f"{plan.table.label}/", set(plan.key) <= set(plan.picked.columns)
        self._pepper = hashlib.sha256(settings.SECRET_KEY.encode()).digest()

    def newest(self) -> str:
        column = self._clause.c[self._plan.modified]
        query = sql.select(self._modified).where(column.is_not(None)).order_by(column.desc()).limit(1)
        return as_text(self._connection.scalar(query))

    def stamps(self) -> Iterator[Stamp]:
        for modified, *key in self._streamed(sql.select(self._modified, *self._key)):
            yield Stamp(self._id_of(key), tuple(key), as_text(modified))

    def every(self) -> Iterator[Fetched]:
        return self._fetched(self._query())

    def first(self, count: int) -> list[Fetched]:
        return list(
            self._fetched(self._query().order_by(*(self._clause.c[name] for name in self._plan.key)).limit(count))
        )

    def with_keys(self, keys: Sequence[Key]) -> Iterator[Fetched]:
        columns = [self._clause.c[name] for name in self._plan.key]

        def having(key: Key) -> sql.ColumnElement[bool]:
            # Without a type, so that PostgreSQL reads the text as whatever the column is.
            values = (sql.type_coerce(value, sql.types.NullType()) for value in key)
            return sql.and_(*(column == value for column, value in zip(columns, values, strict=True)))

        for some in batches(keys, KEYS_IN_A_QUERY):
            yield from self._fetched(self._query().where(sql.or_(*map(having, some))))

    def _query(self) -> sql.Select[Any]:
        selected = (self._modified, *self._key, *map(self._selected, self._names))
        return sql.select(*(each.label(f"_{n}") for n, each in enumerate(selected))).select_from(self._clause)

    def _selected(self, name: str) -> sql.ColumnElement[Any]:
        """PostgreSQL can write any of its types as text, while Python has no date for "infinity"."""
        column = next(each for each in self._plan.table.columns if each.name == name)
        is_cast = self._connection.dialect.name == "postgresql" and column.form == "plain"
        return sql.cast(self._clause.c[name], sql.Text) if is_cast else self._clause.c[name]

    def _streamed(self, query: sql.Select[Any]) -> Iterator[Sequence[Any]]:
        with self._connection.execute(query, execution_options={"yield_per": STREAMED_ROWS}) as result:
            yield from result

    def _fetched(self, query: sql.Select[Any]) -> Iterator[Fetched]:
        end_of_key = 1 + len(self._key)
        for row in self._streamed(query):
            own_id, values = self._id_of(row[1:end_of_key]), row[end_of_key:]
            digest = self._digest(repr(values))
            named = dict(zip(self._names, values, strict=True))
            yield Fetched(own_id or self._prefix + digest, bool(own_id), as_text(row[0]), digest, named)

    def _id_of(self, key: Sequence[Any]) -> str:
        """Anyone who finds the row sees this, so a key that is not picked is disguised."""
        if not key or None in key:
            return ""
        parts = list(map(as_text, key))
        text = "/".join(quote(part, safe="") for part in parts)
        is_shown = self._shows_key and len(text) <= LONGEST_SHOWN_KEY and not any(map(is_secret_value, parts))
        return self._prefix + (text if is_shown else self._digest(text))

    def _digest(self, text: str) -> str:
        return hashlib.blake2b(text.encode(), digest_size=10, key=self._pepper).hexdigest()


def as_text(value: Any) -> str:
    return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)
