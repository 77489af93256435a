"""A position, as people paste it."""

import re
from urllib.parse import unquote_plus

from server.geo.box import Point

_MAY_BE_ONE = re.compile(r"\D*\d+\D+\d")  # it has two numbers
_DECIMAL = r"([-+]?\d{1,3}(?:\.\d+)?)"
_GEO_LINK = re.compile(rf"geo:(?:0,0\?q=)?{_DECIMAL},{_DECIMAL}(?:[,;?(&].*)?", re.IGNORECASE)
_LINK = re.compile(r"(?:https?://|(?:[\w-]+\.)+[a-z]{2,}/)\S*")
# In a link, the marker before the middle of the map.
_IN_A_LINK = [
    re.compile(pattern)
    for pattern in (
        rf"!3d{_DECIMAL}!4d{_DECIMAL}",
        rf"[?&]m?lat={_DECIMAL}&m?(?:lon|lng)={_DECIMAL}",
        rf"(?:[?&](?:q|query|coordinate|destination|daddr|pt)=(?:loc:)?|/(?:search|place)/){_DECIMAL}, ?{_DECIMAL}",
        rf"(?:@|#map=[\d.]+/|[?&](?:ll|cp|center)=){_DECIMAL}[,/~]{_DECIMAL}",
    )
]
_LONGITUDE_FIRST = re.compile(r"(?:https?://)?(?:\w+\.)?yandex\.")
_SEARCH_LINK = re.compile(
    r"(?:geo:0,0\?q=|(?:https?://)?(?=\S*(?:\b|street)map)[\w.-]+/\S*?(?:[?&](?:q|query|destination|daddr|address)=|(?<=maps/)(?:search|place)/))"
    r"([^&/?#]+).*",
    re.IGNORECASE,
)
_PAIR = re.compile(r"[(\[]?([-+]?\d{1,2}\.\d+)°?\s*[,;/ ]\s*([-+]?\d{1,3}\.\d+)°?[)\]]?")
_LABELLED = re.compile(rf"lat[a-z]*[ :=]*{_DECIMAL}°?[,; ]+l(?:on|ng)[a-z]*[ :=]*{_DECIMAL}°?", re.IGNORECASE)
_PAIR_WITH_DECIMAL_COMMAS = re.compile(r"([-+]?\d{1,2},\d{2,})[,;]?\s+([-+]?\d{1,3},\d{2,})")
_ANGLE = r"""(\d{1,3}(?:\.\d+)?)°?\s*(?:(\d{1,2}(?:\.\d+)?)['′’]\s*)?(?:(\d{1,2}(?:\.\d+)?)(?:["″”]|'')\s*)?"""
_HEMISPHERE_LAST = re.compile(rf"{_ANGLE}([NS])[,; ]*{_ANGLE}([EW])", re.IGNORECASE)
_HEMISPHERE_FIRST = re.compile(rf"([NS])\s*{_ANGLE}[,; ]*([EW])\s*{_ANGLE}", re.IGNORECASE)


def position_in(text: str) -> Point | None:
    """If the whole text is one. Latitude comes first, as everywhere but in GeoJSON."""
    if not _MAY_BE_ONE.match(text):
        return None
    text = text.strip().rstrip(".,;").replace("−", "-")
    point = _in_a_link(text) if _LINK.fullmatch(text) else _written(text)
    return point if point and abs(point.lat) <= 90 and abs(point.lon) <= 180 else None


def words_in_a_map_link(text: str) -> str:
    found = _SEARCH_LINK.fullmatch(text)
    return unquote_plus(found[1]) if found else ""


def _in_a_link(link: str) -> Point | None:
    plain = unquote_plus(link)
    if not (found := next(filter(None, (pattern.search(plain) for pattern in _IN_A_LINK)), None)):
        return None
    first, second = map(float, found.groups())
    return Point(first, second) if _LONGITUDE_FIRST.match(link) else Point(second, first)


def _written(text: str) -> Point | None:
    for pattern in (_GEO_LINK, _PAIR, _PAIR_WITH_DECIMAL_COMMAS, _LABELLED):
        if found := pattern.fullmatch(text):
            lat, lon = (float(number.replace(",", ".")) for number in found.groups())
            return Point(lon, lat)
    if "." not in text and "°" not in text:  # "5 N 12 W" is likelier an address
        return None
    if found := _HEMISPHERE_LAST.fullmatch(text):
        return Point(_degrees(found[8], *found.groups()[4:7]), _degrees(found[4], *found.groups()[:3]))
    if found := _HEMISPHERE_FIRST.fullmatch(text):
        return Point(_degrees(*found.groups()[4:]), _degrees(*found.groups()[:4]))
    return None


def _degrees(hemisphere: str, *parts: str | None) -> float:
    return sum(float(part or 0) / 60**position for position, part in enumerate(parts)) * (
        -1 if hemisphere in "SsWw" else 1
    )
