"""Works out what each column means from its name. `columns.toml` lists the names."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from anyascii import anyascii

from server.common.errors import Refusal
from server.sources.options import Options, flag

NO_COLUMN = "none"
WHOLE, WORD, END, LAST_RESORT = 3, 2, 1, 0
LONGEST_HEADER = 80
COLUMNS_LISTED = 30
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Headers in capitals often run their words together, as in "DESCRIZIONECOMUNE".
_GLUED_START = re.compile(r"^(descrizione|denominazione|descripcion|nombre|nome(?!n)|codice|codigo)(?=[a-z]{4})")
# What a header says of its coordinates besides their axis, as in "N (ETRS-GK25)" and "UTMX".
GRID = (
    r"utm|etrs|euref|wgs|gk|gauss|krue?ger|boaga|lambert|sweref|kkj|puwg|jtsk|eov|osgb|bng|itm|epsg|gps|gkod"
    r"|[ck]oord(?:inat(?:es?|en|a|ti|as)?|inaatti|enadas?|onnees?)?|wsp(?:olrzedna)?"
)
_AROUND_AN_AXIS = rf"(?:{GRID}|geo|grid|map|tm|fin|rd|lv|ch|ed|m|\d)"
_GRID_AXIS = {
    role: re.compile(rf"(?=.*(?:{GRID}|tm|rd|lv|geo|map|grid)){_AROUND_AN_AXIS}*(?:{names}){_AROUND_AN_AXIS}*")
    for role, names in (("lat", "y|n|north|nord|norte|noord"), ("lon", "x|e|east|ost|oost|este?"))
}
# Where letters go, which need not be where the place is.
_ELSEWHERE = re.compile(r"mailing|billing|corresponden|korrespondenz|korespondenc|rechnungs")


class Fit(NamedTuple):
    """How well a header suits a role. The greater is the better."""

    closeness: int
    likelihood: int


class _Names(NamedTuple):
    whole: list[str]
    words: list[str]
    ends: list[str]
    unless: list[str]


@cache
def _names() -> dict[str, _Names]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {role: _Names(*(names.get(way, "").split() for way in _Names._fields)) for role, names in listed.items()}


@lru_cache(maxsize=4_096)
def words_of(header: str) -> tuple[str, ...]:
    found = _WORD.findall(anyascii(header))
    return tuple(part for word in found for part in _GLUED_START.split(word.lower()) if part)


@lru_cache(maxsize=16_384)
def fit(header: str, role: str) -> Fit | None:
    found, whole = _fit_by_names(header, role), "".join(words_of(header))
    if found and _ELSEWHERE.search(whole):
        return found._replace(closeness=LAST_RESORT)
    if not found and role in _GRID_AXIS and len(whole) <= LONGEST_HEADER and _GRID_AXIS[role].fullmatch(whole):
        return Fit(END, 0)
    return found


def _fit_by_names(header: str, role: str) -> Fit | None:
    names, words = _names()[role], words_of(header)
    if (whole := "".join(words)) in names.words:
        return Fit(WHOLE, -names.words.index(whole))
    if whole in names.whole:
        return Fit(WHOLE if role == "id" else LAST_RESORT, -len(names.words) - names.whole.index(whole))
    # "nom de la station" is a name, but "name_de" is a translation and "Straßenname" a street's.
    if any(word in names.unless and (word != "de" or word == words[-1]) for word in words):
        return None
    if found := [names.words.index(word) for word in words if word in names.words]:
        return Fit(WORD, -min(found))
    for number, end in enumerate(names.ends):
        for compound in (whole, *words):
            if compound.endswith(end) and compound.removesuffix(end) not in names.unless:
                return Fit(END, -number)
    return None


def candidates(columns: Iterable[str], role: str) -> list[str]:
    """The best first. Equals are in alphabetical order, so that the columns' own order changes nothing."""
    fitting = sorted((column for column in columns if fit(column, role)), key=words_of)
    return sorted(fitting, key=lambda column: fit(column, role) or (), reverse=True)


def roles_named(cells: Sequence[str], options: Options) -> int:
    """How much a row looks like a header: how many of its cells name a role that no other of them does."""
    headers = [cell.strip() for cell in cells if 0 < len(cell) <= LONGEST_HEADER and not cell.strip()[:1].isdigit()]
    asked_for = {words_of(name) for role in _names() if (name := getattr(options, f"{role}_column", ""))}
    roles = {next((role for role in _names() if fit(header, role)), None) for header in headers}
    return len(roles - {None}) + sum(words_of(header) in asked_for for header in headers)


def asked_for(role: str, columns: Sequence[str], options: Options) -> str | None:
    """The column that an option names. It is empty if the option says "none", and None if it is not given."""
    wanted: str = getattr(options, f"{role}_column", "")
    if not wanted:
        return None
    found = [column for column in columns if column == wanted]
    found += [column for column in columns if words_of(column) == words_of(wanted)]
    if found or wanted.lower() == NO_COLUMN:
        return next(iter(found), "")
    raise Refusal(f'{flag(f"{role}_column")} names "{wanted}", but the columns are {listed(columns)}.')


def listed(columns: Sequence[str]) -> str:
    more = f" and {len(columns) - COLUMNS_LISTED} more" if len(columns) > COLUMNS_LISTED else ""
    return ", ".join(f'"{column[:LONGEST_HEADER]}"' for column in columns[:COLUMNS_LISTED]) + more
