"""All that one node tells another of a search, and what comes back."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from server.catalog.records import KINDS
from server.catalog.records import Kind as ResourceKind
from server.community.coarseness import FINEST_LEVEL
from server.community.messages import IdOrEmpty, Kind
from server.community.resources import Key, Resource
from server.geo.box import Box
from server.geo.cells import Cell
from server.search.interpretation import Genre
from server.search.parse import MAX_ALTERNATIVES, MAX_CHARACTERS, MAX_WORDS

Reach = Literal[30_000, 300_000, 3_000_000, 21_000_000]  # metres from the cell's middle, in steps that hide a radius

MOST_PLACES, MOST_TEXTS, MOST_CATEGORIES = 6_000, 250, 200
LONGEST_EXCERPT = 1_500
REPLY_BYTES = 5_000_000

Word = Annotated[str, Meta(min_length=1, max_length=MAX_CHARACTERS)]
Words = Annotated[tuple[Word, ...], Meta(min_length=1, max_length=MAX_WORDS)]
Few = Annotated[tuple[Word, ...], Meta(max_length=10)]


class Question(msgspec.Struct, frozen=True, omit_defaults=True):
    cell: Cell
    reach: Reach
    subjects: Annotated[tuple[Words, ...], Meta(max_length=MAX_ALTERNATIVES)] = ()
    categories: Annotated[tuple[Word, ...], Meta(max_length=MOST_CATEGORIES)] = ()  # that the words mean to the asker
    guesses: Annotated[tuple[Word, ...], Meta(max_length=MOST_CATEGORIES)] = ()  # for when the words find nothing
    # Where there are no other words, these are the subject: "vegan", "bikes available".
    needs: Few = ()
    live: Few = ()
    kinds: Annotated[tuple[ResourceKind, ...], Meta(max_length=len(KINDS))] = ()
    genre: Genre | None = None
    past: bool = False  # events that have ended count too
    landmarks: bool = False  # in place of a subject: whatever people say that they are near
    of: IdOrEmpty = ""  # the node whose mirrored resources are wanted, in place of the answerer's own

    def __post_init__(self) -> None:
        if not self.cell.exists(FINEST_LEVEL) or sum(map(len, self.subjects)) > MAX_WORDS:
            raise ValueError("No search asks that.")

    @property
    def region(self) -> Box:
        return Box.around(self.cell.box.centre, self.reach)


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    resources: Annotated[list[Resource], Meta(max_length=MOST_PLACES + MOST_TEXTS)] = []
    is_thinned: bool = False  # the cell holds more, and these are an even sample


class Wanted(msgspec.Struct, frozen=True):
    key: Key


class Found(msgspec.Struct, frozen=True):
    resource: Resource | None
    of: IdOrEmpty = ""


SEARCH = Kind("search", Question, Answer, request_bytes=16_384, reply_bytes=REPLY_BYTES, per_minute=1_200)
RESOURCE = Kind("resource", Wanted, Found, request_bytes=1_024, reply_bytes=500_000)
