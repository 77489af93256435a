"""What the owner of a crawl and a volunteer say to each other, and which addresses may be handed out at all."""

import mimetypes
from typing import Annotated
from urllib.parse import urlsplit

import msgspec

from server.community.messages import Kind

VOLUNTEERS = "crawl volunteers"  # a topic of the directory
PAGE_BYTES, LONGEST_URL = 2_000_000, 1_000
DOWNLOAD_SECONDS = 10
HTML = ("text/html", "application/xhtml+xml")
RELAYED_HEADERS = ("content-type", "x-robots-tag", "etag", "last-modified", "date")

HeaderText = Annotated[str, msgspec.Meta(pattern=r"^[ -~]{0,500}\Z")]


class Errand(msgspec.Struct, frozen=True):
    url: Annotated[str, msgspec.Meta(pattern=rf"^[!-~]{{1,{LONGEST_URL}}}\Z")]
    etag: HeaderText = ""
    modified: HeaderText = ""


class Fetched(msgspec.Struct, frozen=True):
    """The site's answer. Only a web page has headers and a body."""

    status: int = 0  # 0 if the volunteer has not asked for the page this time, and may another
    headers: Annotated[tuple[tuple[HeaderText, HeaderText], ...], msgspec.Meta(max_length=20)] = ()
    body: bytes = b""


FETCH = Kind("fetch", Errand, Fetched, reply_bytes=PAGE_BYTES * 4 // 3 + 30_000, per_minute=1_200)


def may_be_handed_out(url: str) -> bool:
    """A plain web page's. Without a query, an errand can neither act on a site nor carry anything to it."""
    is_plain = len(url) <= LONGEST_URL and url.isascii() and "?" not in url
    return is_plain and mimetypes.guess_type(urlsplit(url).path)[0] in (None, *HTML)
