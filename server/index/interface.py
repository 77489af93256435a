"""What search asks of an index. It returns candidates and nothing more: matching and ranking are search's."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from server.catalog.records import Entry
from server.geo.box import Box, Point
from server.geo.geodesic import HALF_MERIDIAN
from server.index.terms import Clause
from server.language.duplicates import Fingerprint

UNDATED_AGE = 1e12


class Candidate(NamedTuple):
    """Ordered as results are. Neither this resource nor any later one sorts before `(at_least, id)`."""

    at_least: float  # metres; for a point, its exact distance
    id: int


BEFORE_ALL = Candidate(-1.0, 0)


class Scope(NamedTuple):
    origin: Point
    radius: float = HALF_MERIDIAN
    box: Box | None = None


class Spot(NamedTuple):
    """A circle around one of a resource's locations."""

    resource: int
    lon: float
    lat: float
    radius: float


class Link(NamedTuple):
    """Two resources of different sources that may be the same place, or two copies of one text."""

    likeness: float
    resource: int
    source: int
    other: int
    other_source: int

    @property
    def reversed(self) -> "Link":
        return Link(self.likeness, self.other, self.other_source, self.resource, self.source)


class Bounds(NamedTuple):
    """Where and when texts are sought. Times are seconds since 1970."""

    at: float  # from which ages are counted
    ending_after: float
    box: Box | None = None
    since: float = -math.inf  # this leaves out nothing that has a time span
    until: float = math.inf


class Sighting(NamedTuple):
    """What is known of a text without reading it."""

    age: float  # seconds from its start or its publication, in either direction
    id: int
    site: str
    is_on: bool | None
    lon: float | None
    lat: float | None
    extent: float | None  # of an area, in metres from its marker
    vagueness: float | None


class Size(NamedTuple):
    texts: int
    words: int


class Shelf(Protocol):
    """A resource is a candidate if it satisfies any of the clauses."""

    def spots_in(self, clauses: Sequence[Clause], box: Box, limit: int) -> list[Spot]:
        """In any order. It may list some that are only near the box, and a shape several times."""

    def terms_starting(self, start: str, limit: int) -> list[str]:
        """In alphabetical order. Like the next, it may list terms that nothing has any more."""

    def terms_sharing_an_end(self, mark: str, start: str, end: str, shortest: int, longest: int) -> list[str]:
        """The words or whole names that start or end so and are this long, without their mark."""

    def has_any(self, clauses: Sequence[Clause]) -> bool: ...

    def nearest(
        self, clauses: Sequence[Clause], scope: Scope, wanted: int, after: Candidate = BEFORE_ALL
    ) -> Iterator[Candidate]:
        """Each located resource in scope once, lazily. `wanted` is a hint; those before `after` may be left out."""

    def most_prominent(self, clauses: Sequence[Clause], limit: int) -> list[int]: ...

    def unlocated(self, clauses: Sequence[Clause], after: int = 0) -> Iterator[int]:
        """Resources without a location, by id."""


class Texts(Shelf, Protocol):
    """Pages, feeds and events."""

    def size(self) -> Size: ...

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many texts have each."""

    def best_by_words(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[int]: ...

    def by_age(
        self, clauses: Sequence[Clause], bounds: Bounds, limit: int, after: tuple[float, int] = (-1, 0)
    ) -> list[Sighting]:
        """In the order of age and id."""

    def sharing_keys(self, keys: Collection[int], moment: float | None) -> dict[int, Fingerprint]:
        """For each key of a fingerprint, the few texts with it that are closest in time."""


class Index(Shelf, Protocol):
    """It is itself the shelf of places. Texts lie apart, so that no number of them slows or crowds out a place."""

    @property
    def texts(self) -> Texts: ...

    def update(self, entries: Sequence[Entry], removed: Iterable[int] = ()) -> None:
        """Adds or replaces the entries, and forgets the removed ids. All of them lose their links."""

    def link(self, links: Sequence[Link]) -> None: ...

    def links_from(self, resources: Collection[int]) -> list[Link]:
        """A link is found from either end, which is then its `resource`."""

    def compact(self) -> None:
        """Worth calling after many updates."""
