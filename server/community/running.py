"""Each process talks to other nodes on one event loop of its own, so that waiting for them takes no thread."""

import asyncio
import atexit
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from django.db import connection

from server.outbound import nodes

T = TypeVar("T")

_starting = threading.Lock()
# Apart, so that no read waits behind a write that waits for the lock.
_readers, _writer = ThreadPoolExecutor(2, "community-read"), ThreadPoolExecutor(1, "community-write")


def loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _started()


def start(work: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, loop())


def read(function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
    """For the database, which an event loop must not touch."""
    return asyncio.wrap_future(_readers.submit(_with_connection, function, *arguments))


def write(function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
    """It is done even if nobody waits for it."""
    return asyncio.wrap_future(_writer.submit(_with_connection, function, *arguments))


@cache
def _started() -> asyncio.AbstractEventLoop:
    started = asyncio.new_event_loop()
    threading.Thread(target=started.run_forever, name="community", daemon=True).start()
    atexit.register(lambda: start(nodes.close()).result())
    return started


def _with_connection(function: Callable[..., T], *arguments: Any) -> T:
    try:
        return function(*arguments)
    finally:
        connection.close_if_unusable_or_obsolete()
