"""A position, as people paste it."""

import re

from server.geo.box import Point

_MAY_BE_ONE = re.compile(r"\D*\d+\D+\d")  # it has two numbers
_DECIMAL = r"([-+]?\d{1,3}(?:\.\d+)?)"
_GEO_LINK = re.compile(rf"geo:(?:0,0\?q=)?{_DECIMAL},{_DECIMAL}(?:[,;?(&].*)?", re.IGNORECASE)
_MAP_LINK = re.compile(rf"https?://\S*?(?:@|#map=\d+/|[?&](?:q|ll|query)=){_DECIMAL}(?:,|/|%2C){_DECIMAL}\S*")
_PAIR = re.compile(r"\(?([-+]?\d{1,2}\.\d+)°?\s*[,; ]\s*([-+]?\d{1,3}\.\d+)°?\)?")
_PAIR_WITH_DECIMAL_COMMAS = re.compile(r"([-+]?\d{1,2},\d{3,})[,;]?\s+([-+]?\d{1,3},\d{3,})")
_ANGLE = r"""(\d{1,3}(?:\.\d+)?)°?\s*(?:(\d{1,2}(?:\.\d+)?)['′’]\s*)?(?:(\d{1,2}(?:\.\d+)?)(?:["″”]|'')\s*)?"""
_HEMISPHERE_LAST = re.compile(rf"{_ANGLE}([NS])[,; ]*{_ANGLE}([EW])", re.IGNORECASE)
_HEMISPHERE_FIRST = re.compile(rf"([NS])\s*{_ANGLE}[,; ]*([EW])\s*{_ANGLE}", re.IGNORECASE)


def position_in(text: str) -> Point | None:
    """If the whole text is one. Latitude comes first, as everywhere but in GeoJSON."""
    if not _MAY_BE_ONE.match(text):
        return None
    text = text.strip().replace("−", "-")
    lat = lon = None
    for pattern in (_GEO_LINK, _MAP_LINK, _PAIR, _PAIR_WITH_DECIMAL_COMMAS):
        if lat is None and (found := pattern.fullmatch(text)):
            lat, lon = (float(number.replace(",", ".")) for number in found.groups())
    if "." in text or "°" in text:  # "5 N 12 W" is likelier an address
        if found := _HEMISPHERE_LAST.fullmatch(text):
            lat, lon = _degrees(found[4], *found.groups()[:3]), _degrees(found[8], *found.groups()[4:7])
        elif found := _HEMISPHERE_FIRST.fullmatch(text):
            lat, lon = _degrees(*found.groups()[:4]), _degrees(*found.groups()[4:])
    return Point(lon, lat) if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180 else None


def _degrees(hemisphere: str, *parts: str | None) -> float:
    return sum(float(part or 0) / 60**position for position, part in enumerate(parts)) * (
        -1 if hemisphere in "SsWw" else 1
    )
