"""Feed items, as the readers store them."""

from datetime import UTC, datetime, timedelta

import shapely

from server.catalog.records import Feed
from server.geo.box import Box, Point
from server.geo.location import Location
from tests.support.worlds import HERE, away, names, place

NOW = datetime(2026, 5, 14, 12, tzinfo=UTC)  # a Thursday
CAGLIARI = Point(9.12, 39.23)
RELEASE = (
    "The new harbour library will open on 4 May, the city announced today, after three years of building work on the"
    " site of the old fish market. It holds ninety thousand books, a music studio and a roof garden."
)


def page(name, text="", metres=0, days=0, topics=(), site="", now=NOW, **fields):
    """`metres` is None for one without a location."""
    usual = {
        "kind": "page",
        "text": text,
        "published": now - timedelta(days=days),
        "feed": Feed(),
        "language": "en",
        "url": site and f"https://{site}/{name.replace(' ', '-')}",
        "locations": () if metres is None else (Location(*away(metres), 2_000),),
    }
    return place(name, 0, *(f"topic/{topic}" for topic in topics), **usual | fields)


def event(name, text="", in_days=0, hours=2, now=NOW, **fields):
    starts = now + timedelta(days=in_days)
    usual = {"kind": "event", "starts": starts, "ends": starts + timedelta(hours=hours), "feed": Feed("events")}
    return page(name, text, now=now, **usual | fields)


def area(radius, centre=HERE, precision=None):
    return Location.of(shapely.box(*Box.around(centre, radius)), radius if precision is None else precision)


def found(text="", **conditions):
    return names(text, at=NOW, **conditions)
