"""Makes the data folder, private to the user who runs Hereabouts."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from server.catalog.errors import Refusal


def open_data_folder(folder: Path) -> str:
    """Returns the folder's secret key."""
    os.umask(0o077)
    secret = folder / "secret-key"
    try:
        if not secret.exists():
            folder.mkdir(parents=True, exist_ok=True)
            if not any(folder.iterdir()):  # a folder with other things in it is not ours to close
                folder.chmod(0o700)
            _write_once(secret, secrets.token_urlsafe(50))
        (folder / "locks").mkdir(exist_ok=True)
        return secret.read_text().strip()
    except OSError as error:
        raise Refusal(f"The data folder {folder} cannot be used: {error.strerror}. HEREABOUTS_DATA sets it.") from error


def _write_once(path: Path, text: str) -> None:
    """Of two first starts at the same moment, one wins, and neither sees half a file."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)
