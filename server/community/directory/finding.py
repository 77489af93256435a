"""One lookup in the directory. What it learns goes into the database, from which searches read."""

import asyncio
from contextlib import suppress

from server.common.errors import Refusal
from server.community import calling, identity, running
from server.community.directory import entries, holding, overlay
from server.community.directory.holding import FIND, Find, Found
from server.community.models import Peer

MESSAGE_SECONDS = 3
MOST_MEETINGS = 200  # with nodes that one lookup hears of


class Lookup:
    """Runs on `running.loop()`."""

    def __init__(self, key: str, *, with_entries: bool) -> None:
        self._request = Find(key, with_entries)
        self._told: dict[str, dict[str, str]] = {}  # by id: the addresses that it is said to have, and from which zone
        self._peers: dict[str, asyncio.Task[Peer | None]] = {}
        self._seen: set[bytes] = set()
        self._keeping: list[asyncio.Task[None]] = []
        self._meetings = 0

    async def run(self) -> list[Peer]:
        """The nodes nearest to the key."""
        self._own_id, known = await running.read(lambda: (identity.own().id, holding.contacts()))
        nearest = await overlay.look_up(self._own_id, known.table, self._request.key, self._find)
        await asyncio.gather(*self._keeping)
        return [peer for id in nearest if (peer := await self._peer(id))]

    async def _find(self, id: str) -> list[str] | None:
        peer = await self._peer(id)
        if not (peer and peer.is_up):
            return None
        found = (await calling.outcome_of(peer, FIND, self._request, MESSAGE_SECONDS)).reply
        if found is None:
            return None
        for other, address in found.nearest.items():
            self._told.setdefault(other, {}).setdefault(address, peer.zone)
        self._take_entries(found, peer)
        return list(found.nearest)

    def _take_entries(self, found: Found, teller: Peer) -> None:
        for address, signed in found.entries:
            if signed not in self._seen:
                self._seen.add(signed)
                with suppress(Refusal):
                    entry = entries.opened(signed)
                    if entry.key == self._request.key and entry.owner != self._own_id:
                        self._told.setdefault(entry.owner, {}).setdefault(address, teller.zone)
                        self._keeping.append(asyncio.create_task(self._keep(entry)))

    async def _keep(self, entry: entries.Opened) -> None:
        if await self._peer(entry.owner):
            await running.write(entries.keep, [entry])

    def _peer(self, id: str) -> asyncio.Task[Peer | None]:
        if id not in self._peers:
            self._peers[id] = asyncio.create_task(self._known_or_met(id))
        return self._peers[id]

    async def _known_or_met(self, id: str) -> Peer | None:
        """Hearsay moves a known node only while that is down, and only to where its key then answers."""
        peer = await running.read(Peer.objects.filter(pk=id).exclude(address="").first)
        if peer and peer.is_up:
            return peer
        for address, teller_zone in list(self._told.get(id, {}).items())[:2]:
            if not (peer and peer.address == address) and self._meetings < MOST_MEETINGS:
                self._meetings += 1
                with suppress(calling.Failed):
                    return await calling.meet(id, address, teller_zone, MESSAGE_SECONDS)
        return peer
