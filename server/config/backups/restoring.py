"""Puts a backup in the place of what an installation holds."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import connection
from django.utils import timezone

from server.common.errors import Refusal
from server.common.progress import Progress
from server.config.backups import contents, in_postgres, sqlite_files
from server.config.backups.contents import CATALOGUE, data_folder
from server.config.backups.copying import scratch_folder, sync
from server.config.backups.unpacking import unpack
from server.config.data_folder import sole_use


class Replaced(NamedTuple):
    what: str  # the start of a sentence
    notes: list[str]  # for the operator


def restore(path: Path, progress: Progress, *, force: bool) -> Replaced:
    """Nothing is touched until all of the backup has been read and checked."""
    return (_into_cluster if settings.DATABASE_URL else _into_folder)(path, progress, force)


def _into_cluster(path: Path, progress: Progress, force: bool) -> Replaced:
    with in_postgres.sole_use(force=force), scratch_folder() as scratch:
        manifest = unpack(path, scratch, progress)
        sqlite_files.migrate(scratch / CATALOGUE)
        notes = in_postgres.replace(scratch / CATALOGUE, scratch, progress)
        if not (data_folder() / contents.LAN).exists():
            _move((contents.LAN,), scratch, data_folder())
    return Replaced(f"Restored the backup of {manifest.created}", notes)


def _into_folder(path: Path, progress: Progress, force: bool) -> Replaced:
    connection.close()
    with sole_use(data_folder()), scratch_folder() as scratch:
        has_data = folder_has_data()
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
        _move((*contents.CATALOGUE_FILES, *contents.KEPT), data_folder(), set_aside or discarded)
        _move((*contents.KEPT, CATALOGUE), unpacked, data_folder())
    notes = [f"What it replaced is in {set_aside}. Delete that once you are sure."] if set_aside else []
    return Replaced(f"Restored the backup of {manifest.created}", notes)


def folder_has_data() -> bool:
    """A catalogue that cannot be read may hold anything."""
    path = data_folder() / CATALOGUE
    if not path.exists() or not path.stat().st_size:
        return False
    try:
        with closing(sqlite3.connect(path)) as database:
            return bool(database.execute(contents.ANY_DATA).fetchone())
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
