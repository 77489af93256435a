"""Keeps this node known to its neighbours, its routing table full and the root of the tree at hand."""

import time

from server.community import identity, running
from server.community.directory import entries, holding, tree
from server.community.directory.finding import Lookup
from server.geo.cells import ROOT

ROOT_KEY = entries.key_of(tree.under(ROOT))
ROOT_SECONDS = 60
REFRESH_SECONDS = 1_200


class Explorer:
    def __init__(self) -> None:
        self._neighbours: list[str] = []
        self._refresh_due = self._root_due = 0.0

    def __call__(self) -> None:
        own_id, now = identity.own().id, time.time()
        neighbours = holding.contacts().table.nearest(own_id)
        has_news, self._neighbours = not set(neighbours) <= set(self._neighbours), neighbours
        if not neighbours:
            return
        if has_news or now >= self._refresh_due:
            _look_up(own_id, with_entries=False)
        if has_news or now >= self._root_due:
            _look_up(ROOT_KEY, with_entries=True)
            # Once it is full it only says "look further down", and every node in the world asks the same few for it.
            self._root_due = now + (ROOT_SECONDS if len(entries.under(ROOT_KEY)) < tree.FULL else REFRESH_SECONDS)
        if now >= self._refresh_due:
            self._refresh_due = now + REFRESH_SECONDS
            for key in holding.contacts().table.keys_to_refresh():
                _look_up(key, with_entries=False)


def _look_up(key: str, *, with_entries: bool) -> None:
    running.start(Lookup(key, with_entries=with_entries).run()).result()
