import re
from itertools import chain, count
from urllib.parse import urlsplit

from server.catalog.models import Source
from server.common.errors import Refusal
from server.search.world import GEONAMES
from server.sources.addresses import shown, site_name

EVENTS, SUBMITTED = "events", "submitted"
LONGEST_NAME = 100
_BUILT_IN = (GEONAMES.name, EVENTS, SUBMITTED)
_ENDINGS = re.compile(
    r"(\.(osm|xml|pbf|bz2|gz|o5m|opl|zip|[ct]sv|txt|(geo|nd)?json[ls]?|gpkg|shp|km[lz]|gpx|(geo)?parquet|xls[xmb]?|ods"
    r"|fgb|gml|sqlite3?|db3?))+$",
    re.IGNORECASE,
)
_COPY_NUMBER = re.compile(r" ?\(\d+\)")  # what a browser adds to a second download


def checked_name(name: str) -> str:
    """A source's name, fit to be typed and printed."""
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A source's name needs 1 to {LONGEST_NAME} printable characters. Give one with --name.")
    if name in _BUILT_IN:
        raise Refusal(f'"{name}" is the name of a built-in source. Give another with --name.')
    return name


def name_from(file_name: str) -> str:
    return _ENDINGS.sub("", _COPY_NUMBER.sub("", file_name))[:LONGEST_NAME]


def source_named(name: str) -> Source:
    source = Source.objects.filter(name=name).first()
    if source is None:
        raise Refusal(f'There is no source named "{shown(name)}". `hereabouts source list` shows the names.')
    return source


def unused_name(url: str) -> str:
    """For a source that nobody named: its site's, with the path if that is taken. Call it in a transaction."""
    site = site_name(url)
    longer = f"{site}{urlsplit(url).path}".rstrip("/")[: LONGEST_NAME - 10]
    names = chain([site[:LONGEST_NAME], longer], (f"{longer}-{number}" for number in count(2)))
    return next(name for name in names if name not in _BUILT_IN and not Source.objects.filter(name=name).exists())
