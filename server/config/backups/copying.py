"""Moves bytes so that progress shows and a power cut loses nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from server.common.locks import folder_lock
from server.common.progress import Progress
from server.config.backups.contents import data_folder

MEGABYTE = 1_000_000


def copy(source: IO[bytes], target: IO[bytes], progress: Progress) -> None:
    while piece := source.read(MEGABYTE):
        target.write(piece)
        progress.advance(len(piece) // MEGABYTE)


def sync(path: Path) -> None:
    """A file's contents, or a folder's names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = data_folder() / "work/backup"
    with folder_lock("backup"):
        shutil.rmtree(folder, ignore_errors=True)  # left by a command that was killed
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
