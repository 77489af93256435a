"""A catalogue as an SQLite file, whatever this installation's own store is."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.utils import ConnectionHandler

from server.common.progress import Progress

PAGES_AT_ONCE = 4_096

Migration = tuple[str, str]


def read_only(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True))


def applied_to(path: Path) -> set[Migration]:
    with read_only(path) as catalogue:
        return set(catalogue.execute("SELECT app, name FROM django_migrations"))


def known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).disk_migrations)


def snapshot(catalogue: sqlite3.Connection, target: Path, progress: Progress) -> None:
    (pages,) = catalogue.execute("PRAGMA page_count").fetchone()
    progress.start("Copying the catalogue", pages)
    with closing(sqlite3.connect(target)) as copy:
        catalogue.backup(copy, pages=PAGES_AT_ONCE, progress=lambda *_: progress.advance(PAGES_AT_ONCE))


def migrate(path: Path, applied: Iterable[Migration] | None = None) -> None:
    """Until the file has had these migrations, or all of them."""
    with _as_the_store(path):
        executor = MigrationExecutor(connection)
        # Only each app's last, as naming one that has been passed would undo those after it.
        last = {app: (app, name) for app, name in sorted(known_migrations() if applied is None else applied)}
        executor.migrate(list(last.values()))


@contextmanager
def _as_the_store(path: Path) -> Iterator[None]:
    """For this thread, so that no query of a migration can reach the real store."""
    own = connections[DEFAULT_DB_ALIAS]
    options = {"init_command": "PRAGMA synchronous=OFF"}  # a scratch file
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    connections[DEFAULT_DB_ALIAS] = ConnectionHandler({DEFAULT_DB_ALIAS: settings})[DEFAULT_DB_ALIAS]
    try:
        yield
    finally:
        connection.close()
        connections[DEFAULT_DB_ALIAS] = own
