"""Puts a backup in the place of what a data folder holds."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from server.common.errors import Refusal
from server.common.progress import Progress
from server.config.backups import contents
from server.config.backups.contents import CATALOGUE, data_folder
from server.config.backups.copying import scratch_folder, sync
from server.config.backups.unpacking import unpack
from server.config.data_folder import sole_use


class Restored(NamedTuple):
    created: str  # when the backup was made
    set_aside: Path | None  # where the data that it replaced is now


def restore(path: Path, progress: Progress, *, force: bool) -> Restored:
    """Nothing is touched until all of the backup has been read and checked."""
    connection.close()
    with sole_use(data_folder()), scratch_folder() as scratch:
        has_data = _has_data()
        if has_data and not force:
            raise Refusal(
                f"{data_folder()} already holds data, so nothing was restored."
                " --force replaces it, and HEREABOUTS_DATA names another folder."
            )
        unpacked, discarded = scratch / "unpacked", scratch / "discarded"
        unpacked.mkdir()
        discarded.mkdir()
        manifest = unpack(path, unpacked, progress)
        set_aside = _folder_for_replaced_data() if has_data else None
        for name in contents.DERIVED_FOLDERS:
            shutil.rmtree(data_folder() / name, ignore_errors=True)
        # The catalogue leaves first and arrives last, so it is never there with another one's files.
        kept = (*contents.KEPT_FILES, *contents.KEPT_FOLDERS)
        _move((*contents.CATALOGUE_FILES, *kept), data_folder(), set_aside or discarded)
        _move((*kept, CATALOGUE), unpacked, data_folder())
    return Restored(manifest.created, set_aside)


def _has_data() -> bool:
    """A catalogue that cannot be read may hold anything."""
    path = data_folder() / CATALOGUE
    if not path.exists() or not path.stat().st_size:
        return False
    try:
        with closing(sqlite3.connect(path)) as database:
            return bool(
                database.execute("SELECT 1 FROM catalog_source UNION ALL SELECT 1 FROM accounts_user").fetchone()
            )
    except sqlite3.DatabaseError:
        return True


def _folder_for_replaced_data() -> Path:
    parent = data_folder() / contents.OWN_BACKUPS
    parent.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"replaced-{timezone.now():%Y%m%d-%H%M%S}-", dir=parent))


def _move(names: tuple[str, ...], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).exists():
            (source / name).rename(target / name)
    sync(target)
