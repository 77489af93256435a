"""Asking one node, with its mirrors to fall back on, or one bridged engine. This runs on `running.loop()`."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec.structs import replace

from server.common.errors import Refusal
from server.community import calling
from server.community.bridges.engines import Engine
from server.community.models import Peer
from server.community.search.protocol import SEARCH, Question
from server.community.search.questions import Asking
from server.community.search.receiving import delivery_of
from server.search.deliveries import Delivery, Node

MIRRORS_AFTER_SECONDS = 0.6  # of silence from the node itself, which is still preferred until the deadline
GRACE_SECONDS = 0.25  # for one that failed the last time. It is asked all the same, which is how it is seen to be back
MOST_MIRRORS = 2

State = Literal["failed", "waiting", "mirrored", "thinned", "answered"]  # the worst first


class Heard(NamedTuple):
    node: Node
    state: State
    delivery: Delivery | None = None


class Holders(NamedTuple):
    """Those who have one node's resources."""

    node: Node
    itself: Peer | None
    mirrors: list[Peer]


_failing: set[str] = set()  # at searches, though they may answer a greeting
_unattended: set[asyncio.Task[Heard]] = set()


async def from_node(holders: Holders, question: Question, deadline: float) -> Heard:
    node, itself, _ = holders
    if itself is None:
        return await _from_mirrors(holders, question, deadline)
    is_down = not itself.is_up or node.id in _failing
    own = _noted(node, _from_peer(node, itself, question, deadline))
    await asyncio.wait([own], timeout=0 if is_down else MIRRORS_AFTER_SECONDS)
    if own.done() and own.result().delivery:
        return own.result()
    copies = asyncio.create_task(_from_mirrors(holders, question, deadline))
    await asyncio.wait([own], timeout=GRACE_SECONDS if is_down else None)
    if own.done() and own.result().delivery:
        return own.result()
    return await copies


async def from_engine(engine: Engine, asking: Asking, deadline: float) -> Heard:
    async def ask() -> Heard:
        with suppress(Refusal, TimeoutError):
            found = await asyncio.wait_for(asyncio.wrap_future(engine.search(asking)), deadline - time.monotonic())
            return Heard(
                engine.node, "answered", delivery_of(engine.node, engine.node.id, found, asking.question.region)
            )
        return Heard(engine.node, "failed")

    is_down, own = engine.node.id in _failing, _noted(engine.node, ask())
    await asyncio.wait([own], timeout=GRACE_SECONDS if is_down else None)
    return own.result() if own.done() else Heard(engine.node, "failed")


def _noted(node: Node, asking: Awaitable[Heard]) -> asyncio.Task[Heard]:
    """It goes on to its end, even if nobody waits."""

    async def note() -> Heard:
        heard = await asking
        (_failing.discard if heard.delivery else _failing.add)(node.id)
        return heard

    task = asyncio.create_task(note())
    _unattended.add(task)
    task.add_done_callback(_unattended.discard)
    return task


async def _from_mirrors(holders: Holders, question: Question, deadline: float) -> Heard:
    """The one that sends most, as a mirror may hold only some of the cells."""
    node, question = holders.node, replace(question, of=holders.node.id)
    mirrors = [each for each in holders.mirrors if each.is_up][:MOST_MIRRORS]
    asked = [_from_peer(node._replace(via=str(each)), each, question, deadline) for each in mirrors]
    copies = [heard.delivery for heard in await asyncio.gather(*asked) if heard.delivery]
    fullest = max(copies, key=lambda each: len(each.records), default=None)
    return Heard(fullest.node, "mirrored", fullest) if fullest else Heard(node, "failed")


async def _from_peer(node: Node, peer: Peer, question: Question, deadline: float) -> Heard:
    answer = (await calling.outcome_of(peer, SEARCH, question, deadline - time.monotonic())).reply
    if answer is None:
        return Heard(node, "failed")
    delivery = delivery_of(node, peer.id, answer.resources, question.region)
    return Heard(node, "thinned" if answer.is_thinned else "answered", delivery)
