"""Decides what is wanted of whom, and gives each node's copying a thread, so that a slow one holds up no other."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from django.conf import settings
from django.db import connection

from server.common.locks import lock
from server.community import identity
from server.community.copies import following, parcels
from server.community.copies.copying import Copying
from server.community.copies.following import Interest
from server.community.copies.mirroring import Planner
from server.community.directory import reading, tree
from server.community.models import Original, Peer
from server.geo.cells import Cell

ROUND_SECONDS = 2  # in each, a node is asked if it is followed or its copy is unfinished
MIRROR_SECONDS = 60  # any other is asked this often, and so are the mirrors of one that is away
NODES_AT_ONCE = 12  # each takes a connection to the database

logger = logging.getLogger(__name__)


class Rounds:
    def __init__(self) -> None:
        self._subscribers, self._planner = following.Subscribers(), Planner()
        self._threads: dict[str, threading.Thread] = {}
        self._rest_until: dict[str, float] = {}
        self._unfinished: set[str] = set()
        self._hands = threading.BoundedSemaphore(NODES_AT_ONCE)

    def __call__(self) -> None:
        interest = self._subscribers.interest()
        covers = reading.covering(tree.coarsened(interest.extent.cells)) if interest.extent.cells else []
        following.choose_nodes(interest, covers)
        everywhere = reading.covering(_the_world()) if settings.MIRROR_QUOTA else []
        self._planner.plan(everywhere)
        self._threads = {id: thread for id, thread in self._threads.items() if thread.is_alive()}
        for id in set(Original.objects.values_list("pk", flat=True)) - self._threads.keys():
            mirrors = list({each.peer.pk: each.peer for each in covers + everywhere if each.of == id}.values())
            self._threads[id] = threading.Thread(target=self._copy, args=(id, interest, mirrors), daemon=True)
            self._threads[id].start()

    def finish(self) -> None:
        for thread in self._threads.values():
            thread.join()

    def _copy(self, id: str, interest: Interest, mirrors: Sequence[Peer]) -> None:
        try:
            with self._hands, closing(connection), suppress(BlockingIOError), lock(f"copying-{id}", wait=False):
                for original in Original.objects.filter(pk=id).defer("manifest"):
                    copying = Copying(original, interest, mirrors)
                    is_eager = copying.is_in_touch and (original.is_followed or id in self._unfinished)
                    if ask := is_eager or self._rest_until.get(id, 0) <= time.time():
                        self._rest_until[id] = time.time() + MIRROR_SECONDS
                    self._unfinished.add(id)
                    if copying.run(ask=ask):
                        self._unfinished.discard(id)
        except Exception:
            logger.exception("Copying from node %s failed", id)


def _the_world() -> list[Cell]:
    """In a large community only the first parts are read in full, so each node has an order of its own."""
    own_id = identity.own().id
    return sorted((Cell(2, x, y) for x in range(4) for y in range(4)), key=lambda cell: parcels.digest_of(own_id, cell))
