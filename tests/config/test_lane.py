import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx

from server.config.lane import Lane


def test_a_slow_request_holds_up_no_other():
    released = threading.Event()

    def application(environ, start_response):
        if environ["PATH_INFO"] == "/slow":
            assert released.wait(120)
        start_response("201 Created", [("X-Query", environ["QUERY_STRING"])])
        yield from (b"from ", environ["PATH_INFO"].encode())

    async def ask_both(lane):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(lane), base_url="http://localhost") as client:

            async def quick():
                reply = await client.get("/quick?b")
                released.set()
                return reply

            return await asyncio.gather(client.get("/slow?a"), quick())

    with ThreadPoolExecutor(1) as spare, ThreadPoolExecutor(1) as loop_thread:
        replies = loop_thread.submit(asyncio.run, ask_both(Lane(application, spare))).result()
    assert [(each.status_code, each.headers["x-query"], each.text) for each in replies] == [
        (201, "a", "from /slow"),
        (201, "b", "from /quick"),
    ]
