"""Runs the web processes."""

import logging
import os
import socket
import sys
from typing import Any

import uvicorn
from uvicorn.supervisors import Multiprocess

logger = logging.getLogger(__name__)


def listen(host: str, port: int, **options: Any) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, **options)


def run(application: str, workers: int, **options: Any) -> None:
    os.environ.setdefault("MALLOC_ARENA_MAX", "2")  # or glibc keeps what each thread has freed for that thread alone
    if workers > 1 and sys.platform == "linux":
        _EvenlyLoaded(uvicorn.Config(application, workers=workers, **options), sockets=[]).run()
    else:
        uvicorn.run(application, workers=workers, **options)


class _EvenlyLoaded(Multiprocess):
    """Gives each process a socket of its own, among which Linux spreads the connections.

    From a shared one, whichever process wakes first takes all that a client opens, and keeps them.
    """

    def keep_subprocess_alive(self) -> None:
        before = list(self.processes)
        super().keep_subprocess_alive()
        for process in set(before).difference(self.processes):
            logger.warning("A web process has died (%s), and was replaced", process.exitcode)

    @property
    def sockets(self) -> list[socket.socket]:
        config = self.config
        return [listen(config.host, config.port, reuse_port=True, backlog=config.backlog)]

    @sockets.setter
    def sockets(self, shared: list[socket.socket]) -> None:
        pass
