"""OpenStreetMap splits a street or a river wherever one of its tags changes. This puts the pieces together again."""

from collections import Counter
from collections.abc import Iterator, Sequence

import shapely

from server.catalog.records import Record
from server.geo.location import Location
from server.sources.osm.records import bare_record

# About 500 metres north to south. Pieces of one name that are farther apart are different streets.
LONGEST_GAP_DEGREES = 0.0045


def joined(pieces: Sequence[Record]) -> Iterator[Record]:
    """Takes pieces of one name, oldest first. Each whole has the id of its oldest piece, which is the stablest."""
    shapes = [shapely.GeometryCollection([location.geometry for location in piece.locations]) for piece in pieces]
    for group in _connected(shapes):
        parts = shapely.get_parts(shapely.get_parts([shapes[member] for member in group]))
        lines, areas = (parts[shapely.get_dimensions(parts) == dimensions] for dimensions in (1, 2))
        locations = (
            *Location.of(shapely.line_merge(shapely.MultiLineString(list(lines)))),
            *Location.of(shapely.union_all(areas)),
        )
        first = pieces[group[0]]
        tags = _usual_tags([pieces[member] for member in group])
        yield bare_record(first.source_id, first.kind, tags, locations or first.locations)


def _connected(shapes: list[shapely.Geometry]) -> Iterator[list[int]]:
    tree = shapely.STRtree(shapes)
    ungrouped = set(range(len(shapes)))
    for first in range(len(shapes)):
        if first in ungrouped:
            ungrouped.remove(first)
            group = [first]
            for member in group:  # grows as neighbours are found
                near = ungrouped.intersection(tree.query(shapes[member], "dwithin", LONGEST_GAP_DEGREES).tolist())
                ungrouped -= near
                group += near
            yield sorted(group)


def _usual_tags(pieces: list[Record]) -> dict[str, str]:
    """Every name, and the other tags that at least half the pieces have, each with its commonest value."""
    keys = Counter(key for piece in pieces for key in piece.tags)
    tags: dict[str, str] = {}
    for (key, value), _ in Counter(item for piece in pieces for item in piece.tags.items()).most_common():
        if "name" in key or "wiki" in key or 2 * keys[key] >= len(pieces):
            tags.setdefault(key, value)
    return tags
