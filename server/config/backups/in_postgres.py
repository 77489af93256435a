"""Turns what PostgreSQL holds into an embedded installation's files, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from server.common.errors import Refusal, UnusableDatabase
from server.common.locks import lock
from server.common.progress import Progress
from server.common.sql import rows
from server.config.backups import contents, sqlite_files, tables
from server.config.backups.contents import CATALOGUE, files_in
from server.index.models import Ledger
from server.storage.in_database import pieces_of, store
from server.storage.models import StoredFile

_SHARED = (*(name for name in contents.KEPT if name != contents.LAN), contents.TILES)
_OTHER_PROCESSES = (
    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
    " AND backend_type = 'client backend' AND application_name = current_setting('application_name')"
)


def export(folder: Path, progress: Progress) -> None:
    """The catalogue and the kept files as of one moment, and of whichever release the database is."""
    sqlite_files.migrate(folder / CATALOGUE, _applied())
    with transaction.atomic(), connection.wrap_database_errors:
        rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        tables.to_sqlite(folder / CATALOGUE, progress)
        # A first start that was interrupted has left only some of the tables.
        stored = StoredFile.objects.all() if StoredFile._meta.db_table in _tables() else []
        for file in progress.track(
            (each for each in stored if contents.belongs_in_a_backup(each.name)), "Fetching files"
        ):
            (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / file.name).open("wb") as copy:
                copy.writelines(pieces_of(file))


@contextmanager
def sole_use(*, force: bool) -> Iterator[None]:
    """For `replace`. A process that starts meanwhile waits, as it prepares first."""
    try:
        _refuse_others()  # before the lock too, which one of them may hold for long
        with lock("preparation"):
            _refuse_others()
            if _has_data() and not force:
                raise Refusal("The database already holds data, so nothing was changed. --force replaces it.")
            yield
    except DatabaseError as error:
        raise UnusableDatabase(error, "could not be filled") from error


def replace(catalogue: Path, folder: Path, progress: Progress) -> list[str]:
    """With a catalogue of this release and the files in `folder`, in one transaction. Returns what to tell."""
    with transaction.atomic():
        installation = rows("SELECT installation FROM index_ledger") if "index_ledger" in _tables() else []
        notes = _set_aside() if _has_data() else _drop_empty_tables()
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())
        mended = tables.to_postgres(catalogue, progress)
        # The index is built anew in the place of this database's own, never of the one that the data came from.
        rows("DELETE FROM index_ledger")
        Ledger.objects.bulk_create(Ledger(pk=1, installation=name) for (name,) in installation)
        files = files_in(folder, _SHARED)
        for name, path in progress.track(files.items(), "Storing files", len(files)):
            with path.open("rb") as file:
                store(name, file)
    return notes + [
        f"PostgreSQL could not hold {count:,} of the values in {column}, which were changed to fit."
        for column, count in mended.items()
    ]


def _refuse_others() -> None:
    if rows(_OTHER_PROCESSES):
        raise Refusal("A server, a worker or another command is using the database. Stop it first.")


def _has_data() -> bool:
    """The tables of a later release may hold anything."""
    if _applied() - sqlite_files.known_migrations():
        return True
    return {"catalog_source", "accounts_user"} <= _tables() and bool(rows(contents.ANY_DATA))


def _set_aside() -> list[str]:
    """In a schema of its own, which takes no time and works for the tables of any release."""
    schema = f"replaced_{timezone.now():%Y%m%d_%H%M%S}"
    starts = ("django_", *{f"{app}_" for app, _ in _applied()})
    rows(f"CREATE SCHEMA {schema}")
    for table in _tables():
        if table.startswith(starts):
            rows(f'ALTER TABLE "{table}" SET SCHEMA {schema}')
    return [f"What it replaced is in the database's schema {schema}. Drop that once you are sure."]


def _drop_empty_tables() -> list[str]:
    if ours := _tables() & {"django_migrations", *connection.introspection.django_table_names()}:
        rows(f"DROP TABLE {', '.join(map(connection.ops.quote_name, ours))}")
    return []


def _applied() -> set[sqlite_files.Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def _tables() -> set[str]:
    return set(connection.introspection.table_names())
