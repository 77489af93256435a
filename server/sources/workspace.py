"""The right to change one source, and a folder for the work."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings

from server.common.errors import Refusal
from server.common.locks import lock


@contextmanager
def workspace(source_name: str) -> Iterator[Path]:
    key = hashlib.sha256(source_name.encode()).hexdigest()[:16]
    folder: Path = settings.DATA_FOLDER / "work" / key
    with ExitStack() as stack:
        try:
            stack.enter_context(lock(f"source-{key}", wait=False))
        except BlockingIOError:
            raise Refusal(f'Another command is working on "{source_name}". Try again when it has finished.') from None
        shutil.rmtree(folder, ignore_errors=True)  # left by a command that was killed
        folder.mkdir(parents=True)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def kept_files(source: int) -> list[Path]:
    """The copy of the file that a source was loaded from. Its map can be drawn again from that."""
    return sorted(kept_folder().glob(f"{source}.*"))


def kept_folder() -> Path:
    folder: Path = settings.DATA_FOLDER / "extracts"
    folder.mkdir(exist_ok=True)
    return folder
