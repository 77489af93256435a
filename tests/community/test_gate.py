import asyncio
import threading

import httpx

from server.community import messages
from server.community.messages import HELLO, PATH, Nothing
from server.config import peer_gate


def test_one_sender_takes_neither_every_thread_nor_an_endless_queue(scripted, monkeypatch):
    monkeypatch.setattr(peer_gate, "MOST_PER_SENDER", 9)
    flooder, other, released, reached = scripted(), scripted(), threading.Event(), []

    def application(environ, start_response):
        reached.append(signer := messages.signer_of(HELLO, environ["wsgi.input"].read()))
        if signer == flooder.id:
            released.wait(60)
        start_response("200 OK", [])
        return [b""]

    async def scenario():
        transport = httpx.ASGITransport(peer_gate.PeerGate(application))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:

            async def status(body):
                return (await client.post(PATH + HELLO.name, content=body)).status_code

            flood = [asyncio.create_task(status(flooder.signed(HELLO, Nothing(), other))) for _ in range(10)]
            assert await next(asyncio.as_completed(flood)) == 429
            assert await status(other.signed(HELLO, Nothing(), flooder)) == 200
            assert [await status(body) for body in (b"x" * 200, b"x" * 2_000)] == [401, 413]
            assert reached.count(flooder.id) <= peer_gate.THREADS_PER_SENDER
            released.set()
            assert sorted(await asyncio.gather(*flood)) == [200] * 9 + [429]

    asyncio.run(scenario())
