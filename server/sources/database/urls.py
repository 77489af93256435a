"""A database's address. Its password is taken out at once, so that nothing which shows an address can show that."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from server.common.errors import Refusal

SQLITE, POSTGRESQL = "sqlite://", "postgresql://"
_SCHEME = re.compile(r"(?:(sqlite)3?|postgres(?:ql)?|postgis)(?:\+\w+)?://", re.IGNORECASE)
_START_OF_QUERY = re.compile(r"\?(?=\w+=)")
_HOST = r"(?:[\w.%-]*|\[[\w:.%]+\])(?::\d{1,5})?"
_PLACE = re.compile(rf"({_HOST}(?:,{_HOST})*)(?:/([^?#:;=]*))?")
_SECRETS = ("password", "sslpassword")
_MALFORMED = (
    "Give the database as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with only libpq's parameters after a ?."
    " In a password, write ? as %3F, & as %26 and % as %25."
)


class Parted(NamedTuple):
    address: str
    secrets: dict[str, str]  # by libpq's names for them


def is_database(text: str) -> bool:
    return bool(_SCHEME.match(text))


def is_sqlite(text: str) -> bool:
    return bool((scheme := _SCHEME.match(text)) and scheme[1])


def sqlite_path(text: str) -> Path:
    """Some tools write an absolute path after three slashes. Others need four, and mean a relative one by three."""
    written = _START_OF_QUERY.split(_SCHEME.sub("", text, 1))[0]
    if written.startswith("//"):
        written = written[1:]
        spellings = [unquote(written), written]
    else:
        spellings = [unquote(written), written, unquote(written).removeprefix("/")]
    paths = [Path(spelling).expanduser() for spelling in spellings]
    return next(filter(Path.is_file, paths), paths[0])


def sqlite_url(path: Path) -> str:
    return f"{SQLITE}/{quote(str(path))}"


def is_postgresql(text: str) -> bool:
    return is_database(text) and not is_sqlite(text)


def parted(text: str) -> Parted:
    """Of PostgreSQL. People paste passwords with @, / and # as they are, so a refusal quotes nothing of the text."""
    from psycopg.pq import Conninfo

    start, *query = _START_OF_QUERY.split(_SCHEME.sub("", text, 1), 1)
    account, _, place = start.rpartition("@")
    user, has_password, password = account.partition(":")
    pairs = [pair.partition("=") for pair in query[0].split("&")] if query else []
    parameters = {key.lower(): value for key, _, value in pairs}
    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    if not (found := _PLACE.fullmatch(place)) or not known.issuperset(parameters) or "\0" in unquote(text):
        raise Refusal(_MALFORMED)
    secrets = {"password": unquote(password)} if has_password else {}
    secrets |= {key: unquote(parameters.pop(key)) for key in _SECRETS if key in parameters}
    rest = "&".join(f"{key}={_escaped(value, '/,')}" for key, value in parameters.items())
    address = f"{POSTGRESQL}{user and _escaped(user) + '@'}{found[1]}/{_escaped(found[2] or '')}{rest and '?' + rest}"
    return Parted(address, secrets)


def with_password(text: str, password: str) -> str:
    return f"{text}{'&' if _START_OF_QUERY.search(text) else '?'}password={quote(password, safe='')}"


def secrets_for(text: str, earlier: Parted) -> dict[str, str]:
    """Those in the text. The earlier ones stay for the same user of the same server, and go to no other."""
    address, given = parted(text)
    kept = earlier.secrets if _account(earlier.address) == _account(address) else {}
    return {key: value for key, value in (kept | given).items() if value}


def _account(address: str) -> list[str]:
    return [
        address.removeprefix(POSTGRESQL).partition("/")[0],
        *sorted(re.findall(r"(?<=[?&])(?:host|hostaddr|port|user|service)=[^&]*", address)),
    ]


def _escaped(part: str, safe: str = "") -> str:
    return quote(unquote(part), safe)
