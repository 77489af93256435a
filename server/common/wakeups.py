"""Tells other processes that there are rows to read. A wake-up may be lost, so listeners poll too."""

import fcntl
import os
import select
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.db import transaction

from server.common import broker
from server.common.batches import batches

Audience = Literal["decider", "deliverer", "sockets"]

EVERY_TOPIC = "*"

_TOPICS_PER_DATAGRAM = 400
_of_thread = threading.local()
_sender = socket.socket(type=socket.SOCK_DGRAM)
_sender.setblocking(False)


def wake(audience: Audience, topics: Iterable[str] = ("",)) -> None:
    """Once the current transaction, if there is one, has committed. All of its topics go out together."""
    unsent = vars(_of_thread).setdefault(audience, {})
    unsent |= dict.fromkeys(topics)

    def send_all() -> None:
        send(audience, list(unsent))
        unsent.clear()

    transaction.on_commit(send_all)


def send(audience: Audience, topics: list[str]) -> None:
    """Through Redis or, without it, to the processes of this data folder."""
    for batch in batches(topics, _TOPICS_PER_DATAGRAM):
        _send(audience, " ".join(batch).encode())


def _send(audience: Audience, message: bytes) -> None:
    if broker.attempt(lambda redis: redis.publish(_channel(audience), message)) is None:
        with suppress(OSError):
            for name in os.listdir(_folder()):  # noqa: PTH208
                if name.startswith(audience):
                    _pass_on(int(name.rpartition("-")[2]), message)


def _pass_on(port: int, message: bytes) -> None:
    with suppress(OSError):
        _sender.sendto(message, ("127.0.0.1", port))


def _channel(audience: Audience) -> str:
    return f"hereabouts:{audience}"


class Listener:
    """Loopback UDP, since a Unix socket's path may not be as long as a data folder's can be."""

    def __init__(self, audience: Audience) -> None:
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        port = self.socket.getsockname()[1]
        _folder().mkdir(exist_ok=True)
        with (_folder() / "joining").open("a") as joining:
            fcntl.flock(joining, fcntl.LOCK_EX)
            _forget_the_dead(audience)
            # The lock on this file lasts as long as the process, and so tells the living from the dead.
            self._registration = (_folder() / f"{audience}-{port}").open("a")
            fcntl.flock(self._registration, fcntl.LOCK_EX)
        if settings.REDIS_URL:
            relay = partial(_pass_on, port)
            arguments = (_channel(audience), relay, partial(relay, EVERY_TOPIC.encode()))
            threading.Thread(target=broker.listen, args=arguments, daemon=True).start()

    def topics(self) -> set[str]:
        """All that have arrived."""
        found: set[str] = set()
        with suppress(BlockingIOError):
            while True:
                found.update(self.socket.recv(65_535).decode(errors="ignore").split())
        return found

    def wait(self, seconds: float) -> None:
        poller = select.poll()
        poller.register(self.socket, select.POLLIN)
        poller.poll(max(seconds, 0) * 1000)
        self.topics()


def _forget_the_dead(audience: Audience) -> None:
    for path in _folder().glob(f"{audience}-*"):
        with suppress(BlockingIOError), path.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


def _folder() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / "locks/listeners"
