"""Brings the data folder up to date. Every command does this first."""

import logging
import sqlite3

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from server.common import broker
from server.common.errors import Refusal
from server.common.locks import lock
from server.common.progress import SILENT, Progress
from server.common.sql import rows
from server.config.backups.contents import OWN_BACKUPS, data_folder
from server.config.backups.restoring import folder_has_data
from server.config.backups.saving import save
from server.config.data_folder import secret_key
from server.index import current, indexer

UPGRADE_BACKUP = "before-upgrade-"
UPGRADE_BACKUPS_KEPT = 3

logger = logging.getLogger(__name__)


def prepare(progress: Progress = SILENT, *, may_move_index: bool = False) -> None:
    if settings.REDIS_URL:
        broker.client()  # which refuses a wrong setting now, rather than in a request
    migrate(progress)
    secret_key()
    if (is_elsewhere := current.is_elsewhere()) and not may_move_index:
        raise Refusal(
            "The index of this database is in OpenSearch or on another machine. Set HEREABOUTS_OPENSEARCH_URL as for"
            " the servers. Or `hereabouts reindex` builds it in this data folder, which ends search everywhere else."
        )
    indexer.rebuild(progress, only_if_broken=not is_elsewhere)


def migrate(progress: Progress = SILENT) -> None:
    with lock("preparation"):
        if not settings.DATABASE_URL:
            rows("PRAGMA journal_mode=WAL")  # lasts, and cannot wait for another process that sets it
        executor = MigrationExecutor(connection)
        if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
            raise Refusal("The data was written by a later release of Hereabouts. Upgrade to open it.")
        latest = executor.loader.graph.leaf_nodes()
        if executor.migration_plan(latest):
            if executor.loader.applied_migrations:
                _back_up_before_upgrading(progress)
                progress.start("Upgrading")
            elif settings.DATABASE_URL and folder_has_data():
                raise Refusal(
                    f"The database is empty, and {data_folder()} holds an embedded installation."
                    " `hereabouts move` brings that along. To start afresh, set HEREABOUTS_DATA to another folder."
                )
            elif not settings.DATABASE_URL and any((data_folder() / "index").glob("current-*")):
                raise Refusal(
                    f"The catalogue in {data_folder()} is missing or empty. `hereabouts restore FILE --force` puts"
                    " back a backup. To start afresh, delete the folder or set HEREABOUTS_DATA to another."
                )
            executor.migrate(latest)
            _forget_older_upgrade_backups()  # only now, or a failing upgrade would push out the backup that counts


def _back_up_before_upgrading(progress: Progress) -> None:
    path = data_folder() / OWN_BACKUPS / f"{UPGRADE_BACKUP}{timezone.now():%Y%m%d-%H%M%S}.zip"
    try:
        path.parent.mkdir(exist_ok=True)
        if not settings.DATABASE_URL:
            secret_key()  # without which the backup could not be restored
        save(path, progress)
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", error)
        raise Refusal(
            f"The data was not upgraded, as no backup could be written to {path.parent}: {reason}."
        ) from error
    logger.info("Before upgrading, the data was backed up to %s", path)


def _forget_older_upgrade_backups() -> None:
    for path in sorted((data_folder() / OWN_BACKUPS).glob(f"{UPGRADE_BACKUP}*.zip"))[:-UPGRADE_BACKUPS_KEPT]:
        path.unlink()
