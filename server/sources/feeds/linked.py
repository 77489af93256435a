"""Fetches the full warnings that an index links to. Each is fetched once."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import urlsplit

from server.common.errors import Refusal
from server.common.progress import Progress
from server.outbound.download import fetch
from server.sources.domains import registered_domain
from server.sources.feeds import reading
from server.sources.feeds.dialects import LIMITS, dialect_of
from server.sources.feeds.items import Document, Link

AT_ONCE = 4
MOST_SECONDS = 30  # the rest are left to the next run
_LIMITS = LIMITS._replace(most_bytes=5_000_000)


class Fetched(NamedTuple):
    version: str  # of its entry
    identifiers: list[str] | None  # None if the link leads to something else than a warning


def follow_links(
    document: Document, url: str, trusted: str, known: dict[str, Fetched], progress: Progress
) -> tuple[dict[str, Fetched], bool]:
    """Puts each warning in place of its entry. Returns what is known by entry, and whether that is all."""
    links = [link for link in document.links if url and _site_of(link.url) == _site_of(url)]
    known = {link.entry: known[link.entry] for link in links if link.entry in known}
    wanted = [link for link in links if link.entry not in known or known[link.entry].version != link.version]
    deadline, messages, missed = time.monotonic() + MOST_SECONDS, [], 0
    progress.start("Fetching warnings", len(wanted))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for link, full in zip(wanted, pool.map(lambda link: _read(link, trusted, deadline), wanted), strict=True):
            progress.advance()
            if full is None:
                missed += 1
                continue
            messages += [each._replace(references=(*each.references, link.entry)) for each in full.messages]
            document.faults += full.faults
            known[link.entry] = Fetched(link.version, [each.id for each in full.messages] if full.type else None)
    fetched = {entry: each.identifiers for entry, each in known.items() if each.identifiers is not None}
    document.items = [item for item in document.items if item.id not in fetched]
    document.messages = [message for message in document.messages if message.id not in fetched] + messages
    document.still_listed |= {identifier for identifiers in fetched.values() for identifier in identifiers}
    if fetched:
        document.type, document.is_live = "warnings", True
    if missed:
        document.notes.append(f"Linked warnings that were not fetched, and will be tried again: {missed:,}.")
    return known, not missed


def _read(link: Link, trusted: str, deadline: float) -> Document | None:
    if time.monotonic() > deadline:
        return None
    try:
        body = fetch(link.url, trusted=trusted, limits=_LIMITS)
        return reading.read(body, link.url) if dialect_of(body) in ("cap", "cap-json") else Document()
    except Refusal:
        return None


def _site_of(url: str) -> str:
    """An index speaks for its own site only."""
    return registered_domain(urlsplit(url).hostname or "")
