"""Downloads: conditional, resumable, bounded in size and time, and checked at every redirect."""

import asyncio
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

import aiohttp

from server.common.errors import Refusal
from server.common.progress import SILENT, Progress
from server.outbound.client import USER_AGENT, Unreachable, failures_told, guarded_connector
from server.outbound.policy import checked_url, is_allowed_anyway

MOST_REDIRECTS = 8
SILENCE_SECONDS = 30
# A reply may take this long, and a second more for each so many bytes that have arrived.
GRACE_SECONDS, SLOWEST_BYTES_PER_SECOND = 60, 5_000
RESUMPTIONS = 5
DOCUMENT_BYTES = 64_000_000
HEAD_BYTES = 65_536
REDIRECTS = (301, 302, 303, 307, 308)


class Limits(NamedTuple):
    """Stricter than a large file's, for what should be small and quick."""

    most_bytes: int
    silence: float
    grace: float
    slowest: float  # bytes a second
    resumes: bool = True
    follows_redirects: bool = True


Sniffer = Callable[[bytes], Limits | None]  # gives the limits that a reply's first bytes call for


class Version(NamedTuple):
    """How a server tells one version of a file from another."""

    etag: str = ""
    modified: str = ""

    @classmethod
    def of(cls, headers: Mapping[str, Any]) -> "Version":
        """A file that was changed this very second can change again without its date doing so."""
        modified = headers.get("Last-Modified", "")
        return cls(headers.get("ETag", ""), "" if modified == headers.get("Date") else modified)

    @property
    def conditions(self) -> dict[str, str]:
        return {name: value for name, value in zip(("If-None-Match", "If-Modified-Since"), self, strict=True) if value}

    @property
    def strong(self) -> str:
        """What vouches that two pieces are of the same bytes."""
        return self.etag if self.etag and not self.etag.startswith("W/") else self.modified


UNKNOWN = Version()


class Download(NamedTuple):
    url: str  # after redirects
    version: Version


class NotModified(Exception):
    """The known version is still the current one."""


class Redirected(Exception):
    def __init__(self, url: str) -> None:
        self.url = url


class Declined(Refusal):
    def __init__(self, status: int, retry_after: float) -> None:
        super().__init__(f"The server answered with status {status}.")
        self.status, self.retry_after = status, retry_after


class _Partial(NamedTuple):
    """What is noted beside a file, so that another process can go on with it."""

    url: str = ""
    version: Version = UNKNOWN
    whole: bool = False


def download(
    url: str,
    target: Path,
    *,
    most_bytes: int = DOCUMENT_BYTES,
    trusted: str = "",
    known: Version = UNKNOWN,
    progress: Progress = SILENT,
    limits: Limits | None = None,
    sniff: Sniffer | None = None,
) -> Download:
    """Goes on with whatever an earlier call left at `target`. The host of the address `trusted` may be private."""
    limits = limits or Limits(most_bytes, SILENCE_SECONDS, GRACE_SECONDS, SLOWEST_BYTES_PER_SECOND)
    transfer = _Transfer(url, target, limits, trusted, known, progress, sniff)
    for _ in range(RESUMPTIONS):
        before = transfer.resumable_bytes()
        try:
            return asyncio.run(transfer.run())
        except Unreachable:
            if transfer.resumable_bytes() <= before:
                raise
    return asyncio.run(transfer.run())


def fetch(url: str, *, trusted: str = "", most_bytes: int = DOCUMENT_BYTES, limits: Limits | None = None) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        download(url, target := Path(folder, "reply"), most_bytes=most_bytes, trusted=trusted, limits=limits)
        return target.read_bytes()


def discard(target: Path) -> None:
    for path in (_note_of(target), target):
        path.unlink(missing_ok=True)


def _note_of(target: Path) -> Path:
    return target.with_name(f"{target.name}.note")


