"""Requests to other nodes, over connections that are kept."""

import socket
from functools import partial
from typing import Any

import aiohttp

from server.outbound import zones
from server.outbound.client import USER_AGENT, Unreachable, failures_told

KEPT_SECONDS = 4  # uvicorn closes an idle connection after five

_sessions: dict[str, aiohttp.ClientSession] = {}  # by zone


async def post(url: str, zone: str, body: bytes, most_bytes: int) -> tuple[int, bytes]:
    """The status, and the body of a 200. The caller sets the deadline, and always calls from the same event loop."""
    if zone not in _sessions:
        _sessions[zone] = _session(zone)
    with failures_told():
        async with _sessions[zone].post(url, data=body, allow_redirects=False) as reply:
            received = bytearray()
            while reply.status == 200 and (piece := await reply.content.readany()):
                received += piece
                if max(len(received), reply.content_length or 0) > most_bytes:
                    raise Unreachable(f"Its reply is larger than the limit of {most_bytes:,} bytes.")
            return reply.status, bytes(received)


async def close() -> None:
    while _sessions:
        await _sessions.popitem()[1].close()


def _session(zone: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            limit=0, keepalive_timeout=KEPT_SECONDS, socket_factory=partial(_socket_within, zone)
        ),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        headers={"User-Agent": USER_AGENT, "Accept-Encoding": "identity"},
    )


def _socket_within(zone: str, address_info: Any) -> socket.socket:
    family, kind, protocol, _, address = address_info
    zones.check(address[0], zone)
    return socket.socket(family, kind, protocol)
