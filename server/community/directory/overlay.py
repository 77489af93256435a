"""The `kademlia` package's routing table and iterative lookup, over any transport. Ids and keys are 40 hex digits."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from kademlia.crawling import NodeSpiderCrawl
from kademlia.node import Node
from kademlia.routing import RoutingTable

K = 8  # the nodes that hold each key, and the size of a bucket
ALPHA = 3
MOST_MESSAGES = 64  # in one lookup, which a liar could otherwise lead on for ever

# Asks the node with this id, and gives the ids that it knows near the key. None if it fails.
Find = Callable[[str], Awaitable[list[str] | None]]


class Table:
    def __init__(self, own_id: str, contacts: Iterable[str], loop: asyncio.AbstractEventLoop) -> None:
        """The contacts that come first are preferred."""
        self._loop = loop
        self._table = RoutingTable(self, K, _node(own_id))
        for id in contacts:
            self.add(id)

    def add(self, id: str) -> None:
        self._table.add_contact(_node(id))

    def nearest(self, key: str) -> list[str]:
        # The package's `find_neighbors` stops at the first k of the adjacent buckets, which need not be the nearest.
        contacts = [node for bucket in self._table.buckets for node in bucket.get_nodes()]
        return [node.id.hex() for node in sorted(contacts, key=_node(key).distance_to)[:K]]

    def keys_to_refresh(self) -> list[str]:
        """One in each bucket that has room."""
        return [f"{random.randrange(*bucket.range):040x}" for bucket in self._table.buckets if len(bucket) < K]

    def call_ping(self, node: Node) -> asyncio.Future[None]:
        """The package asks this of a full bucket's oldest contact. Whoever makes a table leaves the dead out."""
        return self._loop.create_future()


async def look_up(own_id: str, table: Table, key: str, find: Find) -> list[str]:
    """The K nodes nearest to the key that answered, other than this one."""
    lookup = _Lookup(own_id, find)
    start = [_node(id) for id in table.nearest(key)]
    nearest = await NodeSpiderCrawl(lookup, _node(key), start, K, ALPHA).find()
    return [node.id.hex() for node in nearest]


class _Lookup:
    """What the package calls a protocol."""

    def __init__(self, own_id: str, find: Find) -> None:
        self._find, self._messages, self._useless = find, 0, {own_id}

    async def call_find_node(self, node: Node, key: Node) -> tuple[bool, Any]:
        self._messages += 1
        found = await self._find(node.id.hex()) if self._messages <= MOST_MESSAGES else None
        if found is None:
            self._useless.add(node.id.hex())
            return False, None
        return True, [(bytes.fromhex(id),) for id in found if id not in self._useless]


def _node(id: str) -> Node:
    return Node(bytes.fromhex(id))
