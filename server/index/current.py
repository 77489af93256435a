"""Which index file is in use. A rebuild writes a new file and then moves a link, so search never stops."""

import os
import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from django.conf import settings

from server.common.errors import Refusal
from server.index.interface import Index
from server.index.sqlite import SqliteIndex
from server.index.terms import kind_term

# Raise this with any change to tokens, terms, keys or likeness. Another format is rebuilt at the next start.
FORMAT = 5

_local = threading.local()


class IndexUnavailable(Refusal):
    def __init__(self) -> None:
        super().__init__("The search index is missing or damaged. `hereabouts reindex` rebuilds it.")


def current_index() -> Index:
    """This thread's connection to the current index."""
    opened: SqliteIndex | None = getattr(_local, "index", None)
    try:
        name = os.readlink(_link())  # noqa: PTH115, as a Path for every search would cost more than the call
        if opened is None or opened.path.name != name:
            _local.index = opened = SqliteIndex(_link().with_name(name))
    except (OSError, sqlite3.Error) as error:
        raise IndexUnavailable from error
    return opened


def is_usable() -> bool:
    try:
        with closing(SqliteIndex(_link().resolve())) as index:
            index.has_any([(frozenset({kind_term("place")}),)])
    except sqlite3.Error:
        return False
    return True


@contextmanager
def replacement() -> Iterator[Index]:
    """An empty index, which becomes the current one if the block ends well."""
    link = _link()
    link.parent.mkdir(exist_ok=True)
    path = link.with_name(f"{uuid.uuid4().hex}.sqlite")
    with closing(SqliteIndex(path, create=True)) as index:
        yield index
    new_link = path.with_suffix(".link")
    new_link.symlink_to(path.name)
    new_link.replace(link)
    for leftover in link.parent.iterdir():
        if leftover != link and not leftover.name.startswith(path.name):
            leftover.unlink(missing_ok=True)


def _link() -> Path:
    return _link_in(settings.DATA_FOLDER, FORMAT)


@cache
def _link_in(folder: Path, format: int) -> Path:
    return folder / f"index/current-{format}"
