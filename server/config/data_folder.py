"""Makes the data folder, private to the user who runs Hereabouts."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from server.common.errors import Refusal


def open_data_folder(folder: Path) -> None:
    os.umask(0o077)
    try:
        if not (folder / "locks").exists():
            folder.mkdir(parents=True, exist_ok=True)
            if not any(folder.iterdir()):  # a folder with other things in it is not ours to close
                folder.chmod(0o700)
        (folder / "locks").mkdir(exist_ok=True)
        fcntl.flock(_mark_of_use(folder), fcntl.LOCK_SH)  # waits for a restore that is under way
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise Refusal(f"The data folder {folder} cannot be used: {reason}. HEREABOUTS_DATA sets it.") from error


@cache
def secret_key() -> str:
    from server.storage.files import files  # needs the settings, which name this function

    return files().read_or_generate("secret-key", lambda: secrets.token_urlsafe(50).encode()).decode().strip()


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """For replacing the files that every other process would have open."""
    try:
        try:
            fcntl.flock(_mark_of_use(folder), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(f"The server or another command is using {folder}. Stop it first.") from None
        yield
    finally:
        fcntl.flock(_mark_of_use(folder), fcntl.LOCK_SH)


@cache
def _mark_of_use(folder: Path) -> int:
    """A file that stays open, and so locked, for as long as the process lives."""
    return os.open(folder / "locks/in-use", os.O_CREAT | os.O_RDWR, 0o600)
