"""What a reply means for the crawl."""

import re
from email.message import Message
from typing import Any

from scrapy.http import HtmlResponse, Response

from server.common.errors import Refusal
from server.outbound.download import REDIRECTS, Version
from server.sources.feeds.dialects import dialect_of
from server.sources.feeds.readers.pages import NOT_TO_INDEX
from server.sources.formats import HEAD_BYTES
from server.sources.markup import web_url
from server.sources.robots import ROBOT
from server.sources.site.fetching import documents, sitemaps, web_pages
from server.sources.site.messages import Link, Outcome, Task

_GONE = (401, 403, 404, 410, 451)  # a page that has been closed to the crawler must not stay in search
_WITH_A_VALUE = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_IS_A_SITEMAP = re.compile(rb"<(urlset|sitemapindex)\b")


def outcome_of(task: Task, reply: Response) -> Outcome:
    headers: Any = reply.headers.to_unicode_dict()
    if reply.status == 304 and any(task.version):
        return Outcome(task.page, "unchanged")
    if reply.status in REDIRECTS and (onward := web_url(headers.get("Location", ""), reply.url)):
        return Outcome(task.page, "moved", links=(Link(onward, is_a_sitemap=task.is_a_sitemap),))
    if reply.status not in (200, 203):
        verdict: Any = "gone" if reply.status in _GONE else "failed"
        return Outcome(task.page, verdict, f"The server answered with status {reply.status}.")
    try:
        outcome = _read(task, reply)
    except Refusal as refusal:
        outcome = Outcome(task.page, "unfit", str(refusal))
    return outcome._replace(version=Version.of(headers))


def _read(task: Task, reply: Response) -> Outcome:
    body, wishes = reply.body, _wishes_in(reply)
    dialect = dialect_of(body[:HEAD_BYTES])
    if dialect in ("syndication", "json-feed") or (dialect == "ical" and body.count(b"BEGIN:VEVENT") > 1):
        return Outcome(task.page, "feed")
    if task.is_a_sitemap or (dialect is None and _IS_A_SITEMAP.search(body[:1_000])):
        return Outcome(task.page, "read", links=sitemaps.read(body, reply.url))
    if dialect != "html" and documents.is_a_document(body):
        if not wishes.isdisjoint(NOT_TO_INDEX):
            return Outcome(task.page, "read")
        disposition = Message()
        disposition["Content-Disposition"] = (reply.headers.get("Content-Disposition") or b"").decode(errors="replace")
        item, is_untitled = documents.read(body, reply.url, disposition.get_filename(""))
        return Outcome(task.page, "read", item=item, is_untitled=is_untitled)
    if dialect == "html" or isinstance(reply, HtmlResponse):
        return web_pages.read(task.page, reply.replace(cls=HtmlResponse).text, reply.url, wishes)
    raise Refusal("It is neither a page nor a document.")


def _wishes_in(reply: Response) -> set[str]:
    """A header may begin with the robot that it is for, as in "otherbot: noindex"."""
    wishes = set()
    for header in reply.headers.getlist("X-Robots-Tag"):
        robot, stated = re.findall(r"^(?:([\w-]+):)?(.*)", header.decode("latin-1").strip().lower())[0]
        if robot in ("", ROBOT.lower(), *_WITH_A_VALUE):
            wishes.update(re.findall(r"[\w:-]+", stated))
    return wishes
