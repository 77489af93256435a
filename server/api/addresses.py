"""Where other devices reach this server."""

from pathlib import Path

from django.conf import settings


def lan_folder() -> Path:
    folder: Path = settings.DATA_FOLDER / "lan"
    return folder


def address_in_links() -> str | None:
    """Of the running server, or of the last one. A command in another terminal may lack its HEREABOUTS_URL."""
    return settings.PUBLIC_URL or next(reversed(_noted()), None)


def note_served(address: str) -> None:
    (settings.DATA_FOLDER / "address").write_text(f"{address}\n{settings.PUBLIC_URL}")


def _noted() -> list[str]:
    path: Path = settings.DATA_FOLDER / "address"
    return path.read_text().split() if path.exists() else []


def lan_address() -> str | None:
    address = next(iter(_noted()), "")
    return address if address.startswith("https:") else None


def address_for_others() -> str | None:
    return settings.PUBLIC_URL or lan_address()
