"""Asks everyone who may know, side by side and under one deadline. Waiting for them takes no thread."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, get_args

from django.db import connection

from server.community import identity, peers, running
from server.community.bridges.engines import engines
from server.community.directory.reading import covering
from server.community.models import Peer
from server.community.search.parties import Heard, Holders, State, from_engine, from_node
from server.community.search.protocol import Question
from server.community.search.questions import Asking
from server.geo.geodesic import distance_range
from server.search.deliveries import Node
from server.search.remote import Remote

DEADLINE_SECONDS = 1.75  # which leaves time to rank and reply within two
MOST_NODES = 12
# An answer is used again for the later pages of a search, and a large one by any search that soon follows.
KEPT_SECONDS, LARGE_KEPT_SECONDS, LARGE = 300, 30, 500
MOST_KEPT_ANSWERS, MOST_KEPT_RESOURCES = 200, 15_000

_directory_readers = ThreadPoolExecutor(4, "community-covering")  # a bucket that is not at hand takes a lookup


class _Call(NamedTuple):
    began: float
    node: Node
    task: asyncio.Task[Heard]

    @property
    def heard(self) -> Heard:
        is_heard = self.task.done() and not self.task.cancelled()
        return self.task.result() if is_heard else Heard(self.node, "waiting")

    @property
    def size(self) -> int:
        return len(delivery.records) if (delivery := self.heard.delivery) else 0


_calls: dict[tuple[str, Asking], _Call] = {}  # the oldest first. Only `running.loop()` touches it


class Gathered(NamedTuple):
    nodes: list[Heard]  # one for each
    remote: Remote | None
    is_partial: bool


def gather(askings: list[Asking], *, heard: int | None, reuse_seconds: float) -> Future[Gathered]:
    """It is ready once `heard` of the nodes, or all, have answered or failed."""
    return running.start(_gather(askings, time.monotonic() + DEADLINE_SECONDS, heard, reuse_seconds))


def abandon() -> None:
    """For a process that is about to end, and whose calls to nodes that are down would fail while it does."""

    async def cancel_the_others() -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    running.start(cancel_the_others()).result()


async def _gather(askings: list[Asking], deadline: float, heard: int | None, reuse_seconds: float) -> Gathered:
    calls: list[tuple[Asking, _Call]] = []
    some_are_left_out = False
    for asking in askings:
        for engine in engines():
            if engine.may_answer(asking):
                calls.append(
                    (asking, _call(engine.node, asking, partial(from_engine, engine, asking, deadline), reuse_seconds))
                )
    placed = [each for each in askings if each.is_placed]
    found = [asyncio.wrap_future(_directory_readers.submit(_holders_for, each.question)) for each in placed]
    if found:
        await asyncio.wait(found, timeout=max(deadline - time.monotonic(), 0))
    for asking, lookup in zip(placed, found, strict=True):
        everyone, is_complete = lookup.result() if lookup.done() else ([], False)
        lookup.cancel()
        some_are_left_out |= len(everyone) > MOST_NODES or not is_complete
        for holders in everyone[:MOST_NODES]:
            ask = partial(from_node, holders, asking.question, deadline)
            calls.append((asking, _call(holders.node, asking, ask, reuse_seconds)))

    while waiting := [call for _, call in calls if not call.task.done()]:
        finished = {call.node.id for _, call in calls} - {call.node.id for call in waiting}
        if (heard is not None and len(finished) >= heard) or (left := deadline + 0.05 - time.monotonic()) <= 0:
            break
        await asyncio.wait([call.task for call in waiting], timeout=left, return_when=asyncio.FIRST_COMPLETED)
    return _gathered([(asking.question, call.heard) for asking, call in calls], some_are_left_out)


def _gathered(outcomes: list[tuple[Question, Heard]], some_were_left_out: bool) -> Gathered:
    worst: dict[str, Heard] = {}
    for question, heard in outcomes:
        heard = heard._replace(state="answered") if question.landmarks and heard.state == "thinned" else heard
        worst[heard.node.id] = min(
            worst.get(heard.node.id, heard), heard, key=lambda each: get_args(State).index(each.state)
        )
    found, landmarks = (
        [
            each.delivery
            for question, each in outcomes
            if question.landmarks == kind and each.delivery and each.delivery.records
        ]
        for kind in (False, True)
    )
    now = time.time()
    remote = Remote(found, now, Remote(landmarks, now) if landmarks else None) if found or landmarks else None
    is_partial = some_were_left_out or any(each.state != "answered" for each in worst.values())
    return Gathered(list(worst.values()), remote, is_partial)


def _call(node: Node, asking: Asking, ask: Callable[[], Coroutine[Any, Any, Heard]], reuse_seconds: float) -> _Call:
    key, now = (node.id, asking), time.monotonic()
    if last := _calls.get(key):
        seconds = max(reuse_seconds, LARGE_KEPT_SECONDS * (last.size > LARGE))
        if not last.task.done() or now - last.began < seconds:
            return last
        del _calls[key]
    _calls[key] = call = _Call(now, node, asyncio.create_task(ask()))
    call.task.add_done_callback(lambda _: _forget_the_oldest())
    return call


def _forget_the_oldest() -> None:
    size, now = sum(call.size for call in _calls.values()), time.monotonic()
    for key, call in list(_calls.items()):
        if size <= MOST_KEPT_RESOURCES and len(_calls) <= MOST_KEPT_ANSWERS and now - call.began < KEPT_SECONDS:
            return
        size -= _calls.pop(key).size


def _holders_for(question: Question) -> tuple[list[Holders], bool]:
    """The nearest first, and whether those are all. It depends on the question alone, and so tells nothing more."""
    centre, region = question.cell.box.centre, question.region
    try:
        known = covering(region)
        covers = [each for each in known if any(cell.box.intersects(region) for cell in each.cells)]
        covers.sort(key=lambda each: (min(distance_range(centre, cell.box)[0] for cell in each.cells), each.peer.met))
        found: dict[str, Holders] = {}
        for cover in covers:
            if (origin := cover.of or cover.peer.id) not in found:
                found[origin] = _holders(origin, None if cover.of else cover.peer)
            found[origin].mirrors.extend([cover.peer] if cover.of else [])
        unwelcome = _unwelcome({cover.of for cover in covers if cover.of})
        return [holders for origin, holders in found.items() if origin not in unwelcome], known.is_complete
    finally:
        connection.close_if_unusable_or_obsolete()


def _holders(origin: str, peer: Peer | None) -> Holders:
    peer = peer or Peer.objects.filter(pk=origin).first() or Peer(id=origin)
    return Holders(node_of(peer), peer if peer.address else None, [])


def _unwelcome(origins: set[str]) -> set[str]:
    """A mirror brings neither this node's own resources back, nor those of one that it does not deal with."""
    node = identity.own() if origins else None
    return {id for id in origins if node and (id == node.id or not peers.deals_with(id, node))}


def node_of(peer: Peer) -> Node:
    return Node(peer.id, str(peer), peer.address)
