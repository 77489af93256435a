"""Other nodes' messages get threads of their own, and take one only once they have arrived whole and are signed."""

import asyncio
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

from a2wsgi import WSGIMiddleware

from server.community import answering, messages
from server.community.calling import DECLINED
from server.community.signing import Forged
from server.outbound.zones import network_of

THREADS, THREADS_PER_SENDER = 6, 2  # a sender has so many for each kind of message
MOST_WAITING, MOST_PER_NETWORK, MOST_PER_SENDER = 512, 128, 32
BODY_SECONDS = 10
PENALTY_SECONDS = 0.25  # for which a message that was one too many keeps its sender's turn


class PeerGate:
    """An ASGI application around Django's WSGI one."""

    def __init__(self, application: Callable[..., Any]) -> None:
        self._django = WSGIMiddleware(application, workers=THREADS)
        self._waiting: Counter[Hashable] = Counter()
        self._turns: dict[Hashable, asyncio.Semaphore] = {}

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not (kind := answering.kind_named(scope["path"].removeprefix(messages.PATH))):
            return await _refuse(send, DECLINED)
        try:
            body = await asyncio.wait_for(_body(receive, kind.request_bytes), BODY_SECONDS)
            if len(body) > kind.request_bytes:
                return await _refuse(send, 413)
            signer = messages.signer_of(kind, body)
        except TimeoutError:
            return await _refuse(send, 408)
        except Forged:
            return await _refuse(send, 401)
        network = network_of(scope["client"][0])
        sender = (network, signer, kind.name)
        limits = {None: MOST_WAITING, network: MOST_PER_NETWORK, sender: MOST_PER_SENDER}
        if any(self._waiting[whose] >= most for whose, most in limits.items()):
            return await _refuse(send, 429)
        self._waiting.update(limits.keys())
        try:
            async with self._turns.setdefault(sender, asyncio.Semaphore(THREADS_PER_SENDER)):
                if await self._pass_on(scope, body, send) == 429:
                    await asyncio.sleep(PENALTY_SECONDS)
        finally:
            self._waiting -= Counter(limits.keys())
            if sender not in self._waiting:
                del self._turns[sender]

    async def _pass_on(self, scope: Any, body: bytes, send: Any) -> int:
        statuses: list[int] = []

        async def whole_body() -> Any:
            return {"type": "http.request", "body": body}

        async def watched(message: Any) -> None:
            statuses.append(message.get("status", 0))
            await send(message)

        headers = {**dict(scope["headers"]), b"content-length": b"%d" % len(body)}  # a proxy may have sent it chunked
        await self._django(scope | {"headers": list(headers.items())}, whole_body, watched)
        return statuses[0]


async def _body(receive: Any, most_bytes: int) -> bytes:
    body, more = bytearray(), True
    while more and len(body) <= most_bytes:
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
    return bytes(body)


async def _refuse(send: Any, status: int) -> None:
    await send({"type": "http.response.start", "status": status, "headers": [(b"connection", b"close")]})
    await send({"type": "http.response.body"})
