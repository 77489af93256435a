"""Reads a backup into a folder, and refuses one that could not be used."""

import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec

from server.common.errors import Refusal
from server.common.progress import Progress
from server.config.backups import contents
from server.config.backups.contents import CATALOGUE, MANIFEST, Manifest
from server.config.backups.copying import MEGABYTE, copy, sync
from server.config.backups.sqlite_files import applied_to, known_migrations

_LATER_RELEASE = "it was made by a later release of Hereabouts, so upgrade first"
_FOREIGN = "it is not a backup of Hereabouts"
_DAMAGED = "it is cut short or damaged"


class Unusable(Refusal):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path.name} was not restored, and nothing changed: {reason}.")


def unpack(path: Path, folder: Path, progress: Progress) -> Manifest:
    if path.is_dir():
        raise Refusal(f"{path} is a folder, not a file that `hereabouts backup` wrote.")
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    try:
        with ZipFile(path) as archive:
            manifest = _manifest_of(archive, path)
            size = sum(archive.getinfo(name).file_size for name in manifest.files)
            if size > shutil.disk_usage(folder).free:
                raise Unusable(path, f"the disk lacks room for its {size // MEGABYTE:,} MB")
            progress.start("Unpacking (MB)", size // MEGABYTE)
            for name in manifest.files:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(name) as packed, (folder / name).open("wb") as file:
                    copy(packed, file, progress)  # which checks its checksum
                sync(folder / name)
        progress.start("Checking the catalogue")
        _check_catalogue(folder / CATALOGUE, path)
    except (BadZipFile, EOFError, KeyError, ValueError, RuntimeError, zlib.error, sqlite3.DatabaseError) as error:
        raise Unusable(path, _DAMAGED if _starts_as_a_backup(path) else _FOREIGN) from error
    return manifest


def _manifest_of(archive: ZipFile, path: Path) -> Manifest:
    manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
    if manifest.format > contents.FORMAT:
        raise Unusable(path, _LATER_RELEASE)
    is_complete = CATALOGUE in manifest.files and contents.SECRET_KEY in manifest.files
    if not is_complete or not all(map(contents.belongs_in_a_backup, manifest.files)):
        raise Unusable(path, _FOREIGN)
    return manifest


def _check_catalogue(catalogue: Path, path: Path) -> None:
    with closing(sqlite3.connect(catalogue)) as database:
        if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise Unusable(path, "its catalogue is damaged")
    if applied_to(catalogue) - known_migrations():
        raise Unusable(path, _LATER_RELEASE)


def _starts_as_a_backup(path: Path) -> bool:
    """The manifest's name is in the first header, which even a cut file has."""
    with path.open("rb") as file:
        return MANIFEST.encode() in file.read(100)
