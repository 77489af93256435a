"""What is asked for, and how it was read."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import shapely

from server.catalog.records import Entry, Kind
from server.geo.box import Box, Point
from server.geo.location import Location
from server.index.terms import Clause


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    text: str = ""
    near: Point | None = None
    radius: float | None = None
    box: Box | None = None
    within: shapely.Geometry | None = None  # polygons inside `box`
    kinds: frozenset[Kind] = frozenset()
    source: str = ""
    at: datetime | None = None
    limit: int = 20
    cursor: str = ""


class Reading(NamedTuple):
    """One way to understand the text."""

    clause: Clause
    words: tuple[str, ...] = ()
    named_kinds: frozenset[str] = frozenset()  # the categories that the whole text is a name of
    suggested_kinds: frozenset[str] = frozenset()  # and those that it is merely related to
    ranked: bool = False  # by score; otherwise strictly nearest first


class Query(NamedTuple):
    """A reading with every other condition, the viewer's among them."""

    reading: Reading
    sources: frozenset[int]
    kinds: frozenset[Kind]
    origin: Point
    radius: float | None
    box: Box | None
    within: shapely.Geometry | None


class Match(NamedTuple):
    entry: Entry
    location: Location | None  # the nearest one
    distance: float  # infinite without a location
