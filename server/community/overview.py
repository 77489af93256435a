"""The community as the operator sees it."""

from typing import Any

from django.conf import settings

from server.common.times import iso
from server.community import identity, offer, peers
from server.community.models.peers import Peer
from server.sources import demo

OFF = "The community is off. Set HEREABOUTS_COMMUNITY=on, for the server and for this command."


def offer_in_words() -> list[str]:
    node = identity.own()
    if offer.is_withheld(node):
        return [
            "Nothing is offered to other nodes, as HEREABOUTS_REQUIRE_SIGN_IN is on and anybody can run a node.",
            "`hereabouts community only-allowed on` offers the shared sources to the nodes that you allow.",
        ]
    whom = "the nodes that you allow" if node.only_allowed else "any other node"
    names = ", ".join(f'"{source.name}" ({source.type})' for source in offer.offered().order_by("name"))
    lines = [f"Offered to {whom}: {names or 'nothing'}."]
    if node.is_public and offer.shared().filter(name=demo.NAME).exists():
        lines.append("The demo city is not offered at a public address, as every new node has it.")
    return [*lines, "`hereabouts source set NAME --visibility shared` offers a source, and `public` takes it back."]


def state_of(peer: Peer, node: identity.Node) -> str:
    if not peers.is_welcome(peer.rule, node):
        return "blocked" if peer.rule else "not allowed"
    if not peer.address:
        return "asks only" if peer.called_at else "not met"
    return "up" if peer.is_up else "down"


def known_peers() -> list[Peer]:
    return list(Peer.objects.order_by("-rule", "name", "address"))


def as_json() -> dict[str, Any]:
    node = identity.own()
    return {
        "on": settings.COMMUNITY,
        "id": node.id,
        "name": node.name,
        "address": node.address,
        "only_allowed": node.only_allowed,
        "offered": list(offer.offered().order_by("name").values_list("name", flat=True)),
        "peers": [_peer_as_json(peer, node) for peer in known_peers()],
    }


def _peer_as_json(peer: Peer, node: identity.Node) -> dict[str, Any]:
    return {
        **{field: getattr(peer, field) for field in ("id", "name", "address", "rule", "failures", "error")},
        "state": state_of(peer, node),
        "milliseconds": peer.milliseconds and round(peer.milliseconds, 1),
        "last_answer": peer.answered_at and iso(peer.answered_at),
        "last_call": peer.called_at and iso(peer.called_at),
    }
