"""A request takes one of the few threads only once its body has arrived whole, and is within the limits."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings

from server.api import clients
from server.api.admin.gate import ROOT as ADMIN
from server.api.json import BYTES_PER_VALUE, too_many_values, values_in
from server.api.positions import MAX_IMPORT_BYTES
from server.config.refusing import refuse

# A body may take this long, and a second more for each so many bytes. Nor may it pause for longer.
BODY_SECONDS, SLOWEST_BYTES_PER_SECOND = 60, 1_000
# Of one stranger. A class whose phones all open the app is one address with many requests.
THREADS_PER_STRANGER, MOST_WAITING, MOST_WAITING_BYTES = 4, 2_000, 200_000_000
IN_MEMORY_BYTES = 65_536
PIECE_BYTES = 1_000_000

Receive = Callable[[], Awaitable[Any]]


class _Refused(Exception):
    """With the arguments of `refuse`."""


@dataclass
class _Load:
    """What one stranger has under way."""

    requests: int = 0
    bytes: int = 0
    threads: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(THREADS_PER_STRANGER))


class ClientGate:
    """An ASGI application around the one that runs Django in threads."""

    def __init__(self, application: Callable[..., Awaitable[None]]) -> None:
        self._application = application
        self._loads: dict[str, _Load] = {}

    async def __call__(self, scope: Any, receive: Receive, send: Any) -> None:
        stranger = clients.stranger_at(scope["client"][0])
        load = self._loads.get(stranger) or _Load()
        if stranger:
            self._loads[stranger] = load
        load.requests += 1
        try:
            _check(load)
            await self._pass_on(scope, _paced(receive), send, load)
        except _Refused as refused:
            await refuse(send, *refused.args)
        finally:
            load.requests -= 1
            if not load.requests:
                self._loads.pop(stranger, None)

    async def _pass_on(self, scope: Any, receive: Receive, send: Any, load: _Load) -> None:
        headers, path = dict(scope["headers"]), scope["path"]
        stated, is_admins = int(headers.get(b"content-length", 0)), path.startswith(ADMIN)
        most = MAX_IMPORT_BYTES if _is_an_import(path) else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        has_body = stated or b"transfer-encoding" in headers
        if not has_body or (is_admins and stated > most):  # an upload is read only once its sender is known
            async with load.threads:
                await self._application(scope, receive, send)
            return
        if headers.get(b"content-encoding", b"").lower() not in (b"", b"identity"):
            raise _Refused(415, "Send the body uncompressed, without Content-Encoding.")
        if stated > most:
            raise _too_large(most)
        size = values = 0
        with SpooledTemporaryFile(IN_MEMORY_BYTES, dir=settings.DATA_FOLDER) as body:
            try:
                while True:
                    if (message := await receive())["type"] == "http.disconnect":
                        raise _Refused(408, "The body stopped coming, or came too slowly.", {"Connection": "close"})
                    piece = message.get("body", b"")
                    size, load.bytes, values = size + len(piece), load.bytes + len(piece), values + values_in(piece)
                    _check(load)
                    if size > most:
                        raise _too_large(most)
                    if values > most // BYTES_PER_VALUE and not is_admins:
                        raise _Refused(413, too_many_values(most))
                    _keep(piece, body)
                    if not message.get("more_body"):
                        break
                # Without its length, Django would take a chunked body for empty.
                length = [] if stated else [(b"content-length", b"%d" % size)]
                async with load.threads:
                    await self._application(scope | {"headers": [*scope["headers"], *length]}, _replay(body), send)
            finally:
                load.bytes -= size


def _is_an_import(path: str) -> bool:
    return path.startswith("/api/v1/devices/") and path.endswith("/import")


def _check(load: _Load) -> None:
    if load.requests > MOST_WAITING or load.bytes > MOST_WAITING_BYTES:
        raise _Refused(429, "Too much from here is waiting for an answer. Send less at once.", {"Retry-After": "5"})


def _too_large(most: int) -> _Refused:
    return _Refused(413, f"The body can be at most {most // 1_000_000} MB.")


def _keep(piece: bytes, body: IO[bytes]) -> None:
    try:
        body.write(piece)
        body.flush()
    except OSError as error:
        raise _Refused(503, f"The server cannot store the body: {error.strerror}.", {"Retry-After": "60"}) from error


def _paced(receive: Receive) -> Receive:
    """A client that is too slow counts as gone."""
    left: float = BODY_SECONDS

    async def paced() -> Any:
        nonlocal left
        began = time.monotonic()
        try:
            async with asyncio.timeout(min(left, BODY_SECONDS)):
                message = await receive()
        except TimeoutError:
            left = 0
            return {"type": "http.disconnect"}
        left += len(message.get("body", b"")) / SLOWEST_BYTES_PER_SECOND - (time.monotonic() - began)
        return message

    return paced


def _replay(body: IO[bytes]) -> Receive:
    body.seek(0)

    async def replay() -> Any:
        piece = body.read(PIECE_BYTES)
        return {"type": "http.request", "body": piece, "more_body": len(piece) == PIECE_BYTES}

    return replay
