"""Answers short reads one after another, on one thread, while the event loop waits.

SQLite lets go of the interpreter for every row, so threads that run side by side spend their time handing it over.
"""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, NamedTuple

from a2wsgi.wsgi import build_environ

from server.api.postponing import STATE, Postponed

PATIENCE_SECONDS = 0.015  # a request that takes longer is left to itself, and holds up no other


class _Reply(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes


class Lane:
    """An ASGI application around a WSGI one, for requests without a body whose replies are not streamed."""

    def __init__(self, application: Callable[..., Any], spare_threads: Executor) -> None:
        self._application = application
        self._own_thread, self._spare_threads = ThreadPoolExecutor(1), spare_threads
        self._latest: Future[_Reply | Postponed] | None = None

    def prepare(self, work: Callable[[], None]) -> None:
        """On its own thread."""
        self._own_thread.submit(work).result()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        reply = await self._run(scope, None)
        while isinstance(reply, Postponed):
            with suppress(Exception):  # which is the view's to handle
                await asyncio.wrap_future(reply.until)
            reply = await self._run(scope, reply.state)
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        await send({"type": "http.response.body", "body": reply.body})

    async def _run(self, scope: Any, state: object) -> _Reply | Postponed:
        environ: Any = build_environ(scope, io.BytesIO())  # type: ignore[arg-type]
        environ[STATE] = state
        if self._latest is None or self._latest.done():
            self._latest = reply = self._own_thread.submit(self._reply_to, environ)
            with suppress(TimeoutError):
                reply.result(PATIENCE_SECONDS)
        else:
            reply = self._spare_threads.submit(self._reply_to, environ)
        return reply.result() if reply.done() else await asyncio.wrap_future(reply)

    def _reply_to(self, environ: Any) -> _Reply | Postponed:
        started: list[Any] = []
        try:
            with closing(self._application(environ, lambda *head: started.extend(head))) as pieces:
                body = b"".join(pieces)
        except Postponed as postponed:
            return postponed
        status, headers = started
        encoded = [(name.lower().encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
        return _Reply(int(status[:3]), encoded, body)
