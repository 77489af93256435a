"""What this node offers to others, and where that lies."""

import time
from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet

from server.accounts.viewers import Viewer, Visibility
from server.catalog.models import MIRROR, Source
from server.catalog.reading import Sources, sources_for
from server.catalog.records import decode
from server.community import identity
from server.community.directory import tree
from server.geo.box import Box
from server.geo.cells import Cell, cover
from server.sources import demo

LARGEST_READ = 20_000  # resources. A larger source is taken to fill its box
REST_FACTOR = 50  # so that a source which keeps changing takes a fiftieth of a core at most


def shared() -> QuerySet[Source]:
    return Source.objects.filter(visibility=Visibility.SHARED).exclude(type=MIRROR)


def offered() -> QuerySet[Source]:
    node = identity.own()
    if is_withheld(node):
        return Source.objects.none()
    # Every new node has the demo city, which only a trial on a private network has a use for.
    return shared().exclude(name=demo.NAME) if node.is_public else shared()


def is_withheld(node: identity.Node) -> bool:
    """Keys are free, so whatever any node may ask for is open to anybody."""
    return settings.REQUIRE_SIGN_IN and not node.only_allowed


def sources() -> Sources:
    """The offered ones, as a search takes them."""
    ids, public = set(offered().values_list("id", flat=True)), sources_for(Viewer.ANONYMOUS)
    by_id = {id: source for id, source in public.by_id.items() if id in ids}
    return Sources(by_id, public.some_are_hidden or len(by_id) < len(public.by_id))


class _Reading(NamedTuple):
    edits: int
    cells: set[Cell]
    rest_until: float


class Survey:
    """The cells that the offered sources cover. A source is read again when it has changed."""

    def __init__(self) -> None:
        self._readings: dict[int, _Reading] = {}

    def cells(self) -> list[Cell]:
        self._readings = {source.pk: self._reading(source) for source in offered().only("edits", "box", "counts")}
        return tree.coarsened(cell for reading in self._readings.values() for cell in reading.cells)

    def _reading(self, source: Source) -> _Reading:
        if source.box and sum(source.counts.values()) > LARGEST_READ:
            return _Reading(-1, _cells_over(Box(*source.box), across=8), 0)
        last, began = self._readings.get(source.pk), time.thread_time()
        if last and (last.edits == source.edits or time.monotonic() < last.rest_until):
            return last
        cells = _cells_of(source)
        return _Reading(source.edits, cells, time.monotonic() + REST_FACTOR * (time.thread_time() - began))


def _cells_of(source: Source) -> set[Cell]:
    found: set[Cell] = set()
    for record in source.resources.order_by("-id").values_list("record", flat=True)[:LARGEST_READ].iterator():
        for location in decode(record).locations:
            found |= _cells_over(location.box, 4) if location.wkb else {Cell.at(location.point, tree.FINEST_LEVEL)}
    return found


def _cells_over(box: Box, across: int) -> set[Cell]:
    return {cell.at_most(tree.FINEST_LEVEL) for cell in cover(box, across)}
