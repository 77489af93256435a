"""How a source is to be read. Each field is an option of the commands, and is remembered for later runs."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, get_args, get_type_hints

import msgspec

from server.common.errors import Refusal

SHORTEST_INTERVAL = 5
LONGEST_INTERVAL = 366 * 86_400
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "min": 60, "s": 1}
_INTERVAL_WORDS = {"never": 0, "off": 0, "hourly": 3_600, "daily": 86_400, "weekly": 604_800}


class Options(msgspec.Struct, frozen=True, omit_defaults=True):
    around: Annotated[str, "TOWN", "keep only what is near this town, or near LAT,LON"] = ""
    radius: Annotated[str, "DISTANCE", "how near, as in 800m or 25km (default: 20km)"] = ""
    checksum: Annotated[str, "HEX", "the file's MD5, SHA-1 or SHA-256, checked this once"] = ""
    crs: Annotated[str, "CRS", "the coordinate system, as in EPSG:25832"] = ""
    layer: Annotated[str, "NAME", "the one layer, sheet or file of an archive to read (default: all)"] = ""
    encoding: Annotated[str, "NAME", "of a text file or a shapefile, as in cp1252"] = ""
    category: Annotated[str, "KIND", 'what every row is, as in "charging station"'] = ""
    country: Annotated[str, "CODE", "of a feed, or of addresses that name none, as in DE"] = ""
    order: Annotated[str, "lat,lon|lon,lat", "of two coordinates; lat,-lon turns a sign"] = ""
    id_column: Annotated[str, "COLUMN", "identifies a row from one version of the file to the next"] = ""
    name_column: Annotated[str, "COLUMN", "the name"] = ""
    lat_column: Annotated[str, "COLUMN", "the latitude, Y or northing"] = ""
    lon_column: Annotated[str, "COLUMN", "the longitude, X or easting"] = ""
    position_column: Annotated[str, "COLUMN", "both coordinates, or a geometry as WKT or GeoJSON"] = ""
    address_column: Annotated[str, "COLUMN", "the street, with or without the rest of the address"] = ""
    number_column: Annotated[str, "COLUMN", "the house number"] = ""
    postcode_column: Annotated[str, "COLUMN", "the postcode"] = ""
    town_column: Annotated[str, "COLUMN", "the town"] = ""
    category_column: Annotated[str, "COLUMN", "the kind of place"] = ""
    url_column: Annotated[str, "COLUMN", "the address of the row's page"] = ""
    tables: Annotated[str, "PICKS", 'what is indexed of a database: all, or as in "Artist, Track(Name, Composer)"'] = ""
    link: Annotated[str, "TEMPLATES", "the pages of its rows, as in Track=https://example.org/track/{TrackId}"] = ""
    modified_column: Annotated[str, "COLUMN", "when a database's row last changed; no others are read again"] = ""
    status_keys: Annotated[str, "PROPERTY=KEY", "what a live list's properties say, as in libres=free_spaces"] = ""
    area_codes: Annotated[str, "SCHEME=COLUMN", "the codes by which warnings name its areas, as in EMMA_ID=code"] = ""
    home: Annotated[str, "PLACE", "the town, region, country or LAT,LON that a feed or a site is about"] = ""
    feed_type: Annotated[str, "TYPE", "news, blog, classifieds, warnings or events (default: told from it)"] = ""
    keep: Annotated[str, "TIME", "how long an item stays after it has left its feed, as in 7d (default: 30d)"] = ""
    budget: Annotated[str, "SITES", "how many sites a spider visits in one run (default: 50)"] = ""
    search_service: Annotated[str, "URL", "a SearXNG or an OpenSearch description, which gives a spider seeds"] = ""
    search_words: Annotated[str, "WORDS", 'what it is asked for, as in "Cagliari news; Sardinia blog"'] = ""
    scope: Annotated[str, "URLS", "what a site's addresses start with (default: the folder of its own)"] = ""
    exclude: Annotated[str, "PATTERNS", 'what is not crawled, as in "/archive/ /*?print="'] = ""
    no_places: Annotated[str, "PATTERNS", 'pages whose addresses become no places, as in "/news/"; / is all'] = ""
    pages: Annotated[str, "COUNT", "the most pages that a site may have (default: 200000)"] = ""
    topic: Annotated[str, "WORDS", "pages about this, and about --home, are crawled first"] = ""
    on_demand: Annotated[str, "on|off", "whether a member's thin results may start a crawl of the site"] = ""


def described() -> dict[str, tuple[str, str]]:
    """Each option's placeholder and help."""
    hints = get_type_hints(Options, include_extras=True)
    return {name: get_args(hints[name])[1:] for name in Options.__struct_fields__}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def merged(stored: Mapping[str, str], given: Mapping[str, Any]) -> dict[str, str]:
    """An option that is not given stays as it was, and an empty one is cleared."""
    values = {name: stored.get(name) if given.get(name) is None else given[name] for name in Options.__struct_fields__}
    return {name: value.strip() for name, value in values.items() if value and value.strip()}


def count_in(text: str, most: int, option: str) -> int:
    if not (re.fullmatch(r"\d{1,9}", text) and 0 < int(text) <= most):
        raise Refusal(f"{flag(option)} takes a number from 1 to {most:,}.")
    return int(text)


def interval_in(text: str) -> int:
    """Seconds, or 0 for never."""
    if (text := text.strip().lower()) in _INTERVAL_WORDS:
        return _INTERVAL_WORDS[text]
    found = re.fullmatch(r"(\d{1,9}) ?(s|m|min|h|d|w)?", text)
    seconds = int(found[1]) * _SECONDS[{"m": "min", None: "s"}.get(found[2], found[2])] if found else 0
    if not SHORTEST_INTERVAL <= seconds <= LONGEST_INTERVAL:
        raise Refusal(f"Give the time between runs as in 30s, 15min, 6h, 1d or never: {SHORTEST_INTERVAL} s to a year.")
    return seconds


def interval_text(seconds: int) -> str:
    return (
        next(f"{seconds // size}{unit}" for unit, size in _SECONDS.items() if not seconds % size)
        if seconds
        else "never"
    )
