"""From a request to the one query that answers it. Searches and subscriptions both start here."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from geonames import name_key
from server.catalog.reading import Sources
from server.catalog.records import Entry
from server.geo.box import Point
from server.geo.geodesic import distance
from server.index.current import current_index
from server.index.interface import BEFORE_ALL
from server.search import world
from server.search.matching import matches
from server.search.parse import parse
from server.search.query import Match, Query, Request
from server.search.retrieval import Retrieval, clause_for

# A town named like a kind of place ("Bar", "Tours") is what people mean when it is this near or this large.
NAMESAKE_TOWN_METRES = 25_000
NAMESAKE_TOWN_POPULATION = 100_000

NOWHERE = Point(0.0, 0.0)
_BATCH = 50


class Plan:
    def __init__(self, request: Request, sources: Sources) -> None:
        self.sources = sources
        self.known = {world.GEONAMES.id: world.GEONAMES, **sources.by_id}
        wanted = frozenset(id for id, source in self.known.items() if request.source in ("", source.name))
        origin = request.near or (request.box and request.box.centre) or sources.home or NOWHERE
        self.queries = [
            Query(reading, wanted, request.kinds, origin, request.radius, request.box, request.within)
            for reading in parse(request.text)
        ]

    @cached_property
    def chosen(self) -> int:
        """A kind of place is read as a name only when nothing of that kind is loaded, or a town is likelier."""
        for position, query in enumerate(self.queries[:-1]):
            if current_index().has_any(clause_for(query, self.sources)) and not _names_a_likely_town(query):
                return position
        return len(self.queries) - 1

    def matches(self, entry: Entry, at: datetime) -> Match | None:
        """Whether a search would find the entry, indexed yet or not."""
        found = [matches(query, entry, at) for query in self.queries]
        if all(found) or not any(found):
            return found[0] if found else None
        # The entry itself is of the kind, even if the index has no other.
        if found[0] and not _names_a_likely_town(self.queries[0]):
            return found[0]
        return found[self.chosen]

    def retrieval(self, at: datetime, reading: int) -> Retrieval:
        return Retrieval(current_index(), self.sources, self.queries[reading], at)

    def every_match(self, at: datetime) -> Iterator[Match]:
        """Nearest first, and without the gazetteer."""
        if self.queries:
            retrieval = self.retrieval(at, self.chosen)
            yield from retrieval.by_distance(retrieval.nearest(_BATCH), _BATCH, BEFORE_ALL)


def _names_a_likely_town(query: Query) -> bool:
    name = "".join(query.reading.words)
    return any(
        place.kind == "town"
        and name_key(place.name) == name
        and (
            place.population >= NAMESAKE_TOWN_POPULATION
            or distance(query.origin, Point(place.lon, place.lat)) <= NAMESAKE_TOWN_METRES
        )
        for place, _ in world.gazetteer().named(name)
    )
