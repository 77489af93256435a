"""Writes a backup, while the server goes on."""

import os
import sqlite3
import time
from contextlib import ExitStack, closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from django.conf import settings

from server.common.errors import Refusal
from server.common.outages import DAMAGED_CATALOGUE, is_damage
from server.common.progress import Progress
from server.common.times import iso
from server.config.backups import contents, in_postgres, sqlite_files
from server.config.backups.contents import CATALOGUE, KEPT, LAN, MANIFEST, data_folder, files_in
from server.config.backups.copying import MEGABYTE, copy, scratch_folder, sync

FASTEST_COMPRESSION = 1


def save(path: Path, progress: Progress) -> None:
    """The file appears only once it is whole, so an earlier backup of that name outlives a failure."""
    _check_target(path)
    unfinished = path.with_name(f".{path.name}.unfinished")
    with scratch_folder() as scratch, ExitStack() as stack:
        stack.callback(unfinished.unlink, missing_ok=True)
        if settings.DATABASE_URL:
            in_postgres.export(scratch, progress)
            files = _opened(files_in(scratch, KEPT) | files_in(data_folder(), [LAN]), stack)
        else:
            with closing(sqlite3.connect(data_folder() / CATALOGUE, isolation_level=None)) as catalogue:
                # Inside one read transaction, the copy is of one moment and others' writes do not restart it.
                catalogue.execute("BEGIN")
                catalogue.execute("SELECT 1 FROM sqlite_master").fetchall()
                files = _opened(files_in(data_folder(), KEPT), stack)
                sqlite_files.snapshot(catalogue, scratch / CATALOGUE, progress)
            _check_is_whole(scratch / CATALOGUE, progress)
        files[CATALOGUE] = stack.enter_context((scratch / CATALOGUE).open("rb"))
        _write(unfinished, files, progress)
        sync(unfinished)
        unfinished.replace(path)
        sync(path.parent)


def _check_target(path: Path) -> None:
    if path.is_dir():
        raise Refusal(f"{path} is a folder. Name a file, such as {path / 'hereabouts.zip'}.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    ours = (*contents.KEPT_FOLDERS, *contents.DERIVED_FOLDERS, "work")
    if any(path.resolve().is_relative_to(data_folder() / name) for name in ours):
        raise Refusal(f"{path.parent} is one of Hereabouts' own folders. Put the backup elsewhere.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _is_a_backup(path))):
        raise Refusal(f"{path} exists and is not a backup, so it was left alone. Name another file.")


def _check_is_whole(catalogue: Path, progress: Progress) -> None:
    """Pages are copied unread. A backup that cannot be restored must not replace one that can."""
    progress.start("Checking the copy")
    try:
        with closing(sqlite3.connect(catalogue)) as copy:
            if copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                return
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    raise Refusal(f"No backup was written. {DAMAGED_CATALOGUE}")


def _is_a_backup(path: Path) -> bool:
    with suppress(BadZipFile), ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def _opened(paths: dict[str, Path], stack: ExitStack) -> dict[str, IO[bytes]]:
    """A file that is open stays as it was, even if a load replaces it meanwhile."""
    files: dict[str, IO[bytes]] = {}
    for name, path in paths.items():
        with suppress(FileNotFoundError):
            files[name] = stack.enter_context(path.open("rb"))
    return files


def _write(path: Path, files: dict[str, IO[bytes]], progress: Progress) -> None:
    manifest = contents.Manifest(contents.FORMAT, version("hereabouts"), iso(int(time.time())), list(files))
    progress.start("Writing (MB)", sum(os.fstat(file.fileno()).st_size // MEGABYTE for file in files.values()))
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=FASTEST_COMPRESSION) as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
        for name, file in files.items():
            with archive.open(name, "w", force_zip64=True) as packed:
                copy(file, packed, progress)
