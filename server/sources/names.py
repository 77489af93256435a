import re

from server.catalog.models import Source
from server.common.errors import Refusal
from server.search.world import GEONAMES

EVENTS = "events"
LONGEST_NAME = 100
_ENDINGS = re.compile(
    r"(\.(osm|xml|pbf|bz2|gz|o5m|opl|zip|[ct]sv|txt|(geo|nd)?json[ls]?|gpkg|shp|km[lz]|gpx|(geo)?parquet|xls[xmb]?|ods"
    r"|fgb|gml))+$",
    re.IGNORECASE,
)
_COPY_NUMBER = re.compile(r" ?\(\d+\)")  # what a browser adds to a second download


def checked_name(name: str) -> str:
    """A source's name, fit to be typed and printed."""
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A source's name needs 1 to {LONGEST_NAME} printable characters. Give one with --name.")
    if name in (GEONAMES.name, EVENTS):
        raise Refusal(f'"{name}" is the name of a built-in source. Give another with --name.')
    return name


def name_from(file_name: str) -> str:
    return _ENDINGS.sub("", _COPY_NUMBER.sub("", file_name))[:LONGEST_NAME]


def source_named(name: str) -> Source:
    source = Source.objects.filter(name=name).first()
    if source is None:
        raise Refusal(f'There is no source named "{name}". `hereabouts source list` shows the names.')
    return source
