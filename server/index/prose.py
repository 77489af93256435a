"""What is worked out from a page, a feed or an event, for the index and for search alike."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from server.catalog.records import Kind, Record
from server.geo.location import Location
from server.index.bodies import CHARACTERS_READ, REMEMBERED, Body, body_of
from server.index.bodies import PROSE as PROSE
from server.language.pieces import words_of_long
from server.language.stems import stem_in

PROSE_KINDS = frozenset[Kind]({"page", "feed", "event"})
TITLE_WEIGHT = 3.0  # a word in the title counts as this many in the text
LINK_WEIGHT = 2.0  # and one in a link to the page
MOST_LINK_TEXTS = 20


class Prose(NamedTuple):
    """A record's words as terms, in order."""

    title: tuple[str, ...]
    links: tuple[str, ...]
    body: Body

    @property
    def in_title(self) -> Counter[str]:
        return Counter(self.title)

    @property
    def in_text(self) -> Counter[str]:
        return self.body.counts

    @property
    def length(self) -> int:
        """Of the text, in words."""
        return self.body.length


def prose_of(record: Record) -> Prose:
    title, links = " ".join(record.names), " ".join(record.link_texts[:MOST_LINK_TEXTS])
    return Prose(_terms(title, record.language), _terms(links, record.language), body_of(record))


@lru_cache(maxsize=2 * REMEMBERED)
def _terms(text: str, language: str) -> tuple[str, ...]:
    return tuple(PROSE + stem_in(language, word) for word in words_of_long(text[:CHARACTERS_READ]))


def host_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""


def site_of(record: Record) -> str:
    """Empty if it has no address."""
    return host_of(record.url or record.tags.get("feed_url", "")).removeprefix("www.")


def moment_of(record: Record) -> float | None:
    """When an event starts, or anything else was published."""
    moment = record.starts or record.published
    return moment.timestamp() if moment else None


def is_timeless(record: Record) -> bool:
    """A site's page or a database's row. It is kept up to date, whenever it was first published."""
    return record.kind == "page" and record.feed is None


def is_an_incident(record: Record) -> bool:
    """An event that lasts as long as a live list has it. A quake stays listed for weeks, and is no news by then."""
    return record.kind == "event" and record.feed is not None and record.starts is not None and record.ends is None


def is_a_warning(record: Record) -> bool:
    return bool(record.severity) or (record.feed is not None and record.feed.type == "warnings")


def vagueness(record: Record, location: Location) -> float:
    """How far from any spot in the location the matter may be. A warning, though, holds for all of its area."""
    if location.wkb is None:
        return location.precision
    if is_a_warning(record):
        return 0.0
    return location.precision or (0.0 if record.kind == "event" else location.box.radius / 2)
