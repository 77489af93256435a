"""Scrapy's way out, which holds it to the address policy and to limits on size and time."""

import asyncio
import re
from io import BytesIO

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from server.common.errors import Refusal
from server.outbound.client import failures_told, guarded_connector
from server.outbound.policy import checked_url, is_allowed_anyway

SILENCE_SECONDS = 15
# A reply may take this long, and a second more for each so many bytes that have arrived.
GRACE_SECONDS, SLOWEST_BYTES_PER_SECOND = 30, 200_000
MOST_DOCUMENT_BYTES = 200 * 2**20  # a plan or an agenda with its pictures is far larger than any page
_DOCUMENT_STARTS = (b"%PDF", b"PK\x03\x04")
_NOT_TEXT = re.compile(r"(image|audio|video|font)/|text/(css|javascript|event-stream)|multipart/", re.I)


class GuardedHandler(BaseDownloadHandler):
    """The host of the setting TRUSTED_ADDRESS may be private. The body of a picture, a film or a script is not read."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._trusted: str = crawler.settings["TRUSTED_ADDRESS"]
        self._most_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def download_request(self, request: Request) -> Response:
        session = self._session(is_allowed_anyway(checked_url(request.url, self._trusted), self._trusted))
        began = asyncio.get_running_loop().time()
        with failures_told():
            async with (
                asyncio.timeout(GRACE_SECONDS) as deadline,
                session.request(
                    request.method,
                    URL(request.url, encoded=True),
                    data=request.body or None,
                    headers=request.headers.to_tuple_list(),
                    allow_redirects=False,
                ) as reply,
            ):
                body = b"" if _NOT_TEXT.match(reply.content_type) else await self._body(reply, deadline, began)
        headers = Headers()
        for name, value in reply.raw_headers:
            headers.appendlist(name, value)
        return responsetypes.from_args(headers, request.url, body=body)(request.url, reply.status, headers, body)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, is_exempt: bool) -> aiohttp.ClientSession:
        if is_exempt not in self._sessions:
            self._sessions[is_exempt] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector() if is_exempt else guarded_connector(),
                timeout=aiohttp.ClientTimeout(connect=SILENCE_SECONDS, sock_read=SILENCE_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),  # Scrapy keeps the cookies, and unpacks within the limit
                auto_decompress=False,
            )
        return self._sessions[is_exempt]

    async def _body(self, reply: aiohttp.ClientResponse, deadline: asyncio.Timeout, began: float) -> bytes:
        body, start = BytesIO(), b""
        async for piece in reply.content.iter_any():
            start += piece[: 4 - len(start)]
            most = MOST_DOCUMENT_BYTES if any(each.startswith(start) for each in _DOCUMENT_STARTS) else self._most_bytes
            if max(body.tell() + len(piece), reply.content_length or 0) > most:
                raise Refusal(f"It is larger than the limit of {most // 2**20} MB.")
            body.write(piece)
            deadline.reschedule(began + GRACE_SECONDS + body.tell() / SLOWEST_BYTES_PER_SECOND)
        return body.getvalue()
