"""Finds the resources of other sources that may be the same place, for many resources at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from server.catalog import reading as catalog
from server.catalog.records import Entry, Kind
from server.geo.box import MIN_EARTH_RADIUS, Box
from server.geo.cells import Cell
from server.index.interface import Index, Link, Spot, circle_around
from server.index.likeness import FARTHEST_METRES, Traits, likeness
from server.index.terms import Clause, kind_term, source_term

# These bound the work where thousands share a spot.
MOST_AT_ONCE = 250
MOST_AROUND = 2_000
MOST_COMPARED = 150  # with one resource, nearest first
MOST_LINKS = 8


def links_of(entries: Sequence[Entry], index: Index) -> list[Link]:
    """To what is in the index, which the entries themselves need not be. Who may see them is for the reader."""
    groups = defaultdict[tuple[int, Kind], list[Entry]](list)
    for entry in entries:
        if entry.record.kind in FARTHEST_METRES and entry.record.locations:
            groups[entry.source, entry.record.kind].append(entry)
    sources, links = catalog.source_ids() if groups else [], list[Link]()
    for (source, kind), group in groups.items():
        clause = (frozenset({kind_term(kind)}), frozenset(source_term(each) for each in sources if each != source))
        if index.has_any([clause]) and _has_any_around(group, clause, index):
            group.sort(key=lambda entry: Cell.at(entry.record.locations[0].point).key)
            links += _links_around(group, [_spot_of(entry) for entry in group], clause, index)
    return links


def _has_any_around(entries: list[Entry], clause: Clause, index: Index) -> bool:
    """A load that is far from all else is spared the sorting."""
    box = _box_around([_spot_of(entry) for entry in entries], FARTHEST_METRES[entries[0].record.kind])
    return bool(index.spots_in([clause], box, 1))


def _links_around(entries: list[Entry], spots: list[Spot], clause: Clause, index: Index) -> Iterator[Link]:
    """Halves the run of neighbours until what lies around it is little enough to compare."""
    reach = FARTHEST_METRES[entries[0].record.kind]
    box = _box_around(spots, reach)
    is_one_spot = len(entries) == 1 or box.radius < 2 * reach
    most = MOST_AROUND if is_one_spot else min(MOST_AROUND, 50 * len(entries))
    around = index.spots_in([clause], box, most)
    if around and (len(entries) > MOST_AT_ONCE or (len(around) == most and not is_one_spot)):
        half = len(entries) // 2
        yield from _links_around(entries[:half], spots[:half], clause, index)
        yield from _links_around(entries[half:], spots[half:], clause, index)
    elif around:
        yield from _links_among(entries, _neighbours(spots, around, reach))


def _links_among(entries: list[Entry], neighbours: list[list[int]]) -> Iterator[Link]:
    others = catalog.entries(list({id for ids in neighbours for id in ids}))
    known = {other.id: (other.source, Traits(other.record)) for other in others if other.record.locations}
    for entry, ids in zip(entries, neighbours, strict=True):
        if ids:
            traits = Traits(entry.record)
            found = [
                Link(points, entry.id, entry.source, id, known[id][0])
                for id in dict.fromkeys(ids)
                if id in known and (points := likeness(traits, known[id][1])) is not None
            ]
            yield from sorted(found, reverse=True)[:MOST_LINKS]


def _neighbours(spots: list[Spot], around: list[Spot], reach: float) -> list[list[int]]:
    """For each spot, the nearest of those around that may be within reach. On a plane, which errs on the near side."""
    _, lons, lats, radii = np.array(spots).T[:, :, None]
    _, other_lons, other_lats, other_radii = np.array(around).T
    east = ((lons - other_lons + 180) % 360 - 180) * np.cos(np.radians(lats))
    gaps = np.radians(np.hypot(east, lats - other_lats)) * MIN_EARTH_RADIUS - radii - other_radii
    return [
        [around[column].resource for column in near[np.argsort(row[near])[:MOST_COMPARED]].tolist()]
        for row in gaps
        for near in [np.flatnonzero(row <= reach)]
    ]


def _spot_of(entry: Entry) -> Spot:
    return Spot(entry.id, *circle_around(entry.record.locations[0]))


def _box_around(spots: list[Spot], reach: float) -> Box:
    _, lons, lats, radii = zip(*spots, strict=True)
    return Box(min(lons), min(lats), max(lons), max(lats)).widened(reach + max(radii))
