"""Questions to the directory. They are answered from the database, which lookups keep fresh."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeVar

from server.common.errors import Refusal
from server.community import messages, running
from server.community.directory import entries, tree
from server.community.directory.exploring import ROOT_KEY
from server.community.directory.finding import Lookup
from server.community.models import Entry, Peer
from server.geo.box import Box
from server.geo.cells import Cell, cover

FRESH_SECONDS = 60  # after which a topic is looked up again, behind the reader's back
USABLE_SECONDS = 600  # after which the reader waits for that
MOST_TOPICS = 1_000

T = TypeVar("T")


class Cover(NamedTuple):
    peer: Peer
    of: str  # the id of the node that it mirrors, or empty if the cells are its own
    cells: list[Cell]  # those that touch what was asked for


class Covers(list[Cover]):
    is_complete = True  # unless the time ran out before every bucket had been looked up


class _Refresh(NamedTuple):
    began: float
    lookup: asyncio.Task[list[Peer]]


_refreshes: OrderedDict[str, _Refresh] = OrderedDict()  # by key. Only `running.loop()` touches it


def covering(area: Box | Sequence[Cell], seconds: float = 0.5) -> Covers:
    """Other nodes, up or down. It waits only for a bucket that is not at hand, and then `seconds` at most.

    If buckets are left out, the first cells win.
    """
    cells = cover(area, across=4) if isinstance(area, Box) else area
    ranges = [cell.key_range for cell in cells]
    found, is_complete = entries.under(ROOT_KEY), True
    if len(found) >= tree.FULL:
        found, is_complete = running.start(_walk(ranges, time.monotonic() + seconds)).result()
    covers: dict[tuple[str, str], Cover] = {}
    for entry in found:
        for part in _parts(bytes(entry.value)):
            if cells := tree.touching(part.cells, ranges):
                known = covers.setdefault((entry.peer.id, part.of), Cover(entry.peer, part.of, [])).cells
                known += [cell for cell in cells if cell not in known]
    result = Covers(covers.values())
    result.is_complete = is_complete
    return result


def published(topic: str, shape: type[T], seconds: float = 5, max_age: float = FRESH_SECONDS) -> list[tuple[Peer, T]]:
    """What other nodes have under the topic, from a lookup no older than `max_age` if that ends in time."""
    found = []
    for entry in running.start(_read(topic, time.monotonic() + seconds, max_age)).result():
        with suppress(Refusal):
            found.append((entry.peer, messages.decoded(bytes(entry.value), shape)))
    return found


async def _walk(ranges: Sequence[tree.KeyRange], deadline: float) -> tuple[list[Entry], bool]:
    found = await tree.walk(ranges, lambda topic: _read(topic, deadline))
    if is_late := time.monotonic() >= deadline:  # so that the next reader finds the buckets that this one did not reach
        running.start(tree.walk(ranges, lambda topic: _read(topic, deadline + FRESH_SECONDS)))
    return found, not is_late


async def _read(topic: str, deadline: float, max_age: float = USABLE_SECONDS) -> list[Entry]:
    key, now = entries.key_of(topic), time.monotonic()
    if key != ROOT_KEY:  # which `exploring` keeps fresh
        last = _refreshes.get(key)
        age = now - last.began if last else float("inf")
        if not last or (last.lookup.done() and age >= min(FRESH_SECONDS, max_age)):
            _refreshes[key] = _Refresh(now, asyncio.create_task(Lookup(key, with_entries=True).run()))
            _refreshes.move_to_end(key)
        lookup = _refreshes[key].lookup
        if len(_refreshes) > MOST_TOPICS:
            _refreshes.popitem(last=False)
        if age >= max_age or (last and not last.lookup.done()):
            await asyncio.wait([lookup], timeout=max(deadline - now, 0))
    return await running.read(entries.under, key)


@lru_cache(maxsize=512)
def _parts(value: bytes) -> tuple[tree.Part, ...]:
    try:
        return messages.decoded(value, tree.Coverage).parts
    except Refusal:
        return ()
