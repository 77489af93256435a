"""This node's part of the directory, as others ask for it. `find` is Kademlia's FIND_NODE and FIND_VALUE in one."""

from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from server.community import identity, peers, running
from server.community.directory import entries, overlay
from server.community.directory.entries import PLACES, SIGNED_BYTES, Signed
from server.community.messages import Address, Id, Kind
from server.community.models import Notice, Peer
from server.community.signing import Forged


class Find(msgspec.Struct):
    key: Id
    with_entries: bool = True


class Found(msgspec.Struct):
    nearest: Annotated[dict[Id, Address], msgspec.Meta(max_length=overlay.K + 1)] = {}
    entries: Annotated[list[tuple[Address, Signed]], msgspec.Meta(max_length=PLACES + 1)] = []


class Store(msgspec.Struct):
    entry: Signed


class Stored(msgspec.Struct):
    later: bool = False  # the sender's address has yet to be verified


FIND = Kind(
    "find", Find, Found, request_bytes=1_024, reply_bytes=(PLACES + 2) * SIGNED_BYTES * 3 // 2, per_minute=1_200
)
STORE = Kind("store", Store, Stored, request_bytes=2 * SIGNED_BYTES, reply_bytes=1_024)


class Contacts(NamedTuple):
    addresses: dict[str, str]  # of the welcome peers that are up, by id
    table: overlay.Table


def contacts() -> Contacts:
    up = peers.welcome().exclude(address="").filter(failures=0).order_by("met", "id")
    return _contacts(identity.own().id, tuple(up.values_list("id", "address")))


@lru_cache(maxsize=1)
def _contacts(own_id: str, up: tuple[tuple[str, str], ...]) -> Contacts:
    """The database has the peers, so every process has the same table, and a restart loses nothing."""
    return Contacts(dict(up), overlay.Table(own_id, (id for id, _ in up), running.loop()))


def find(peer: Peer, request: Find) -> Found:
    known = contacts()
    found = Found({id: known.addresses[id] for id in known.table.nearest(request.key) if id != peer.id})
    if request.with_entries:
        found.entries = [(entry.peer.address, bytes(entry.signed)) for entry in entries.under(request.key)]
        if (address := identity.own().address) and (own := Notice.objects.filter(pk=request.key).first()):
            found.entries.append((address, bytes(own.signed)))
    return found


def store(peer: Peer, request: Store) -> Stored:
    entry = entries.opened(request.entry)
    if entry.owner != peer.id:
        raise Forged("A node stores only its own entries.")
    if peer.address:
        entries.keep([entry])
    return Stored(later=not peer.address)
