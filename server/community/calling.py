"""Asking other nodes."""

import asyncio
import time
from dataclasses import dataclass
from typing import Generic

from django.conf import settings

from server.common.errors import Refusal
from server.community import identity, messages, peers, running
from server.community.messages import A, Kind, Q, Received
from server.community.models import Peer
from server.outbound import nodes, zones

DECLINED = 422
_MEANINGS = {
    400: "It does not understand this node, or does not answer to that name.",
    401: "It has another key than before.",
    403: "It does not deal with this node.",
    404: "No node is there, or its community is off.",
    409: "Its clock and this one's differ by more than two minutes.",
    DECLINED: "It declined the request.",
    429: "It says that it is asked too often.",
}


class Failed(Refusal):
    """The message is in this node's words, never the peer's."""

    def __init__(self, why: str, status: int = 0) -> None:
        super().__init__(why)
        self.status = status


@dataclass(frozen=True)
class Outcome(Generic[A]):
    peer: Peer
    reply: A | None
    error: str  # where there is no reply
    seconds: float


def ask(peer: Peer, kind: Kind[Q, A], request: Q, seconds: float) -> A:
    return running.start(call(peer, kind, request, seconds)).result()


async def outcome_of(peer: Peer, kind: Kind[Q, A], request: Q, seconds: float) -> Outcome[A]:
    began = time.monotonic()
    try:
        return Outcome(peer, await call(peer, kind, request, seconds), "", time.monotonic() - began)
    except Failed as failure:
        return Outcome(peer, None, str(failure), time.monotonic() - began)


async def call(peer: Peer, kind: Kind[Q, A], request: Q, seconds: float) -> A:
    """Notes the peer's health. Like the next, it runs on `running.loop()` alone."""
    began = time.monotonic()
    node = await running.read(_as_caller_of, peer.id)
    if not peer.address:
        raise Failed("It has no address at which it answers.")
    try:
        received, reply = await _exchange(node, peer, kind, request, began + seconds - time.monotonic())
    except Failed as failure:
        if failure.status != DECLINED:
            running.write(peers.note_failure, peer, str(failure))
        raise
    running.write(peers.note_answer, peer, received.sender, time.monotonic() - began)
    return reply


async def meet(id: str, address: str, teller_zone: str | None, seconds: float) -> Peer:
    """Finds out whether the node `id` is at `address`, and remembers it if so.

    Without a teller, the address is the operator's own word, and whichever node is there will do.
    """
    began = time.monotonic()
    node = await running.read(_as_caller_of, id)
    if await running.read(peers.is_blocked_at, address):
        raise Failed("The operator has blocked it.")
    try:
        ip = await asyncio.wait_for(zones.ip_of(address), seconds)
    except TimeoutError:
        ip = ""
    if not ip:
        raise Failed("Its name could not be looked up.")
    peer = Peer(id=id, address=address, zone=zones.zone_of(ip), network=zones.network_of(ip))
    if peer.zone == zones.NOWHERE or not (teller_zone is None or zones.may_name(teller_zone, peer.zone, node.zones)):
        raise Failed("Its address is neither public nor in a network that this node shares with it.")
    received, _ = await _exchange(node, peer, messages.HELLO, messages.Nothing(), began + seconds - time.monotonic())
    if received.signer == node.id:
        raise Failed("That is this node, or a copy of its data folder.")
    if teller_zone is not None and not _is_its_own(peer, received.sender.address):
        raise Failed("It gives another address as its own.")
    peer.id, peer.name, peer.claimed = received.signer, received.sender.name, received.sender.address
    return await running.write(peers.note_meeting, peer)


def _is_its_own(peer: Peer, stated: str) -> bool:
    """A go-between would answer with the right key too. A node that listens on every address is also on loopback."""
    is_same_port = peer.address.rpartition(":")[2] == stated.rpartition(":")[2]
    return stated == peer.address or (peer.zone == zones.LOOPBACK and is_same_port)


def _as_caller_of(id: str) -> identity.Node:
    """The rule is read for every message, so that a block holds at once in every process."""
    if not settings.COMMUNITY:
        raise Failed("The community is off.")
    node = identity.own()
    if id and not peers.deals_with(id, node):
        raise Failed("The operator does not allow it.")
    return node


async def _exchange(
    node: identity.Node, peer: Peer, kind: Kind[Q, A], request: Q, seconds: float
) -> tuple[Received, A]:
    signed = messages.request(node.key, node.sender, peer.id, kind, request)
    if len(signed) > kind.request_bytes:
        raise Failed("The request is too long to send.", DECLINED)
    try:
        async with asyncio.timeout(seconds):
            status, body = await nodes.post(
                peer.address + messages.PATH + kind.name, peer.zone, signed, kind.reply_bytes
            )
        if status != 200:
            raise Failed(_MEANINGS.get(status, f"It answered with status {status}."), status)
        received = messages.open_reply(signed, body)
        if peer.id not in ("", received.signer):
            raise Failed("The reply is signed by another node.")
        return received, messages.decoded(received.body, kind.reply)
    except TimeoutError:
        raise Failed("It did not answer in time.") from None
    except Failed:
        raise
    except Refusal as refusal:
        raise Failed(str(refusal)) from None
