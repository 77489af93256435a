"""The right to change one source, and a folder for the work."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings

from server.common.errors import Refusal
from server.common.locks import lock
from server.common.progress import Progress
from server.storage.files import files

DOWNLOADS_KEPT_SECONDS = 7 * 86_400
_KEY_LENGTH = 16


@contextmanager
def workspace(source_name: str, *, waiting: Progress | None = None) -> Iterator[Path]:
    """With `waiting`, waits for whoever is working on the source, and says so there."""
    key = _key(source_name)
    folder: Path = settings.DATA_FOLDER / "work" / key
    with ExitStack() as stack:
        try:
            stack.enter_context(lock(f"source-{key}", wait=False))
        except BlockingIOError:
            if waiting is None:
                raise Refusal(
                    f'Another command is working on "{source_name}". Try again when it has finished.'
                ) from None
            waiting.start("Waiting for another run")
            stack.enter_context(lock(f"source-{key}"))
        shutil.rmtree(folder, ignore_errors=True)  # left by a command that was killed
        folder.mkdir(parents=True)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def kept_name(source: int, ending: str) -> str:
    """Of what a source keeps from its last run, such as the extract from which its map can be drawn again."""
    return f"extracts/{source}{ending}"


def kept_names(source: int) -> list[str]:
    return files().names(kept_name(source, "."))


def upload_name(source: int) -> str:
    return f"uploads/{source}"


def download_path(source_name: str) -> Path:
    """Outside the workspace, so that a download outlives a command that is killed."""
    return _folder("downloads") / _key(source_name)


def forget_what_was_abandoned() -> None:
    """By commands that were killed."""
    for folder in _folder("work").glob("?" * _KEY_LENGTH):
        with suppress(BlockingIOError), lock(f"source-{folder.name}", wait=False):
            shutil.rmtree(folder, ignore_errors=True)
    for path in _folder("downloads").iterdir():
        if path.stat().st_mtime < time.time() - DOWNLOADS_KEPT_SECONDS:
            path.unlink()


def _key(source_name: str) -> str:
    return hashlib.sha256(source_name.encode()).hexdigest()[:_KEY_LENGTH]


def _folder(name: str) -> Path:
    folder: Path = settings.DATA_FOLDER / name
    folder.mkdir(exist_ok=True)
    return folder
