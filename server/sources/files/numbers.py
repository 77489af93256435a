"""Coordinates as people write them: with either decimal mark, in groups of thousands, or in degrees and minutes."""

import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Literal, NamedTuple

import shapely

from server.geo.tidying import from_wkt

Order = Literal["lat,lon", "lon,lat"]

LONGEST_PAIR = 120  # the patterns below would take hours over a cell of prose

_EAST = dict.fromkeys("ÖØ", "E")
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'", "′": "'", "”": '"', "″": '"', "º": "°", "˚": "°"} | _EAST)
# O is west in Spanish, French, Italian and Portuguese, and east in German and Dutch. Here it is read as east.
LETTER_O = re.compile(r"(?<![^\W\d_º])[Oo](?![^\W\d_])")
_GROUPING = re.compile(r"(?<=\d)[ '](?=\d{3}\b)")
_PART = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"""([NSEW])? ?([-+])?({_PART}) ?(?:[°: ] ?(?:({_PART}) ?(?:[': ] ?(?:({_PART}) ?(?:"|'')?)?)?)?)? ?([NSEW])?""",
    re.IGNORECASE,
)
_WKT = re.compile(r"(?:SRID=(\d+);)?((?:MULTI)?(?:POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)\b.*)", re.IGNORECASE)
_HEX_WKB = re.compile(r"0[01][0-9A-Fa-f]{40,}")
_HEMISPHERES = re.compile(r"([^NSEW]+[NSEW]|[NSEW][^NSEW]+?)[,; ]*([^NSEW]+[NSEW]|[NSEW][^NSEW]+)", re.IGNORECASE)
_AFTER_AN_ADDRESS = re.compile(r"^[^()]+ \((-?\d+\.\d+, -?\d+\.\d+)\)$")  # as Socrata's portals write it
_DIVIDERS = (r"\s*[;/|]\s*", r",\s+", r"\s+", ",")


class Pair(NamedTuple):
    first: float
    second: float
    order: Order | None = None  # if the text tells


def number_in(text: str, thousands: str = "") -> float | None:
    """`thousands` is the mark that the column is known to group its digits with."""
    try:
        number = float(text.replace(thousands, "") if thousands else text)
    except ValueError:
        number = _written_number(_plain(text), thousands)
    return number if math.isfinite(number) else None


def thousands_mark(text: str) -> str:
    """The mark that this number shows to be no decimal one."""
    marks = re.findall("[.,]", text)
    return marks[0] if len(marks) > 1 and re.fullmatch(r"-?\d{1,3}([.,]\d{3})+([.,]\d+)?", text) else ""


def is_ambiguous(text: str) -> bool:
    """As "406,016" is, in metres."""
    return bool(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text))


def pair_in(text: str) -> Pair | None:
    text = _AFTER_AN_ADDRESS.sub(r"\1", _plain(text)).removeprefix("geo:").strip("()[] ")
    if len(text) > LONGEST_PAIR:
        return None
    if found := _HEMISPHERES.fullmatch(text):
        first, second = (number_in(part.strip(",; ")) for part in found.groups())
        order: Order = "lat,lon" if re.search("[NSns]", found[1]) else "lon,lat"
        return Pair(first, second, order) if first is not None and second is not None else None
    for divider in _DIVIDERS:
        parts = re.split(divider, text)
        if divider == "," and len(parts) == 4 and "." not in text:
            parts = [".".join(parts[:2]), ".".join(parts[2:])]
        # "51,96" is one number, and "12/3" a house's. A third number is a height.
        if len(parts) in (2, 3) and all(re.search(r"\d[.,]\d|°|\d{5}", part) for part in parts[:2]):
            first, second = number_in(parts[0]), number_in(parts[1])
            if first is not None and second is not None and (divider != "," or "." in text or len(parts[0]) > 3):
                return Pair(first, second)
    return None


def geometry_in(text: str) -> shapely.Geometry | None:
    """WKT, GeoJSON, or WKB in hexadecimal, as PostGIS exports it."""
    with suppress(shapely.errors.ShapelyError, ValueError, NotImplementedError, RecursionError):
        if found := _WKT.fullmatch(text):
            return shapely.set_srid(from_wkt(found[2]), int(found[1] or 0))
        if text.startswith("{"):
            return shapely.from_geojson(json.dumps(json.loads(text.replace("'", '"'))))
        if _HEX_WKB.fullmatch(text):
            return shapely.from_wkb(text)
    return None


def _plain(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text.translate(_SIGNS))
    return LETTER_O.sub("E", text) if "O" in text or "o" in text else text


def _written_number(text: str, thousands: str) -> float:
    digits = _GROUPING.sub("", text.lstrip("'"))
    if mark := thousands or thousands_mark(digits):
        digits = digits.replace(mark, "")
    with suppress(ValueError):
        return float(digits.replace(",", "."))
    if found := _ANGLE.fullmatch(text):
        before, sign, *parts, after = found.groups()
        degrees, minutes, seconds = (float(part.replace(",", ".")) if part else 0 for part in parts)
        is_negative = sign == "-" or (before or after or "").upper() in ("S", "W")
        if minutes < 60 and seconds <= 60 and not (parts[1] and not parts[0].isdecimal()):
            return (degrees + minutes / 60 + seconds / 3_600) * (-1 if is_negative else 1)
    return math.nan
