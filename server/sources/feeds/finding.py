"""Finds the feeds of a home page, and adds feeds as sources of their own."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from urllib.parse import urljoin

from django.db.models import Q

from server.accounts.viewers import Visibility
from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.locks import writing
from server.outbound.policy import checked_url, is_listed, leads_to_private_host
from server.sources.feeds import reading
from server.sources.feeds.items import Document
from server.sources.feeds.readers.pages import Page
from server.sources.job import Job
from server.sources.names import unused_name

MOST_FINDS = 2_000  # of one list or spider
MOST_TRIES = 10
SAME_FEED_SHARE = 0.8
USUAL_PATHS = ("/feed", "/rss.xml", "/feed.xml", "/atom.xml", "/index.xml", "/rss")
_INHERITED_OPTIONS = ("home", "country", "feed_type", "keep", "around", "radius")


def feeds_of(page: Page, get: Callable[[str], tuple[str, bytes]], most: int) -> list[str]:
    """The main one first. Each is fetched to see that it is a feed, and not another in a second format."""
    found: dict[str, set[str]] = {}
    for url in list(dict.fromkeys([*page.announced, *page.linked]))[:MOST_TRIES]:
        if len(found) < most and (feed := _feed_at(url, get)):
            titles = {item.title or item.url for item in feed.items}
            if not any(len(titles & other) > SAME_FEED_SHARE * len(titles | other) for other in found.values()):
                found[url] = titles
    guesses = (urljoin(page.item.url, path) for path in USUAL_PATHS)
    return list(found) or next(([url] for url in guesses if _feed_at(url, get)), [])


def add_finds(job: Job, urls: Iterable[str], origin: str) -> int:
    """Returns how many were new. One that it has added before is not added again, so that a removal lasts."""
    finder, offered = job.source, list(job.memory.get("offered", ()))
    options = {name: finder.options[name] for name in _INHERITED_OPTIONS if name in finder.options}
    added = 0
    for url in urls:
        try:
            is_inside = is_listed(checked_url(url, finder.trusted_address)) and not _is_inside(finder)
        except Refusal:
            job.report.skip("whose address is not allowed", url)
            continue
        if url in offered or Source.objects.filter(Q(address=url) | Q(memory__feed_url=url)).exists():
            continue
        if len(offered) >= MOST_FINDS:
            job.report.skip(f"beyond the limit of {MOST_FINDS:,} feeds", url)
            continue
        offered.append(url)
        added += 1
        if not job.mode.dry:
            with writing():
                Source.objects.create(
                    name=unused_name(url),
                    type="feed",
                    address=url,
                    options={} if finder.type == "spider" else options,
                    visibility=Visibility.PRIVATE if is_inside else finder.visibility,
                    origin=origin,
                    found_by=finder,
                    due=time.time(),
                )
    job.memory["offered"] = offered
    return added


def _is_inside(finder: Source) -> bool:
    """If so, the operator has already chosen who may see what a private host serves."""
    return "://" not in finder.address or leads_to_private_host(finder.address)


def _feed_at(url: str, get: Callable[[str], tuple[str, bytes]]) -> Document | None:
    with suppress(Refusal):
        final_url, body = get(url)
        document = reading.read(body, final_url)
        return document if document.feeds is None else None
    return None
