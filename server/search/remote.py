"""Other nodes' resources as further candidates, which are matched and ranked like the catalogue's."""

import heapq
import math
from collections.abc import Container, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import islice

import numpy as np

from server.catalog.status import current
from server.geo.cells import Cell
from server.index.interface import BEFORE_ALL, Candidate
from server.index.prose import PROSE_KINDS
from server.index.terms import NAME, category_term, whole_name_term
from server.language.tokens import words
from server.search.deliveries import REMOTE_SOURCE, Delivered, Delivery
from server.search.listings import Listing
from server.search.matching import matches, place_in_line
from server.search.parse import MAX_CHARACTERS
from server.search.query import Match, Query
from server.search.weights import UNKNOWN_HOURS_METRES

FAVOURITES = 40  # the first of a delivery, which are scored wherever they lie
NEAREST = 30
MOST_EXAMINED = 600
_ONLY_REMOTE = frozenset({REMOTE_SOURCE})


class Remote:
    """For one search. `landmarks` are only for finding the place that it measures from."""

    def __init__(self, deliveries: Sequence[Delivery], now: float, landmarks: "Remote | None" = None) -> None:
        self.deliveries, self.landmarks, self._now = deliveries, landmarks, now
        self.met: dict[int, Delivered] = {}  # by entry id
        # What `remote_twins` has worked out.
        self.twins: dict[int, list[Delivered]] = {}
        self.has_local_places: dict[Cell, bool] = {}

    def without(self, nodes: Container[str]) -> "Remote":
        rest = Remote([each for each in self.deliveries if each.node.id not in nodes], self._now, self.landmarks)
        rest.met, rest.has_local_places = self.met, self.has_local_places
        return rest

    def read(self, delivery: Delivery, position: int) -> Delivered | None:
        found = delivery[position]
        return found and self.met.setdefault(found.entry.id, found)

    def match(self, query: Query, found: Delivered | None, at: datetime) -> Match | None:
        if found is None:
            return None
        listing = Listing((found.entry,), current([found.status], self._now))
        return matches(query._replace(sources=_ONLY_REMOTE), listing, at)

    def by_distance(
        self,
        query: Query,
        at: datetime,
        after: Candidate = BEFORE_ALL,
        *,
        of_texts: bool = False,
        most_examined: int | None = None,
    ) -> Iterator[Match]:
        """In the order of `place_in_line`."""
        passed = -math.inf if of_texts else after.at_least - UNKNOWN_HOURS_METRES * bool(query.asked.when)
        candidates = heapq.merge(
            *(self._in_scope(query, each, passed, of_texts) for each in range(len(self.deliveries)))
        )
        waiting: list[tuple[float, int, Match]] = []
        seen = set[int]()
        for at_least, number, position in islice(candidates, most_examined):
            while waiting and waiting[0][0] < at_least:
                yield heapq.heappop(waiting)[2]
            match = self.match(query, self.read(self.deliveries[number], position), at)
            if match and match.entry.id not in seen and place_in_line(match) > after:
                seen.add(match.entry.id)
                heapq.heappush(waiting, (*place_in_line(match), match))
        yield from (match for _, _, match in sorted(waiting))

    def _in_scope(self, query: Query, number: int, passed: float, of_texts: bool) -> Iterator[tuple[float, int, int]]:
        delivery = self.deliveries[number]
        least, most = delivery.distance_bounds(query.origin)
        is_wanted = (delivery.is_a_text == of_texts) & (most >= passed)
        if query.radius is not None:
            is_wanted &= least <= query.radius
        for box in filter(None, (query.box, *(area.box for area in query.areas))):
            is_wanted &= delivery.distance_bounds(box.centre)[0] <= box.radius
        positions = np.flatnonzero(is_wanted)
        positions = positions[np.argsort(least[positions], kind="stable")]
        return ((float(least[position]), number, position) for position in positions.tolist())

    def likeliest_places(self, query: Query, at: datetime) -> list[Match]:
        nearest = islice(self.by_distance(query, at, most_examined=MOST_EXAMINED), NEAREST)
        favourites = (
            self.match(query, self.read(delivery, position), at)
            for delivery in self.deliveries
            for position in np.flatnonzero(~delivery.is_a_text)[:FAVOURITES].tolist()
        )
        return list({match.entry.id: match for match in (*nearest, *favourites) if match}.values())

    @cached_property
    def has_texts(self) -> bool:
        return any(delivery.is_a_text.any() for delivery in self.deliveries)

    def has_category(self, terms: frozenset[str]) -> bool:
        return any(category_term(each) in terms for delivery in self.deliveries for each in delivery.categories)

    def has_a_place_called(self, name: str) -> bool:
        return any(name in delivery.names for delivery in self.deliveries)

    def terms_sharing_an_end(self, mark: str, start: str, end: str, shortest: int, longest: int) -> list[str]:
        """As an index would list them, so that slips are corrected alike."""
        names = [
            words(record.name[:MAX_CHARACTERS])
            for delivery in self.deliveries
            for record in delivery.records[:FAVOURITES]
            if record.kind not in PROSE_KINDS
        ]
        terms = {word for name in names for word in name} if mark == NAME else {whole_name_term(n, "") for n in names}
        return sorted(
            term
            for term in terms
            if shortest <= len(term) <= longest and (term.startswith(start) or term.endswith(end))
        )
