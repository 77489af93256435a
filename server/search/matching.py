"""The one test of whether a resource satisfies a query."""

import math
from datetime import datetime

from server.catalog.records import Entry
from server.index.terms import terms_of
from server.search.query import Match, Query


def matches(query: Query, entry: Entry, at: datetime) -> Match | None:
    """With a box or an area, only the locations that touch it count."""
    record = entry.record
    if entry.source not in query.sources or (query.kinds and record.kind not in query.kinds):
        return None
    if record.ends and record.ends <= at:
        return None
    if query.reading.clause and any(map(terms_of(entry).isdisjoint, query.reading.clause)):
        return None
    nearest, least = None, math.inf
    for location in record.locations:
        if (query.box is None or location.touches(query.box)) and (
            query.within is None or query.within.intersects(location.geometry)
        ):
            distance = location.distance_from(query.origin)
            if distance < least:
                nearest, least = location, distance
    if (query.box and nearest is None) or (query.radius is not None and least > query.radius):
        return None
    return Match(entry, nearest, least)
