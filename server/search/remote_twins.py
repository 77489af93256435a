"""Which of other nodes' resources are the same as one of this node's, or as each other."""

from collections.abc import Callable, Iterator

import numpy as np

from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import Entry, Record
from server.geo.box import Box, Point
from server.geo.cells import Cell
from server.geo.geodesic import distance
from server.index.copies import are_copies
from server.index.copy_linking import links_of_unindexed
from server.index.interface import Index
from server.index.likeness import FARTHEST_METRES, Traits, likeness
from server.index.linking import MOST_COMPARED, links_of
from server.index.prose import PROSE_KINDS
from server.index.shelf import ANYTHING
from server.search.deliveries import Delivered, Delivery
from server.search.remote import Remote

SAME_OBJECT_METRES = 3_000  # an id alone must not let a peer stand in for a place elsewhere
_SURROUNDINGS_LEVEL = 11
_KEEPING_OTHERS_IDS = ("osm", "mirror")


def twins_of(entry: Entry, remote: Remote) -> list[Delivered]:
    """The likeliest of each other node."""
    if entry.id in remote.twins:
        return remote.twins[entry.id]
    own = remote.met.get(entry.id)
    found: dict[str, Delivered] = {}
    for delivery in remote.deliveries:
        is_another = delivery.node.id not in found and not (own and own.node.id == delivery.node.id)
        if is_another and (twin := _twin_in(delivery, entry.record, remote)):
            found[delivery.node.id] = twin
    return remote.twins.setdefault(entry.id, list(found.values()))


def is_spoken_for(entry: Entry, remote: Remote, index: Index, sources: Sources, fits: Callable[[Entry], bool]) -> bool:
    """Whether a twin that `fits` the query is shown instead: this node's own, or else the one with the least id."""
    return any(map(fits, _local_twins(entry, remote, index, sources))) or any(
        twin.entry.id < entry.id and fits(twin.entry) and _is_mutual(twin.entry, entry, remote)
        for twin in twins_of(entry, remote)
    )


def _local_twins(entry: Entry, remote: Remote, index: Index, sources: Sources) -> Iterator[Entry]:
    record, is_a_text = entry.record, entry.record.kind in PROSE_KINDS
    if not (is_a_text or _has_places_around(record.locations[0].point, remote, index)):
        return
    for source in sources.by_id.values():
        same = source.type in _KEEPING_OTHERS_IDS and catalog.entry_by_own_id(source.id, record.source_id)
        if same and _is_the_same_object(same.record, record):
            yield same
    links = (links_of_unindexed(entry) if index.texts.size().texts else []) if is_a_text else links_of([entry], index)
    others = catalog.entries([link.other for link in links if link.other_source in sources.by_id])
    yield from (other for other in others if is_a_text or _is_mutual(other, entry, remote))


def _has_places_around(point: Point, remote: Remote, index: Index) -> bool:
    """For a traveller's results it seldom has, and one look then does for them all."""
    if (cell := Cell.at(point, _SURROUNDINGS_LEVEL)) not in remote.has_local_places:
        box = Box.around(cell.box.centre, cell.box.radius + SAME_OBJECT_METRES)
        remote.has_local_places[cell] = bool(index.spots_in([ANYTHING], box, 1))
    return remote.has_local_places[cell]


def _is_mutual(twin: Entry, entry: Entry, remote: Remote) -> bool:
    """A node lists a place once, so of two that are like a third only one is it."""
    return any(each.entry.id == entry.id for each in twins_of(twin, remote))


def _twin_in(delivery: Delivery, record: Record, remote: Remote) -> Delivered | None:
    position = delivery.by_own_id.get(record.source_id)
    same = None if position is None else remote.read(delivery, position)
    if same and _is_the_same_object(record, same.entry.record):
        return same
    if record.kind in PROSE_KINDS:
        texts = np.flatnonzero(delivery.is_a_text).tolist()
        alike = (remote.read(delivery, each) for each in texts if _may_be_copies(record, delivery.records[each]))
        return next((each for each in alike if each and _are_copies(record, each.entry.record)), None)
    if record.kind not in FARTHEST_METRES or not record.locations:
        return None
    location = record.locations[0]
    least, _ = delivery.distance_bounds(location.point)
    near = np.flatnonzero(least <= FARTHEST_METRES[record.kind] + 2 * location.box.radius)
    around = (remote.read(delivery, each) for each in near[np.argsort(least[near])[:MOST_COMPARED]].tolist())
    traits = Traits(record)
    rated = [(points, each) for each in around if each and (points := likeness(traits, Traits(each.entry.record)))]
    return max(rated, key=lambda pair: pair[0])[1] if rated else None


def _is_the_same_object(one: Record, other: Record) -> bool:
    if (one.kind, one.name, one.starts) != (other.kind, other.name, other.starts):
        return False
    if not (one.locations and other.locations):
        return one.url == other.url
    is_osm = one.source_id.startswith(("node/", "way/", "relation/"))
    return distance(one.locations[0].point, other.locations[0].point) <= SAME_OBJECT_METRES * is_osm


def _may_be_copies(one: Record, other: Record) -> bool:
    return one.name == other.name or one.url == other.url != ""


def _are_copies(one: Record, other: Record) -> bool:
    is_one_page = one.kind == other.kind == "page" and one.url == other.url != ""
    return is_one_page or are_copies(one, other, of_one_source=False)
