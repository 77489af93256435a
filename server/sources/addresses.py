"""Where a source comes from: a web address, a Geofabrik region, a database, an upload or a file on this machine."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from django.conf import settings

from server.common.errors import Refusal
from server.outbound.policy import checked_url
from server.sources.database import urls

GEOFABRIK, UPLOAD = "geofabrik:", "upload:"
_SCHEME = re.compile(r"[a-z][a-z0-9+]*://", re.IGNORECASE)
_HAS_A_USER = re.compile(r"\w+://[^/?#]*@")
_PASSWORD_OF_A_USER = re.compile(r"(:/+[^:/\[]*:)(?:.+(?=@)|(?!\d+(?:[/,?]|$)).+)")
_PASSWORD_AS_A_PARAMETER = re.compile(r"((?:password|pwd)\s*=).+", re.IGNORECASE)
# Portals end every address with the same few words, which would make poor names.
_GENERIC = re.compile(r"(download|exports?|rows|query|data|index|csv|geojson|json|kml|shp|\d+)(\.\w+)?", re.IGNORECASE)


def is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def is_path(address: str) -> bool:
    return bool(address) and not (_SCHEME.match(address) or address.startswith((GEOFABRIK, UPLOAD)))


def is_remote(address: str) -> bool:
    return is_web(address) or address.startswith(GEOFABRIK)


def checked_address(text: str) -> str:
    """In the form in which it is stored, which for a database is without its password."""
    if urls.is_sqlite(text := text.strip()):
        return urls.sqlite_url(_checked_file(urls.sqlite_path(text)))
    if urls.is_database(text):
        return urls.parted(text).address
    if is_web(text):
        text = text.replace(" ", "%20")
        checked_url(text, trusted=text)
    elif text.lower().startswith(GEOFABRIK):
        text = GEOFABRIK + text[len(GEOFABRIK) :].strip(" /").lower()
    elif is_path(text) or not text:
        return str(_checked_file(Path(text).expanduser()))
    return text


def _checked_file(path: Path) -> Path:
    if not path.is_file():
        if path.is_dir():
            raise Refusal(f"{path} is a folder, not a file.")
        prefixes = f" A web address starts with https:// or http://, and a region is {GEOFABRIK}NAME."
        raise Refusal(f"There is no file {shown(str(path))}.{'' if path.is_absolute() else prefixes}")
    # Told without opening it: closing a SQLite file drops every lock that the process has on it.
    ours = [settings.EMBEDDED_DATABASE["NAME"], *(settings.DATA_FOLDER / "index").glob("*")]
    if any(each.exists() and path.samefile(each) for each in ours):
        raise Refusal(f"{path} is Hereabouts' own database, with its users and their positions. It is never read.")
    return path.absolute()


def file_name(address: str) -> str:
    """What to call it in a message, and what a source is named after."""
    if urls.is_sqlite(address):
        return urls.sqlite_path(address).name
    if urls.is_database(address):
        host, _, database = address.removeprefix(urls.POSTGRESQL).partition("?")[0].rpartition("@")[2].partition("/")
        return unquote(database or host.partition(",")[0]) or "postgresql"
    if _SCHEME.match(address):
        url = urlsplit(address)
        parts = [part for part in unquote(url.path).split("/") if part]
        telling = [part for part in parts if not _GENERIC.fullmatch(part)]
        return (telling or parts or [url.hostname or ""])[-1]
    return PurePosixPath(address.removeprefix(GEOFABRIK).removeprefix(UPLOAD)).name


def shown(address: str) -> str:
    """Without any password in it, even if it is too mistyped to be taken apart."""
    if is_web(address) and not _HAS_A_USER.match(address):
        return _PASSWORD_AS_A_PARAMETER.sub(r"\1***", address)
    return _PASSWORD_OF_A_USER.sub(r"\1***", _PASSWORD_AS_A_PARAMETER.sub(r"\1***", address))


def site_name(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def home_page(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}/"


def is_same_host(url: str, given: str) -> bool:
    """And no less encrypted than the address that the operator gave."""
    ours, theirs = urlsplit(given), urlsplit(url)
    hosts = {each.netloc.lower().removeprefix("www.") for each in (ours, theirs)}
    return len(hosts) == 1 and theirs.scheme in ("https", ours.scheme)
