"""A channel layer that only wakes sockets, which then read rows.

Channels' own in-memory layer serves one process, and sweeps every channel on each call. Its Redis layer keeps each
group's members in Redis, and so loses them in a restart. Here Redis carries only the names of groups.
"""

import asyncio
import itertools
import random
from collections import defaultdict
from functools import cached_property
from typing import Any

from channels.layers import BaseChannelLayer

from server.common import wakeups

POLL_SECONDS = 20  # every socket is woken this often anyway, in case a wake-up was lost


class WakeLayer(BaseChannelLayer):  # type: ignore[misc]
    extensions = ["groups"]

    def __init__(self) -> None:
        super().__init__()
        self._numbers = itertools.count()
        self._woken: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._groups: dict[str, set[str]] = defaultdict(set)

    async def new_channel(self) -> str:
        return f"socket-{next(self._numbers)}"

    async def send(self, channel: str, message: dict[str, Any]) -> None:
        self._woken[channel].set()

    async def receive(self, channel: str) -> dict[str, Any]:
        woken = self._woken[channel]
        poll = asyncio.get_running_loop().call_later(POLL_SECONDS * random.uniform(0.5, 1), woken.set)
        try:
            await woken.wait()
        finally:
            poll.cancel()
            self._woken.pop(channel, None)
        return {"type": "wake"}

    async def group_add(self, group: str, channel: str) -> None:
        self._groups[group].add(channel)
        _ = self._listener

    async def group_discard(self, group: str, channel: str) -> None:
        self._groups[group].discard(channel)
        if not self._groups[group]:
            del self._groups[group]
        if (woken := self._woken.get(channel)) and woken.is_set():
            del self._woken[channel]

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        wakeups.send("sockets", [group])

    @cached_property
    def _listener(self) -> wakeups.Listener:
        listener = wakeups.Listener("sockets")
        asyncio.get_running_loop().add_reader(listener.socket, self._on_wakeups)
        return listener

    def _on_wakeups(self) -> None:
        topics = self._listener.topics()
        for group in self._groups if wakeups.EVERY_TOPIC in topics else topics:
            for channel in self._groups.get(group, ()):
                self._woken[channel].set()
