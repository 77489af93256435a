"""Copies an embedded installation into a cluster. Its own files are only read, and remain the way back."""

import sqlite3

from django.conf import settings

from server.common.errors import Refusal
from server.common.progress import Progress
from server.config.backups import in_postgres, sqlite_files
from server.config.backups.contents import CATALOGUE, data_folder
from server.config.backups.copying import scratch_folder
from server.config.backups.restoring import Replaced
from server.config.data_folder import sole_use


def move(progress: Progress, *, force: bool) -> Replaced:
    if not settings.DATABASE_URL:
        raise Refusal(
            "Say where to move to, with HEREABOUTS_DATABASE_URL, HEREABOUTS_REDIS_URL and HEREABOUTS_OPENSEARCH_URL."
        )
    catalogue = data_folder() / CATALOGUE
    try:
        with sole_use(data_folder()), in_postgres.sole_use(force=force), scratch_folder() as scratch:
            applied, known = sqlite_files.applied_to(catalogue), sqlite_files.known_migrations()
            if applied - known:
                raise Refusal("The data was written by a later release of Hereabouts. Upgrade to move it.")
            if applied != known:
                with sqlite_files.read_only(catalogue) as original:
                    sqlite_files.snapshot(original, catalogue := scratch / CATALOGUE, progress)
                progress.start("Upgrading the copy")
                sqlite_files.migrate(catalogue)
            notes = in_postgres.replace(catalogue, data_folder(), progress)
    except sqlite3.Error as error:
        raise Refusal(f"Nothing was moved, as {data_folder() / CATALOGUE} cannot be read: {error}.") from error
    way_back = "The folder's own data is as it was. Without the cluster's settings, a server would still use that."
    return Replaced(f"Moved {data_folder()} into the cluster", [*notes, way_back])
