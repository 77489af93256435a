"""Makes the data folder, private to the user who runs Hereabouts."""

import os
import secrets
from pathlib import Path

from server.common.errors import Refusal
from server.common.private_files import read_or_generate


def open_data_folder(folder: Path) -> str:
    """Returns the folder's secret key."""
    os.umask(0o077)
    secret = folder / "secret-key"
    try:
        if not secret.exists():
            folder.mkdir(parents=True, exist_ok=True)
            if not any(folder.iterdir()):  # a folder with other things in it is not ours to close
                folder.chmod(0o700)
        (folder / "locks").mkdir(exist_ok=True)
        return read_or_generate(secret, lambda: secrets.token_urlsafe(50).encode()).decode().strip()
    except OSError as error:
        raise Refusal(f"The data folder {folder} cannot be used: {error.strerror}. HEREABOUTS_DATA sets it.") from error
