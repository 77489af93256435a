"""What is in a data folder, and which of it a backup holds."""

from pathlib import Path, PurePosixPath

import msgspec
from django.conf import settings

CATALOGUE = "catalogue.sqlite"
CATALOGUE_FILES = (CATALOGUE, f"{CATALOGUE}-wal", f"{CATALOGUE}-shm")
SECRET_KEY = "secret-key"
# Named one by one, since the folder may also hold things that are not ours.
KEPT_FILES = (SECRET_KEY, "push-key.pem", "demo-offered")
KEPT_FOLDERS = ("extracts", "uploads", "lan")
DERIVED_FOLDERS = ("index", "tiles")  # made again from the above
OWN_BACKUPS = "backups"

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


def kept_paths() -> list[Path]:
    """All but the catalogue, which cannot be copied as a file while it is in use."""
    folder = data_folder()
    paths = [folder / name for name in KEPT_FILES]
    paths += [path for name in KEPT_FOLDERS for path in sorted((folder / name).rglob("*"))]
    return [path for path in paths if path.is_file()]


def belongs_in_a_backup(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return name in (CATALOGUE, *KEPT_FILES) or (len(parts) > 1 and parts[0] in KEPT_FOLDERS and ".." not in parts)
