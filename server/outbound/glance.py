"""One quick GET whose status and headers matter. It follows no redirect and keeps no cookie."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

import aiohttp
from yarl import URL

from server.common.errors import Refusal
from server.outbound.client import USER_AGENT, failures_told, guarded_connector
from server.outbound.policy import checked_url, is_listed


class Glance(NamedTuple):
    status: int
    content_type: str
    headers: list[tuple[str, str]]  # their names in lower case
    body: bytes


def glance(url: str, headers: Mapping[str, str], most_bytes: int, seconds: float) -> Glance:
    with failures_told():
        return asyncio.run(_get(url, {"User-Agent": USER_AGENT, **headers}, most_bytes, seconds))


async def _get(url: str, headers: dict[str, str], most_bytes: int, seconds: float) -> Glance:
    connector = aiohttp.TCPConnector() if is_listed(checked_url(url)) else guarded_connector()
    async with (
        asyncio.timeout(seconds),
        aiohttp.ClientSession(connector=connector) as session,
        session.get(URL(url, encoded=True), headers=headers, allow_redirects=False) as reply,
    ):
        body = bytearray()
        async for piece in reply.content.iter_any():
            body += piece
            if len(body) > most_bytes:
                raise Refusal(f"It is larger than the limit of {most_bytes:,} bytes.")
        received = [(name.lower(), value) for name, value in reply.headers.items()]
        return Glance(reply.status, reply.content_type, received, bytes(body))
