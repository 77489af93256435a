"""What is asked for, and the query that it becomes."""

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


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    text: str = ""
    near: Point | None = None
    radius: float | None = None
    box: Box | None = None
    within: shapely.Geometry | None = None  # polygons inside `box`
    kinds: frozenset[Kind] = frozenset()
    source: str = ""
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


Manner = Literal[
    "anything", "name", "words", "kind", "ontology", "wordnet", "encoder",
    "start of a name", "spelling", "spare word", "street", "nearest kind", "live value",
]  # fmt: skip


class Way(NamedTuple):
    """One way in which a resource can satisfy the text."""

    manner: Manner
    clause: Clause
    words: tuple[Word, ...] = ()  # if it is scored word by word
    qualities: Mapping[str, float] = {}  # otherwise, the text score that each of these terms gives
    cost: float = 0.0


class Query(NamedTuple):
    """An interpretation with everything looked up, and every other condition, the viewer's among them."""

    asked: Interpretation
    ways: tuple[Way, ...]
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


class Match(NamedTuple):
    entry: Entry
    location: Location | None  # the nearest one
    distance: float  # infinite without a location
    ways: tuple[Way, ...] = ()  # those that it satisfies
    terms: set[str] = set()
    hours_unknown: bool = False  # where the query asks for a time
    listing: Listing = Listing(())  # the entry among its twins. Its status is there only if the query asks about it
    others: tuple["Match", ...] = ()  # of those twins that match too

    @property
    def ids(self) -> set[int]:
        return {self.entry.id, *self.listing.ids}
