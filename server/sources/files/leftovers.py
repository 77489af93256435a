"""Notices coordinates that no role has taken, before their rows are placed by address instead."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from server.common.errors import Refusal
from server.sources.files import numbers
from server.sources.files.columns import GRID, fit, listed, words_of
from server.sources.files.layout import Roles, may_be_a_size, mostly, with_digits
from server.sources.files.tables import Row

ROWS_EXAMINED = 500
WIDEST_DEGREES, WIDEST_METRES = 30, 1_200_000  # of one country
_OF_COORDINATES = re.compile(rf"{GRID}|mgrs|geohash|gridref|ngr|wspolrzedne|koordinaatit|latlon|latlng|latlong")
_DEGREES = re.compile(r"[-+−]?\d{1,3}[.,]\d{4,}|.*\d ?[°º˚] ?\d.*")
_METRES = re.compile(r"-?[1-9]\d{4,7}([.,]\d+)?")
_OF_OTHER_NUMBERS = re.compile(
    r"id$|^id|code|codi|^cod|nr$|^no$|num|^tel|phone|puh|fax|zip|eur|usd|cost|price|budget|amount|total|^(19|20)\d\d$"
)


def check(sample: Sequence[Row], names: Sequence[str], roles: Roles) -> None:
    rows = sample[:: len(sample) // ROWS_EXAMINED + 1]
    values = {name: with_digits([row.cells.get(name, "") for row in rows]) for name in names}
    free = {name: found for name, found in values.items() if found and name not in roles.values()}
    if suspects := _by_their_names(free) or _by_their_values(free):
        raise Refusal(
            f"{listed(suspects)} may hold coordinates, such as {free[suspects[0]][0][:40]}, but could not be read as"
            " such. Name them with --lat-column and --lon-column or with --position-column, as decimal degrees or"
            " with --crs. To place the rows by their addresses instead, give --lat-column none."
        )


def _by_their_names(values: Mapping[str, list[str]]) -> list[str]:
    long = [name for name, found in values.items() if mostly(found, lambda text: sum(map(str.isdigit, text)) >= 4)]
    lats, lons = ([name for name in long if fit(name, axis) and not may_be_a_size(name)] for axis in ("lat", "lon"))
    if lats and lons:
        return list(dict.fromkeys((*lats, *lons)))
    return [
        name
        for name in long
        if any(map(_OF_COORDINATES.fullmatch, words_of(name)))
        and mostly(values[name], lambda text: "epsg" not in text.lower() and len(text) > len("25832"))
        and len(set(values[name])) > len(values[name]) // 2  # which the name of a CRS is not
    ]


def _by_their_values(values: Mapping[str, list[str]]) -> list[str]:
    """Two neighbours whose numbers are as exact, and as close together, as positions are."""
    for pair in pairwise(values):
        if any(_OF_OTHER_NUMBERS.search(word) for name in pair for word in words_of(name)):
            continue
        columns = [values[name] for name in pair]
        if all(_are(found, _DEGREES, WIDEST_DEGREES) for found in columns):
            if any(abs(numbers.number_in(found[0]) or 1) >= 1 for found in columns):  # and not two shares
                return list(pair)
        elif all(_are(found, _METRES, WIDEST_METRES) for found in columns) and any(map(_are_northings, columns)):
            return list(pair)
    return []


def _are(texts: list[str], form: re.Pattern[str], widest: float) -> bool:
    found = sorted(filter(None, map(numbers.number_in, texts))) or [0]
    tenth = len(found) // 10
    return mostly(texts, form.fullmatch) and found[-1 - tenth] - found[tenth] <= widest


def _are_northings(texts: list[str]) -> bool:
    """Counts and sums of money differ many times over."""
    found = sorted(abs(number) for number in map(numbers.number_in, texts) if number)
    tenth = len(found) // 10
    return bool(found) and found[tenth] >= 100_000 and found[-1 - tenth] <= 1.3 * found[tenth]
