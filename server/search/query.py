"""What is asked for, and the query that it becomes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import shapely

from server.accounts.profiles import BLANK, Profile
from server.catalog.records import Entry, Kind
from server.geo.areas import Area
from server.geo.box import Box, Point
from server.geo.location import Location
from server.index.terms import Clause
from server.search.interpretation import Interpretation
from server.search.listings import Listing


class Filters(NamedTuple):
    """On texts. Any of them leaves out every place."""

    language: str = ""
    country: str = ""  # the feed's
    fresh: float | None = None  # days
    podcast: bool | None = None
    feed_type: str = ""
    site: str = ""


NO_FILTERS = Filters()


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    text: str = ""
    near: Point | None = None
    radius: float | None = None
    box: Box | None = None
    within: shapely.Geometry | None = None  # polygons inside `box`
    kinds: frozenset[Kind] = frozenset()
    source: str = ""
    filters: Filters = NO_FILTERS
    by_site: bool = False  # one result for each
    at: datetime | None = None
    limit: int = 20
    cursor: str = ""
    language: str = ""
    profile: Profile = BLANK
    unfinished: bool = False  # the last word may be half typed


class Word(NamedTuple):
    """A typed word, and the terms that stand for it, each with what using it costs."""

    text: str
    in_name: Mapping[str, float]
    elsewhere: Mapping[str, float]  # in the kind, the text or the address
    is_prefix: bool = False


class Notion(NamedTuple):
    """A typed word, as texts may have it."""

    own: frozenset[str]  # its stems
    enough: frozenset[str]  # a text with any of these has it
    counts: Mapping[str, float]  # what each term counts for in the score


Manner = Literal[
    "anything", "name", "words", "kind", "ontology", "wordnet", "encoder",
    "start of a name", "spelling", "spare word", "street", "nearest kind", "live value", "text", "some words",
]  # fmt: skip


class Way(NamedTuple):
    """One way in which a resource can satisfy the text."""

    manner: Manner
    clause: Clause
    words: tuple[Word, ...] = ()  # if it is scored word by word
    qualities: Mapping[str, float] = {}  # otherwise, the text score that each of these terms gives
    cost: float = 0.0
    notions: tuple[Notion, ...] = ()  # if it is for texts
    least: int = 0  # of those, where its clause asks for any
    starts: tuple[str, ...] = ()  # a whole name or address whose term starts with one of these scores more


class Query(NamedTuple):
    """An interpretation with everything looked up, and every other condition, the viewer's among them."""

    asked: Interpretation
    ways: tuple[Way, ...]  # for places
    ranked: bool  # by score; otherwise strictly nearest first
    sources: frozenset[int]
    kinds: frozenset[Kind]
    origin: Point
    radius: float | None = None
    box: Box | None = None
    areas: tuple[Area, ...] = ()  # a location must touch them all
    hidden_sites: tuple[str, ...] = ()
    unfinished: bool = False  # some way may ask for the start of a word
    towns: Literal["named", "nearly named", "begun"] = "named"  # which of the gazetteer's places the words may mean
    text_ways: tuple[Way, ...] = ()
    text_filter: Clause = ()
    published_since: float = -math.inf
    text_radius: float | None = None  # how far "near" goes for them
    nearness: float = 1.0  # how much their distance counts
    in_line: Clause | None = None  # which of them come among the places that are ordered by distance


class Match(NamedTuple):
    entry: Entry
    location: Location | None  # the nearest one
    distance: float  # infinite without a location
    ways: tuple[Way, ...] = ()  # those that it satisfies
    terms: set[str] = set()
    hours_unknown: bool = False  # where the query asks for a time
    listing: Listing = Listing(())  # the entry among its twins. Its status is there only if the query asks about it
    others: tuple["Match", ...] = ()  # of those twins that match too
    vagueness: float = 0.0  # of a text's location, in metres

    @property
    def ids(self) -> set[int]:
        return {self.entry.id, *self.listing.ids}
