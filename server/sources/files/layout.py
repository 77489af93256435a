"""Chooses a column for each role: as the options say, else as the format does, else by names and values."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from server.common.errors import Refusal
from server.enrich.categories import kinds_called, kinds_in_title
from server.sources.files import columns, numbers
from server.sources.files.columns import LAST_RESORT, WHOLE, Fit, fit, listed, words_of
from server.sources.files.tables import CHUNK_ROWS, Row, Table
from server.sources.options import Options, flag

Roles = dict[str, str]  # a column for each role that has one

# In the order in which they get their pick.
DESCRIBING = (
    *("id", "postcode", "number", "suffix", "url", "address", "town", "region", "country"),
    *("name", "category", "symbol", "brand", "operator", "text", "hours"),
)
LOCATING = ("lat", "lon", "position")
GEOCODABLE = frozenset({"address", "postcode", "town"})
LABELS = {"lat": "latitude or Y", "lon": "longitude or X", "number": "house number", "symbol": "second category"}
VALUES_EXAMINED = 200
LEAST_SHARE_DISTINCT = 0.9
LABELS_EXAMINED = 10
_DIGIT = re.compile(r"\d")
_PLAIN_AXES = {"x", "y", "xcoord", "ycoord"}
_DEGREES = {
    "wgs",
    "wgs84",
    "4326",
    "gps",
    "geo",
    "geog",
    "geogr",
    "geografische",
    "geographische",
    "geograficzna",
    "zemepisna",
}
_ALSO_A_SIZE = {
    *("breite", "leveys", "hoch", "szerokosc", "szer", "sirka"),
    *("lange", "laenge", "pituus", "dlugosc", "dlug", "dl", "delka"),
}


def roles_of(table: Table, sample: Sequence[Row], options: Options) -> Roles:
    names = table.columns or tuple(dict.fromkeys(column for row in sample for column in row.cells))
    values = {name: [row.cells[name] for row in sample if name in row.cells] for name in names}
    roles = dict(table.roles or {})
    for role in (*LOCATING, *DESCRIBING):
        if (column := columns.asked_for(role, names, options)) is not None:
            roles[role] = column
    if table.roles is None:
        if not any(row.geometry for row in sample):
            roles = _locating(values, roles, is_whole=len(sample) < CHUNK_ROWS) | roles
        for role in DESCRIBING:
            if role not in roles:
                free = {name: found for name, found in values.items() if found and name not in roles.values()}
                roles[role] = _describing(role, free, len(sample), roles)
        if not roles["name"] and not options.name_column:
            roles["name"] = _name_for_want_of_one(values, roles)
        if not options.id_column:
            roles["id"] = _own_id(values, len(sample), roles)
        if not options.number_column and _has_its_number(values, roles):
            roles["number"] = ""
    roles = {role: column for role, column in roles.items() if column}
    if "address" not in roles:
        roles.pop("number", None)  # a bare "No" numbers the rows
    if ("lat" in roles) != ("lon" in roles):
        raise Refusal(f"Give both --lat-column and --lon-column. The columns are {listed(names)}.")
    return roles


def may_be_a_size(*headers: str) -> bool:
    words = {word for header in headers for word in words_of(header)}
    return bool(words & _ALSO_A_SIZE) and not words & _DEGREES


def _locating(values: Mapping[str, list[str]], asked: Roles, *, is_whole: bool) -> Roles:
    if asked.get("position") or ("lat" in asked and "lon" in asked) or "" in (asked.get("lat"), asked.get("lon")):
        return {}
    if pair := _axes(values, asked):
        return dict(zip(("lat", "lon"), pair, strict=True))
    holding = [
        name for name, found in values.items() if "position" not in asked and mostly(with_digits(found), _is_a_position)
    ]
    # Two numbers in a cell can also be a range or a size, so without a telling name they must be exact ones.
    named = columns.candidates(holding, "position") or [
        name for name in holding if {"lat", "x"} & set(words_of(name)) or mostly(values[name], _is_surely_a_position)
    ]
    if len(named) > 1 and fit(named[0], "position") == fit(named[1], "position"):
        shapes = [name for name in named if mostly(values[name], numbers.geometry_in)]
        if len(shapes) != 1:
            raise Refusal(f"Several columns hold positions: {listed(named)}. Choose one with --position-column.")
        named = shapes
    if named or is_whole:
        return {"position": named[0]} if named else {}
    # Rows without coordinates may have been sorted to the top.
    empty = [name for name, found in values.items() if not found and not may_be_a_size(name)]
    lats, lons = (columns.candidates(empty, axis) for axis in ("lat", "lon"))
    return {"lat": lats[0], "lon": lons[0]} if lats and lons and lats[0] != lons[0] else {}


def _axes(values: Mapping[str, list[str]], asked: Roles) -> tuple[str, str] | None:
    numeric = [
        name
        for name, found in values.items()
        if (fit(name, "lat") or fit(name, "lon"))
        and mostly(with_digits(found), lambda text: numbers.number_in(text) is not None)
    ]
    numeric = [name for name in numeric if not (fit(name, "lat") and fit(name, "lon")) or "ylat" in words_of(name)]
    lats, lons = ([asked[axis]] if asked.get(axis) else columns.candidates(numeric, axis) for axis in ("lat", "lon"))
    pairs = [(lat, lon) for lat in lats for lon in lons if lat != lon]
    pairs = [pair for pair in pairs if _rest(pair[0], "lat") == _rest(pair[1], "lon")] or pairs

    def merit(pair: tuple[str, str]) -> tuple[bool, ...]:
        words = {*words_of(pair[0]), *words_of(pair[1])}
        in_degrees = all(mostly(values[name], lambda text: abs(numbers.number_in(text) or 0) <= 180) for name in pair)
        is_whole = all(
            (fit(name, axis) or Fit(0, 0)).closeness == WHOLE for name, axis in zip(pair, LOCATING, strict=False)
        )
        return (
            not may_be_a_size(*pair),
            in_degrees,
            not words & _PLAIN_AXES,
            is_whole,
            bool(words & _DEGREES),
        )

    # "Länge" and "Breite" are as often a thing's length and width, which have few decimals.
    pairs = [pair for pair in pairs if merit(pair)[0] or asked or mostly(values[pair[0]], _is_exact)]
    best = [pair for pair in pairs if merit(pair) == max(map(merit, pairs))]
    if len({(*values[lat], *values[lon]) for lat, lon in best}) > 1:
        found = listed(list(dict.fromkeys(name for pair in best for name in pair)))
        raise Refusal(f"Several columns could be the coordinates: {found}. Choose with --lat-column and --lon-column.")
    return best[0] if best else None


def _rest(header: str, axis: str) -> list[str]:
    """What tells "start_lat" from "end_lat"."""
    return [word for word in words_of(header) if not fit(word, axis)]


def _describing(role: str, values: Mapping[str, list[str]], rows: int, roles: Roles) -> str:
    found = [name for name in columns.candidates(values, role) if _suits(role, name, values[name], rows)]
    if role == "address" and "lat" not in roles and "position" not in roles:
        _refuse_a_tie(role, found, values)
    if role == "name" and found:
        # Of "school_name" and "ward_name", the one that tells more rows apart names them.
        equals = [name for name in found if fit(name, role) == fit(found[0], role)]
        found = sorted(equals, key=lambda name: -len(set(values[name])))
    if role == "category" and found[1:]:
        # Of "permit_type" and "facility_type", the one that holds kinds of place.
        found.sort(key=lambda name: not mostly(sorted(set(values[name]))[:LABELS_EXAMINED], kinds_called))
    return next(iter(found), "")


def _own_id(values: Mapping[str, list[str]], rows: int, roles: Roles) -> str:
    """Not the id of something else that the row mentions, which may happen to differ in each row too."""
    taken = {column for role, column in roles.items() if role != "id"}
    found = [
        name
        for name in columns.candidates(values, "id")
        if name not in taken
        and _suits("id", name, values[name], rows)
        and not _is_anothers(name, values, roles["name"])
    ]
    return next(iter(found), "")


def _is_anothers(header: str, headers: Iterable[str], name_column: str) -> bool:
    """As "town_id" is, and "ID_NIL" beside "NIL", but not "stop_id" where "stop_name" names the row."""

    def subject(column: str, role: str) -> set[str]:
        return {word for word in words_of(column) if not fit(word, role)}

    if not (owner := subject(header, "id")) or owner <= set(words_of(name_column)):
        return False
    is_of_an_area = any(fit(word, role) for word in owner for role in ("town", "region", "country", "postcode"))
    return is_of_an_area or any(subject(other, "name") == owner for other in headers)


def _has_its_number(values: Mapping[str, list[str]], roles: Roles) -> bool:
    """Beside a whole address, "Building" or "No" is not the house's number."""
    address, number = roles["address"], roles["number"]
    is_vague = (fit(number, "number") or Fit(WHOLE, 0)).closeness == LAST_RESORT
    is_whole = any(word.startswith(("addr", "adres")) for word in words_of(address))
    return is_vague and is_whole and 2 * len(with_digits(values[address])) > len(values[address])


