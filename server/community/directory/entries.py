"""Signed entries, and the bounded store of other nodes' ones. Each node has its own entry under a key."""

import time
from collections.abc import Iterable
from typing import Annotated, NamedTuple

import msgspec

from server.common.locks import delete_any, writing
from server.community import messages, peers
from server.community.directory import tree
from server.community.messages import CLOCK_SECONDS, Id, Untimely
from server.community.models import Entry, Peer
from server.community.signing import Key, id_of, verified

LIFE_SECONDS = 3_600
VALUE_BYTES = 4_096
SIGNED_BYTES = VALUE_BYTES + 300
# A key's first places go to whoever comes. Of the rest, each network gets only a few.
PLACES, PLACES_PER_NETWORK = 128, 4
MOST_PER_PEER, MOST_PER_NETWORK, MOST = 500, 2_000, 20_000

Signed = Annotated[bytes, msgspec.Meta(max_length=SIGNED_BYTES)]


class _Content(msgspec.Struct):
    key: Id
    issued: float
    value: msgspec.Raw


class Opened(NamedTuple):
    owner: str
    key: str
    issued: float
    value: bytes  # JSON, or empty once withdrawn
    signed: bytes


def key_of(topic: str) -> str:
    return id_of(topic.encode())


def sign(signer: Key, key: str, issued: float, value: bytes) -> bytes:
    return signer.sign(b"entry", msgspec.json.encode(_Content(key, issued, msgspec.Raw(value or b"null"))))


def opened(signed: bytes) -> Opened:
    owner, content = verified(b"entry", signed)
    entry = messages.decoded(content, _Content)
    if not -CLOCK_SECONDS <= time.time() - entry.issued <= LIFE_SECONDS:
        raise Untimely("The entry has expired, or a clock is wrong.")
    return Opened(owner, entry.key, entry.issued, b"" if bytes(entry.value) == b"null" else bytes(entry.value), signed)


def under(key: str) -> list[Entry]:
    """Those in force, of welcome peers whose address is verified. Withdrawals are among them."""
    owners = peers.welcome().exclude(address="")
    found = Entry.objects.filter(key=key, issued__gt=time.time() - LIFE_SECONDS, peer__in=owners)
    return list(found.select_related("peer").order_by("pk"))


def keep(found: Iterable[Opened]) -> None:
    """An entry replaces only an older one of the same node, and none is dropped to make room."""
    for entry in found:
        same = Entry.objects.filter(key=entry.key, peer=entry.owner)
        if same.filter(issued__gte=entry.issued).exists():
            continue
        fields = {"issued": entry.issued, "value": entry.value, "signed": entry.signed}
        with writing():
            if same.exists():
                same.filter(issued__lt=entry.issued).update(**fields)
            elif (owner := peers.reachable(entry.owner)) and _has_room(entry.key, owner):
                Entry.objects.create(key=entry.key, peer=owner, **fields)


def forget_expired() -> None:
    delete_any(Entry.objects.filter(issued__lt=time.time() - LIFE_SECONDS))


def _has_room(key: str, owner: Peer) -> bool:
    taken = Entry.objects.filter(key=key).count()
    of_network = Entry.objects.filter(peer__network=owner.network)
    return (
        (taken < tree.OPEN_PLACES or (taken < PLACES and of_network.filter(key=key).count() < PLACES_PER_NETWORK))
        and Entry.objects.filter(peer=owner).count() < MOST_PER_PEER
        and of_network.count() < MOST_PER_NETWORK
        and Entry.objects.count() < MOST
    )
