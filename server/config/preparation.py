"""Brings the data folder up to date. Every command does this first."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from server.common.errors import Refusal
from server.common.locks import lock
from server.common.progress import SILENT, Progress
from server.index import indexer


def prepare(progress: Progress = SILENT) -> None:
    with lock("preparation"):
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode=WAL")  # lasts, and cannot wait for another process that sets it
        executor = MigrationExecutor(connection)
        if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
            raise Refusal("The data folder was written by a later release of Hereabouts. Upgrade to open it.")
        latest = executor.loader.graph.leaf_nodes()
        if executor.migration_plan(latest):
            executor.migrate(latest)
    indexer.rebuild(progress, only_if_broken=True)