def _name_for_want_of_one(values: Mapping[str, list[str]], roles: Roles) -> str:
    """A table of schools may call it "School", and a table of districts "district_name" or "Town"."""
    taken = {column for role, column in roles.items() if role != "town" or roles["address"]}
    telling = [
        name
        for name, found in sorted(values.items())
        if name not in taken and len(set(found)) >= LEAST_SHARE_DISTINCT * len(found) and _suits("name", name, found, 0)
    ]
    of_a_kind = [
        name
        for name in telling
        if kinds_in_title(" ".join(words_of(name)), in_any_language=True)
        and not mostly(values[name], _may_be_yes_or_no)
    ]
    of_an_area = [
        name for name in telling if name == roles["town"] or any(fit(word, "name") for word in words_of(name))
    ]
    return next(iter(of_a_kind or ([] if roles["address"] else of_an_area)), "")


def _may_be_yes_or_no(text: str) -> bool:
    return len(text) <= len("false")


def _refuse_a_tie(role: str, found: list[str], values: Mapping[str, list[str]]) -> None:
    """The lines of one address, "address 1" and "address 2", are no tie."""
    equals = [name for name in found if fit(name, role) == fit(found[0], role) and not words_of(name)[-1].isdigit()]
    if len({tuple(values[name]) for name in equals}) > 1:
        raise Refusal(f"Several columns could be the {role}: {listed(equals)}. Choose with {flag(f'{role}_column')}.")


