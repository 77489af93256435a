"""The types of source. A new type is one entry here, and a module with a function `run(job)`."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from server.accounts.viewers import Visibility
from server.common.errors import Refusal
from server.common.times import DAY, MINUTE
from server.sources import formats
from server.sources.database.detection import DATABASE, is_database
from server.sources.database.urls import POSTGRESQL, SQLITE
from server.sources.feeds.detection import is_feed
from server.sources.geonames.layouts import is_geonames
from server.sources.job import Job
from server.sources.live.detection import is_gbfs, is_live_geojson


class SourceType(NamedTuple):
    module: str  # imported only when a source of the type runs
    # It may look at `job.source.address`, or fetch the input by looking at `job.path` or `job.format`.
    detect: Callable[[Job], bool]
    # What a source starts with, unless the operator says otherwise.
    visibility: Visibility = Visibility.PUBLIC
    interval: int = DAY
    live: bool = False
    credit: str = ""
    credit_url: str = ""
    licence: str = ""
    schemes: tuple[str, ...] = ()  # of addresses that only it can read, as in "postgresql://"

    def run(self, job: Job) -> None:
        import_module(self.module).run(job)


# The first to detect a source gets it, so types that go by the address alone belong at the top.
TYPES = {
    DATABASE: SourceType(
        "server.sources.database.loading", is_database, Visibility.PRIVATE, schemes=(SQLITE, POSTGRESQL)
    ),
    "osm": SourceType(
        "server.sources.osm.loading",
        lambda job: job.format in formats.OSM or job.file_name.lower().endswith((".pbf", ".osm")),
        Visibility.SHARED,
        interval=7 * DAY,
        credit="© OpenStreetMap contributors",
        credit_url="https://www.openstreetmap.org/copyright",
        licence="ODbL 1.0",
    ),
    "geonames": SourceType(
        "server.sources.geonames.loading",
        lambda job: is_geonames(job.path, job.format),
        Visibility.SHARED,
        interval=30 * DAY,
        credit="GeoNames",
        credit_url="https://www.geonames.org",
        licence="CC BY 4.0",
    ),
    "feed": SourceType("server.sources.feeds.loading", is_feed, interval=30 * MINUTE),
    "spider": SourceType("server.sources.spider.hopping", lambda job: False, interval=7 * DAY),
    "site": SourceType("server.sources.site.loading", lambda job: False),
    "gbfs": SourceType("server.sources.live.gbfs", is_gbfs, interval=MINUTE, live=True),
    "live-geojson": SourceType("server.sources.live.geojson", is_live_geojson, interval=MINUTE, live=True),
    "file": SourceType("server.sources.files.loading", lambda job: True),
}


def type_named(name: str) -> SourceType:
    if name not in TYPES:
        raise Refusal(f'There is no source type "{name}". The types are {", ".join(TYPES)}.')
    return TYPES[name]


def detected(job: Job) -> str:
    return next(name for name, source_type in TYPES.items() if source_type.detect(job))