@dataclass
class _Transfer:
    url: str
    target: Path
    limits: Limits
    trusted: str
    known: Version
    progress: Progress
    sniff: Sniffer | None

    def resumable_bytes(self) -> int:
        partial = self._partial()
        is_resumable = self.limits.resumes and partial.version.strong and not partial.whole
        return self.target.stat().st_size if is_resumable else 0

    async def run(self) -> Download:
        with failures_told():
            return await self._follow_redirects()

    async def _follow_redirects(self) -> Download:
        url = self.url
        for _ in range(MOST_REDIRECTS + 1):
            partial, start = self._partial(), self.resumable_bytes()
            headers = (partial.version if partial.whole else self.known).conditions
            if start:
                headers = {"Range": f"bytes={start}-", "If-Range": partial.version.strong}
            async with self._session(url) as session, asyncio.timeout(self.limits.grace) as deadline:
                reply = await session.get(url, headers=headers, allow_redirects=False)
                async with reply:
                    if reply.status in REDIRECTS and "Location" in reply.headers:
                        url = urljoin(url, reply.headers["Location"]).replace(" ", "%20")
                        if not self.limits.follows_redirects:
                            raise Redirected(url)
                    elif reply.status == 304 and headers and not start:
                        if not partial.whole:
                            raise NotModified
                        return Download(url, partial.version)
                    elif start and (
                        reply.status == 416 or (reply.status == 206 and not _continues(reply, partial, start))
                    ):
                        discard(self.target)
                    elif reply.status == 200 or (start and reply.status == 206):
                        return Download(url, await self._save(reply, start if reply.status == 206 else 0, deadline))
                    else:
                        raise Declined(reply.status, seconds_to_wait(reply.headers.get("Retry-After", "")))
        raise Unreachable(f"The address redirects more than {MOST_REDIRECTS} times.")

    def _session(self, url: str) -> aiohttp.ClientSession:
        is_exempt = is_allowed_anyway(checked_url(url, self.trusted), self.trusted)
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector() if is_exempt else guarded_connector(),
            timeout=aiohttp.ClientTimeout(connect=self.limits.silence, sock_read=self.limits.silence),
            # Ranges count the bytes as sent, so a compressed reply could not be resumed.
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "identity" if self.limits.resumes else "gzip"},
        )

    async def _save(self, reply: aiohttp.ClientResponse, start: int, deadline: asyncio.Timeout) -> Version:
        version = self._partial().version if start else Version.of(reply.headers)
        is_compressed = reply.headers.get("Content-Encoding", "identity") != "identity"
        total = None if is_compressed or reply.content_length is None else start + reply.content_length
        self._check_size(total or 0)
        if (total or 0) - start > shutil.disk_usage(self.target.parent).free:
            raise Refusal(f"The disk has no room for the download's {(total or 0) / 1e6:,.0f} MB.")
        self.progress.start("Downloading (kB)", total and total // 1000)
        self.progress.advance(start // 1000)
        size, began, head = start, asyncio.get_running_loop().time(), b""
        if not start:
            discard(self.target)  # rather than overwritten, as a caller may have kept a link to it
        with self.target.open("ab", buffering=0) as file:
            self._note(UNKNOWN if is_compressed else version, whole=False)
            async for piece in reply.content.iter_any():
                if self.sniff and not start and size < HEAD_BYTES:
                    head += piece[: HEAD_BYTES - size]
                    if stricter := self.sniff(head):
                        self.limits, self.sniff = stricter, None
                        self._note(UNKNOWN, whole=False)  # or the next run would go on with it, unsniffed
                self._check_size(max(size + len(piece), total or 0))
                file.write(piece)
                self.progress.advance((size + len(piece)) // 1000 - size // 1000)
                size += len(piece)
                deadline.reschedule(began + self.limits.grace + (size - start) / self.limits.slowest)
        self._note(version, whole=True)
        return version

    def _check_size(self, size: int) -> None:
        if size > self.limits.most_bytes:
            discard(self.target)
            raise Refusal(f"The download is larger than the limit of {self.limits.most_bytes / 1e6:,.0f} MB.")

    def _partial(self) -> _Partial:
        with suppress(OSError, ValueError):
            url, version, whole = json.loads(_note_of(self.target).read_text())
            if url == self.url and self.target.exists():
                return _Partial(url, Version(*version), whole)
        return _Partial()

    def _note(self, version: Version, *, whole: bool) -> None:
        _note_of(self.target).write_text(json.dumps(_Partial(self.url, version, whole)))


def _continues(reply: aiohttp.ClientResponse, partial: _Partial, start: int) -> bool:
    """Some servers ignore If-Range, and send the rest of a file that has changed meanwhile."""
    is_same = Version.of(reply.headers).strong in ("", partial.version.strong)
    return is_same and reply.headers.get("Content-Range", "").startswith(f"bytes {start}-")


def seconds_to_wait(header: str) -> float:
    """By a Retry-After header."""
    with suppress(ValueError):
        return int(header) if header.isdecimal() else max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return 0
