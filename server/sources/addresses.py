"""Where a source comes from: a web address, a Geofabrik region, an upload or a file on this machine."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit, urlunsplit

from server.common.errors import Refusal
from server.outbound.policy import checked_url

GEOFABRIK, UPLOAD = "geofabrik:", "upload:"
_SCHEME = re.compile(r"[a-z][a-z0-9+]*://", re.IGNORECASE)
# Portals end every address with the same few words, which would make poor names.
_GENERIC = re.compile(r"(download|exports?|rows|query|data|index|csv|geojson|json|kml|shp|\d+)(\.\w+)?", re.IGNORECASE)


def is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def is_path(address: str) -> bool:
    return bool(address) and not (_SCHEME.match(address) or address.startswith((GEOFABRIK, UPLOAD)))


def is_remote(address: str) -> bool:
    return is_web(address) or address.startswith(GEOFABRIK)


def checked_address(text: str) -> str:
    """In the form in which it is stored."""
    if is_web(text := text.strip()):
        text = text.replace(" ", "%20")
        checked_url(text, trusted=text)
    elif text.lower().startswith(GEOFABRIK):
        text = GEOFABRIK + text[len(GEOFABRIK) :].strip(" /").lower()
    elif is_path(text) or not text:
        path = Path(text).expanduser()
        if not path.is_file():
            raise Refusal(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
        return str(path.absolute())
    return text


def file_name(address: str) -> str:
    """What to call it in a message, and what a source is named after."""
    if _SCHEME.match(address):
        url = urlsplit(address)
        parts = [part for part in unquote(url.path).split("/") if part]
        telling = [part for part in parts if not _GENERIC.fullmatch(part)]
        return (telling or parts or [url.hostname or ""])[-1]
    return PurePosixPath(address.removeprefix(GEOFABRIK).removeprefix(UPLOAD)).name


def shown(address: str) -> str:
    """Without any password in it."""
    if _SCHEME.match(address) and (url := urlsplit(address)).password:
        return urlunsplit(url._replace(netloc=f"{url.username}:***@{url.netloc.rpartition('@')[2]}"))
    return address


def site_name(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def home_page(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}/"
