"""How the operator writes tables and columns: Artist, Track(Name, Composer), shop."Order, old"(*, -Note)."""

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from server.common.errors import Refusal
from server.sources.options import Options

Thing = TypeVar("Thing")

EVERY, WITHOUT = "*", "-"
_QUOTED = r'"(?:[^"]|"")++"'
_NAME = rf'(?:{_QUOTED}|[^",()])++'
_PICK = re.compile(rf"({_NAME})(?:\(({_NAME}(?:,{_NAME})*)\))?\s*(?:,\s*|$)")
_LINK = re.compile(rf'(?:((?:{_QUOTED}|[^"=:])++)=\s*)?(https?://(?:\{{[^{{}}]+\}}|[^\s{{}}])+?)[,;]?(?:\s+|$)', re.I)
_HOST_THEN_PATH = re.compile(r"https?://[^/{}?#@]+[/?].*\{.+", re.IGNORECASE)


class Pick(NamedTuple):
    table: str  # as written
    columns: tuple[str, ...]


def check_notation(options: Options) -> None:
    picks_in(options.tables)
    links_in(options.link)


def picks_in(text: str) -> list[Pick]:
    advice = '--tables takes all, or a list such as "Artist, Track(Name, Composer)". Put an odd name in double quotes.'
    found = _all_of(_PICK, text, advice)
    return [Pick(each[1].strip(), tuple(names_in(each[2] or ""))) for each in found]


def links_in(text: str) -> list[tuple[str, str]]:
    """Each template with its table, which is empty if it is for any table."""
    advice = "--link takes web addresses with a column after the host, as in Track=https://example.org/track/{TrackId}."
    found = _all_of(_LINK, text, advice)
    if not all(_HOST_THEN_PATH.fullmatch(each[2]) for each in found):
        raise Refusal(advice)
    return [((each[1] or "").strip(), each[2]) for each in found]


def names_in(text: str) -> list[str]:
    return [name.strip() for name in re.findall(rf"(?:{_QUOTED}|[^,])++", text) if name.strip()]


def means_every(name: str) -> bool:
    return name.lower() in (EVERY, "all")


def written(name: str) -> str:
    is_plain = re.fullmatch(r"\w+( \w+)*", name) and name.lower() not in ("all", "none")
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def meant(name: str, things: Mapping[str, Thing]) -> Thing | None:
    """Of things by their written names. Quotes and case matter only where they tell two apart."""
    for form in (str, _unquoted, lambda text: _unquoted(text).casefold()):
        if len(found := [thing for key, thing in things.items() if form(key) == form(name)]) == 1:
            return found[0]
    return None


def _unquoted(name: str) -> str:
    return re.sub(_QUOTED, lambda found: found[0][1:-1].replace('""', '"'), name)


def _all_of(pattern: re.Pattern[str], text: str, advice: str) -> list[re.Match[str]]:
    found, position = [], 0
    while position < len(text):
        if not (match := pattern.match(text, position)):
            raise Refusal(advice)
        found.append(match)
        position = match.end()
    return found
