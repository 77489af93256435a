"""Gets a source's document. If its address is a home page, that is the page's main feed."""

import re
from urllib.parse import urlsplit

from server.catalog.models import Origin, Source
from server.catalog.reading import entry_by_own_id
from server.common.errors import Refusal
from server.outbound.download import Declined, Version, download
from server.sources import addresses
from server.sources.feeds import reading
from server.sources.feeds.dialects import LIMITS
from server.sources.feeds.finding import feeds_of
from server.sources.feeds.items import Document
from server.sources.feeds.readers import pages
from server.sources.feeds.records import FEED_ID
from server.sources.job import Job
from server.sources.spider.visitor import Visitor

MOST_FEEDS_OF_A_SITE = 10
_HOME_PATH = re.compile(r"(/[a-z]+(?=/|$))?/?(index\.\w+)?")  # or a section's, such as /blog
_GONE = (404, 410)


def get_document(job: Job) -> tuple[Document, str, list[str]]:
    """With the feed's address, and the other feeds of its home page. Raises NotModified."""
    if url := job.memory.get("feed_url"):
        try:
            return _fetched(job, url), url, []
        except Declined as declined:
            if declined.status not in _GONE:
                raise
            job.memory = {"offered": job.memory.get("offered", [])}  # its home page may say where it has moved
    with job.path.open("rb") as file:
        body = file.read(LIMITS.most_bytes + 1)
    url = job.source.address if addresses.is_web(job.source.address) else ""
    if not (url and reading.is_a_page(body)) or _was_a_feed(job.source):
        return reading.read(body, job.fetched_url, job.options.encoding), url, []
    return _of_page(job, pages.read(reading.decoded(body, job.options.encoding), job.fetched_url))


def _of_page(job: Job, page: pages.Page) -> tuple[Document, str, list[str]]:
    source, is_submitted = job.source, job.source.origin == Origin.SUBMISSION
    # Asking for a site's feeds is no crawl, so robots.txt is consulted only about what users submit.
    visitor, feeds = Visitor(source.trusted_address, is_a_robot=is_submitted), []
    if not is_submitted or _is_a_home_page(page.item.url):
        job.progress.start("Looking for feeds")
        feeds = feeds_of(page, visitor.get, 1 if is_submitted else MOST_FEEDS_OF_A_SITE)
    if feeds:
        job.memory = {"feed_url": feeds[0], "offered": job.memory.get("offered", [])}
        document = _fetched(job, feeds[0])
        document.notes.append(f"It is a web page, so its feed {feeds[0]} was read.")
        return document, feeds[0], feeds[1:] if source.found_by is None else []
    if not is_submitted:
        raise Refusal(
            "It is a web page, and offers no feed. Give the address of the file or the feed itself,"
            " or crawl the site with --type site."
        )
    if not (page.may_be_indexed and visitor.may_get(page.item.url)):
        raise Refusal("The site does not allow this page to be indexed.")
    return Document(addresses.site_name(page.item.url), items=[page.item], is_a_page=True), page.item.url, []


def _is_a_home_page(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and bool(_HOME_PATH.fullmatch(parts.path))


def _was_a_feed(source: Source) -> bool:
    """Then a web page in its place is an error page or a parked domain, whose feeds are not its own."""
    earlier = entry_by_own_id(source.pk, FEED_ID) if source.pk else None
    return earlier is not None and earlier.record.tags.get("feed_url") == source.address


def _fetched(job: Job, url: str) -> Document:
    path, known = job.folder / "feed", Version(*job.memory.get("version", ()))
    final_url, job.memory["version"] = download(
        url, path, trusted=job.source.trusted_address, known=known, limits=LIMITS
    )
    return reading.read(path.read_bytes(), final_url, job.options.encoding)
