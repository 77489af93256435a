"""What a crawl and its fetching process say to each other."""

from typing import Literal, NamedTuple

from server.outbound.download import UNKNOWN, Version
from server.sources.feeds.items import Item

AT_ONCE = 4  # downloads, without any delay
LONGEST_TEXT = 100_000
LONGEST_APOLOGY = 600  # the text of a page that only says that something is wrong


class Credentials(NamedTuple):
    user: str = ""
    password: str = ""
    form: str = ""  # the address of the page to sign in on. Without it, the password goes by Basic authentication
    header: str = ""  # such as "Cookie: session=..."


class Brief(NamedTuple):
    start: str
    trusted: str
    private_hosts: list[str]
    delay: float
    credentials: Credentials


class Task(NamedTuple):
    page: str  # its key
    url: str
    version: Version = UNKNOWN
    form: str | None = None  # the values to post
    is_a_sitemap: bool = False


class Relayed(NamedTuple):
    """What a helper got. Without a status it got no page, but may have troubled the site."""

    status: int = 0
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""


class Link(NamedTuple):
    url: str
    text: str = ""
    form: str | None = None
    is_a_sitemap: bool = False
    modified: float = 0  # as a sitemap has it


Verdict = Literal[
    "read",  # `item` is there if it may be indexed
    "unchanged",
    "moved",  # to its one link
    "feed",
    "gone",
    "forbidden",  # by robots.txt
    "unfit",  # no page or document, or one that cannot be read
    "failed",  # for now
    "halt",  # nothing more may be fetched from the site for now
]


class Outcome(NamedTuple):
    page: str  # its key
    verdict: Verdict
    reason: str = ""
    version: Version = UNKNOWN
    item: Item | None = None
    markup: str = ""  # of a web page
    canonical: str = ""  # the address that it gives as its own
    is_untitled: bool = False  # a document whose title is a guess
    links: tuple[Link, ...] = ()
    feeds: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()  # that robots.txt names. They come with the first outcome from a host
    rest_seconds: float = 0
