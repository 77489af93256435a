"""What search asks of an index. It returns candidates and nothing more: matching and ranking are search's."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from server.catalog.records import Entry
from server.geo.box import Box, Point
from server.geo.geodesic import HALF_MERIDIAN
from server.geo.location import Location
from server.index.selection import Bounds as Bounds
from server.index.selection import Selection
from server.index.terms import Clause
from server.language.duplicates import Fingerprint

OPENSEARCH = "OpenSearch"  # the name of that home


class Candidate(NamedTuple):
    """Ordered as results are. Neither this resource nor any later one sorts before `(at_least, id)`."""

    at_least: float  # metres; for a point, its exact distance, and for a text's its vagueness too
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


def circle_around(location: Location) -> tuple[float, float, float]:
    """As in a Spot."""
    if location.wkb is None:
        return location.lon, location.lat, 0.0
    box = location.box
    return *box.centre, box.radius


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


class Sighting(NamedTuple):
    age: float  # seconds from its start or its publication, in either direction
    id: int


class Size(NamedTuple):
    texts: int
    words: int


class Shelf(Protocol):
    """A resource is a candidate if it satisfies any of the clauses."""

    def spots_in(self, clauses: Sequence[Clause], box: Box, limit: int) -> list[Spot]:
        """In any order. It may list some that are only near the box, and a shape several times."""

    def terms_starting(self, start: str, limit: int) -> list[str]:
        """Words, whole names or addresses, alphabetically. Like the next, it may list some that are gone."""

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

    def best_by_words(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[int]:
        """Roughly: those with the most uses of the rarest terms."""

    def by_age(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[Sighting]:
        """In the order of age and id."""

    def select(self, clauses: Sequence[Clause], bounds: Bounds, counted: Iterable[str] = ()) -> Selection:
        """Every candidate. It can also tell how the `counted` terms are used."""

    def having_run(self, resources: Collection[int], run: Sequence[Collection[str]]) -> set[int]:
        """Those in whose text a term of each group follows one of the group before."""

    def recall(self, entries: Iterable[Entry]) -> None:
        """Spares `prose_of` taking their texts apart."""

    def fingerprints(self, resources: Collection[int]) -> dict[int, Fingerprint]: ...

    def sharing_keys(self, keys: Collection[int], moment: float | None) -> set[int]:
        """For each key of a fingerprint, the few texts with it that are closest in time."""


class Index(Shelf, Protocol):
    """It is itself the shelf of places. Texts lie apart, so that no number of them slows or crowds out a place."""

    @property
    def texts(self) -> Texts: ...

    @property
    def version(self) -> Hashable:
        """The same in every process. It changes when a place does, and not when only texts do."""

    def update(self, entries: Sequence[Entry], removed: Iterable[int] = (), ticket: int = 0) -> bool:
        """Adds or replaces the entries, and forgets the removed ids. All of them lose their links.

        It never undoes a write with a later ticket. Returns whether a place may have changed.
        """

    def link(self, links: Sequence[Link], ticket: int = 0) -> None:
        """With the ticket of the update that found them."""

    def links_from(self, resources: Collection[int]) -> list[Link]:
        """A link is found from either end, which is then its `resource`."""

    def compact(self) -> None:
        """Worth calling after many updates."""


class Home(Protocol):
    """Where the generations of an index are kept. One of them is published."""

    name: str

    def for_reading(self) -> Index: ...

    def for_writing(self, generation: str) -> Index:
        """It answers what linking asks, also of what it has just written."""

    def last_write(self) -> tuple[str, int]:
        """The published generation and its highest ticket, from a fresh look that shows whether it can be read."""

    def new_name(self, installation: str) -> str: ...

    def created(self, generation: str) -> AbstractContextManager[Index]: ...

    def publish(self, generation: str) -> None: ...

    def remove_leftovers(self) -> None:
        """All generations but the published one."""
