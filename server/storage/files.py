"""A file is named by its path within a data folder, and is replaced whole, never written in place."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from django.conf import settings

from server.storage.in_database import DatabaseFiles
from server.storage.in_folder import FolderFiles


class Files(Protocol):
    def path_of(self, name: str) -> Path | None:
        """Where this machine can read it as it now is. None if there is no such file."""

    def version_of(self, name: str) -> int | None:
        """The same in every process, and another whenever the file is replaced."""

    def names(self, start: str) -> list[str]:
        """Those that start so, in order. `start` includes the folder."""

    def keep(self, name: str, draft: Path) -> None:
        """Takes the draft away, which must be within the data folder."""

    def remove(self, name: str) -> None:
        """If it is there."""

    def read_or_generate(self, name: str, generate: Callable[[], bytes]) -> bytes:
        """Of two processes that find a key missing at the same moment, one wins."""


def files() -> Files:
    return DatabaseFiles(settings.DATA_FOLDER) if settings.DATABASE_URL else FolderFiles(settings.DATA_FOLDER)
