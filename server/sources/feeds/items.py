"""What every format is read into."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from shapely.errors import ShapelyError

from server.catalog.records import FeedType, Severity
from server.common.errors import Refusal
from server.geo.location import Location

MOST_ITEMS = 50_000
# What the libraries raise over a value that makes no sense.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, ShapelyError)


class Area(NamedTuple):
    """One of those that a warning is for."""

    name: str
    shapes: tuple[Location, ...] = ()
    codes: tuple[tuple[str, str], ...] = ()  # each with its scheme first


class Item(NamedTuple):
    id: str
    title: str
    text: str = ""
    url: str = ""
    published: datetime | None = None
    language: str = ""  # as stated, such as "de-AT"
    labels: tuple[str, ...] = ()  # the publisher's own categories
    tags: Mapping[str, str] = {}
    locations: tuple[Location, ...] = ()  # as stated
    has_recording: bool = False
    # For events. A time without a zone is the local time of wherever the event is.
    is_event: bool = False
    starts: datetime | None = None
    ends: datetime | None = None
    venue: str = ""
    cancelled: bool = False
    # For warnings.
    severity: Severity = ""
    sender: str = ""
    areas: tuple[Area, ...] = ()
    translations: tuple[str, ...] = ()  # of the title


class Message(NamedTuple):
    """In the Common Alerting Protocol. It replaces or cancels those that it refers to."""

    id: str
    sent: datetime | None
    references: tuple[str, ...]
    cancels: bool
    blocks: tuple[Item, ...]  # one for each zone of severity


class Link(NamedTuple):
    """From an entry of an index to its full warning."""

    url: str
    entry: str
    version: str


@dataclass
class Document:
    title: str = ""
    description: str = ""
    site: str = ""
    language: str = ""
    generator: str = ""
    locations: tuple[Location, ...] = ()
    type: FeedType | None = None  # if the format settles it
    is_live: bool = False  # it lists what is so now
    is_whole: bool = True
    has_recurrence: bool = False
    is_a_page: bool = False  # a single web page, and no feed
    rest_seconds: int = 0  # for which it asks to be left alone
    items: list[Item] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    still_listed: set[str] = field(default_factory=set)  # messages and items that are in it, but were not read
    feeds: list[str] | None = None  # if it is a list of feeds
    faults: list[tuple[str, str]] = field(default_factory=list)  # why something was skipped, and what
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """One bad item harms no other, and is not taken to have left the feed."""
        check_count(len(self.items) + len(self.messages))
        try:
            yield
        except Unfit as reason:
            self.faults.append((str(reason), name))
        except MALFORMED:
            self.faults.append(("that could not be read", name))
            self.still_listed.add(name)


class Unfit(Exception):
    """An item is left out. The message goes on from "Skipped 3 items ..."."""


def check_count(items: int) -> None:
    if items > MOST_ITEMS:
        raise Refusal(f"It has more than the limit of {MOST_ITEMS:,} items.")


def digest(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=8).hexdigest()
