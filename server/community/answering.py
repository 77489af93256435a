"""Answering other nodes."""

from collections.abc import Callable
from typing import Any

from server.common.errors import Refusal
from server.community import identity, messages, peers, tallies
from server.community.copies import parcels, serving
from server.community.crawling import errands, volunteering
from server.community.directory import holding
from server.community.messages import CLOCK_SECONDS, HELLO, Kind, Nothing, Untimely
from server.community.models import Peer
from server.community.search import answers
from server.community.search.protocol import RESOURCE, SEARCH
from server.outbound import zones

PER_NETWORK_AND_MINUTE = 6_000

# A handler is given the peer and its decoded request. It never waits for the network, and may raise a Refusal.
HANDLERS: dict[Kind[Any, Any], Callable[[Peer, Any], Any]] = {
    HELLO: lambda peer, request: Nothing(),
    holding.FIND: holding.find,
    holding.STORE: holding.store,
    parcels.MANIFEST: serving.manifest,
    parcels.PARCELS: serving.bodies,
    errands.FETCH: volunteering.fetch,
    SEARCH: answers.answer,
    RESOURCE: answers.look_up,
}


class Unwelcome(Refusal):
    pass


def kind_named(name: str) -> Kind[Any, Any] | None:
    return next((kind for kind in HANDLERS if kind.name == name), None)


def answer(kind: Kind[Any, Any], signed: bytes, ip: str) -> bytes:
    node = identity.own()
    received = messages.open_request(node.id, kind, signed)
    # In this order, so that neither a replay spends its signer's allowance, nor one key its neighbours'.
    if not tallies.is_first(f"{received.signer} {received.nonce}", 2 * CLOCK_SECONDS + 1):
        raise Untimely("The message has been received before.")
    tallies.spend(f"{kind.name} messages", received.signer, kind.per_minute)
    tallies.spend("messages", zones.network_of(ip), PER_NETWORK_AND_MINUTE)
    is_own = received.signer == node.id
    peer = Peer(id=node.id) if is_own else peers.note_call(received.signer, received.sender, ip)
    if not (kind is HELLO if is_own else peers.is_welcome(peer.rule, node)):
        raise Unwelcome("This node does not deal with yours.")
    reply = HANDLERS[kind](peer, messages.decoded(received.body, kind.request))
    return messages.reply(node.key, node.sender, signed, reply)
