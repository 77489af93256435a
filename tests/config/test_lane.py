import asyncio
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import httpx

from server.api.postponing import STATE, Postponed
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


def test_requests_that_wait_for_other_nodes_hold_no_thread():
    answer, waiting = Future(), []

    def application(environ, start_response):
        if environ["PATH_INFO"] == "/waits" and environ[STATE] is None:
            waiting.append(environ)
            raise Postponed(answer, "resumed")
        start_response("200 OK", [])
        yield str(environ[STATE]).encode()

    async def ask_all(lane):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(lane), base_url="http://localhost") as client:
            others = [asyncio.create_task(client.get("/waits")) for _ in range(20)]
            while len(waiting) < len(others):
                assert (await client.get("/quick")).text == "None"
                await asyncio.sleep(0)
            answer.set_result(None)
            return await asyncio.gather(*others)

    with ThreadPoolExecutor(1) as spare, ThreadPoolExecutor(1) as loop_thread:
        replies = loop_thread.submit(asyncio.run, ask_all(Lane(application, spare))).result()
    assert {each.text for each in replies} == {"resumed"}
