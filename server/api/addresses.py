"""Where other devices reach this server."""

from pathlib import Path

from django.conf import settings


def lan_folder() -> Path:
    folder: Path = settings.DATA_FOLDER / "lan"
    return folder


def last_served() -> str | None:
    """The address of the running server, or of the last one. With `--lan` it is the HTTPS one."""
    path: Path = settings.DATA_FOLDER / "address"
    return path.read_text() if path.exists() else None


def note_served(address: str) -> None:
    (settings.DATA_FOLDER / "address").write_text(address)


def lan_address() -> str | None:
    address = last_served()
    return address if address and address.startswith("https:") else None


def address_for_others() -> str | None:
    return settings.PUBLIC_URL or lan_address()
