"""What is in a data folder, and which of it a backup holds."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import msgspec
from django.conf import settings

CATALOGUE = "catalogue.sqlite"
CATALOGUE_FILES = (CATALOGUE, f"{CATALOGUE}-wal", f"{CATALOGUE}-shm")
SECRET_KEY = "secret-key"
# Named one by one, since the folder may also hold things that are not ours.
KEPT_FILES = (SECRET_KEY, "push-key.pem", "demo-offered")
LAN = "lan"  # a machine's own, even in a cluster
KEPT_FOLDERS = ("extracts", "uploads", LAN)
KEPT = (*KEPT_FILES, *KEPT_FOLDERS)  # all but the catalogue, which cannot be copied as a file while it is in use
TILES = "tiles"
DERIVED_FOLDERS = ("index", TILES)  # made again from the above
OWN_BACKUPS = "backups"
ANY_DATA = "SELECT 1 FROM catalog_source UNION ALL SELECT 1 FROM accounts_user LIMIT 1"

MANIFEST = "hereabouts-backup.json"
FORMAT = 1


class Manifest(msgspec.Struct, frozen=True):
    format: int
    release: str
    created: str
    files: list[str]


def data_folder() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder


def files_in(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """The named files and all in the named folders, by their paths within `folder`."""
    paths = (path for name in names for path in (folder / name, *sorted((folder / name).rglob("*"))))
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}


def belongs_in_a_backup(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return name in (CATALOGUE, *KEPT_FILES) or (len(parts) > 1 and parts[0] in KEPT_FOLDERS and ".." not in parts)