def _suits(role: str, name: str, values: list[str], rows: int) -> bool:
    if role == "id":
        is_a_count = name.startswith("_") and mostly(values, str.isdecimal)  # a portal's own, as CKAN's "_id"
        return len(set(values)) >= LEAST_SHARE_DISTINCT * rows and not is_a_count
    if role == "url":
        return mostly(values, lambda text: "." in text and " " not in text)
    if role == "number":  # not a count of the rows
        is_a_count = rows > 2 and set(values) == set(map(str, range(1, rows + 1)))
        return mostly(values, lambda text: text[0].isdigit()) and not (is_a_count and len(name) <= len("number"))
    if role == "postcode":
        return mostly(values, lambda text: len(text) <= 10 and any(map(str.isdigit, text)))
    is_plainly_a_name = role == "name" and (fit(name, role) or Fit(0, 0)).closeness == WHOLE
    return is_plainly_a_name or mostly(values, lambda text: any(map(str.isalpha, text)) and "@" not in text)


def with_digits(values: list[str]) -> list[str]:
    """Without the dashes and the "n/a" that stand for none."""
    return list(filter(_DIGIT.search, values))


def mostly(values: list[str], test: Callable[[str], object]) -> bool:
    examined = values[:: len(values) // VALUES_EXAMINED + 1]
    return bool(examined) and 2 * sum(bool(test(text)) for text in examined) >= len(examined)


def _is_a_position(text: str) -> bool:
    return bool(numbers.pair_in(text) or numbers.geometry_in(text))


def _is_surely_a_position(text: str) -> bool:
    pair = numbers.pair_in(text)
    return bool(
        pair.order or (_is_exact(repr(pair.first)) and _is_exact(repr(pair.second)))
        if pair
        else numbers.geometry_in(text)
    )


def _is_exact(text: str) -> bool:
    return len(text.replace(",", ".").rpartition(".")[2]) >= 4
