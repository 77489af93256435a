"""The texts that a query scores, and the order of the rest."""

import heapq
import math
from collections.abc import Iterator
from datetime import UTC, timedelta, timezone
from functools import cached_property
from itertools import islice

from server.common.batches import batches
from server.geo.box import Box, Point
from server.geo.geodesic import HALF_MERIDIAN, distance
from server.index.interface import UNDATED_AGE, Bounds, Sighting
from server.search import text_weights as weights
from server.search.hours import span_of_publication, window_ahead
from server.search.preferences import Preferences
from server.search.query import Match
from server.search.ranking import Score
from server.search.retrieval import Retrieval
from server.search.shortlist import Ranked
from server.search.text_ranking import Statistics, points_for_age, points_for_distance, score_of_text

BEST_BY_WORDS = 40
NEAR_AND_NEW = 40  # chosen, without reading them, among the newest
NEWEST = 1_500
NEAREST = 10
WHILE_TYPING = 8  # every keystroke pays for them, and most are after a place
READ_AT_ONCE = 500
# Each text has its own time zone, where it may be another day, or even another week or month, than in UTC.
ZONES = (timezone(timedelta(hours=-12)), UTC, timezone(timedelta(hours=14)))
SLACK_SECONDS = 86_400


class TextSearch:
    def __init__(self, retrieval: Retrieval, preferences: Preferences) -> None:
        self._of_places, self._preferences = retrieval, preferences
        self._query, self._texts, self._at = retrieval.query, retrieval.index.texts, retrieval.at.timestamp()

    @cached_property
    def retrieval(self) -> Retrieval:
        return self._of_places.texts()

    def score(self, match: Match) -> Score:
        return score_of_text(self._query, match, self._statistics, self._preferences, self._at)

    @cached_property
    def ranked(self) -> list[Ranked]:
        """They do not depend on the page, which keeps paging stable."""
        if self._query.asked.order == "latest":
            return []
        found = {match.entry.id: match for match in self.retrieval.fetch(self._candidates())}
        scored = (Ranked(match, self.score(match)) for match in found.values())
        return sorted(scored, key=lambda each: (-each.score.total, each.match.entry.id))

    def by_age(self, wanted: int, after: tuple[float, int] = (-1, 0)) -> Iterator[tuple[float, Match]]:
        """Every match: the newest first, or of events the soonest."""
        while True:
            sightings = self.sightings(READ_AT_ONCE, after)
            for batch in batches(sightings, wanted):
                ages = {each.id: each.age for each in batch}
                yield from ((ages[match.entry.id], match) for match in self.retrieval.own(list(ages)))
            if len(sightings) < READ_AT_ONCE:
                return
            after = sightings[-1][:2]

    def sightings(self, limit: int, after: tuple[float, int] = (-1, 0)) -> list[Sighting]:
        return self._texts.by_age(self.retrieval.clauses, self._bounds, limit, after)

    def _candidates(self) -> list[int]:
        clauses = self.retrieval.clauses
        if self._query.unfinished and self._query.ways:
            return [each.id for each in heapq.nlargest(WHILE_TYPING, self.sightings(NEWEST // 10), key=self._promise)]
        newest = self.sightings(NEWEST)
        if len(newest) <= BEST_BY_WORDS + NEAR_AND_NEW:
            return [each.id for each in newest]
        has_words = any(way.manner != "anything" for way in self._query.text_ways)
        promising = heapq.nlargest(NEAR_AND_NEW * (2 - has_words), newest, key=self._promise)
        ids = [each.id for each in promising]
        if has_words:
            ids += self._texts.best_by_words(clauses, self._bounds, BEST_BY_WORDS)
        if self._query.nearness and len(newest) == NEWEST:
            # A world of fresh news must not hide last week's from around the corner.
            around = self._bounds._replace(box=Box.around(self._query.origin, weights.VAGUEST_ANYWHERE_METRES))
            local = self._texts.by_age(clauses, around, NEWEST)
            ids += [each.id for each in heapq.nlargest(NEAR_AND_NEW, local, key=self._promise)]
            ids += [each.id for each in islice(self.retrieval.nearest(clauses, NEAREST), NEAREST)]
        return list(dict.fromkeys(ids))

    def _promise(self, sighting: Sighting) -> float:
        age = 0 if sighting.is_on else weights.UNDATED_SECONDS if sighting.age == UNDATED_AGE else sighting.age
        metres = math.inf
        if self._query.nearness and sighting.lon is not None and sighting.lat is not None:
            metres = distance(self._query.origin, Point(sighting.lon, sighting.lat))
            metres = max(metres - (sighting.extent or 0), 0) + (sighting.vagueness or 0)
        return points_for_age(age) + self._query.nearness * points_for_distance(metres)

    @cached_property
    def _bounds(self) -> Bounds:
        query, (origin, radius, box) = self._query, self.retrieval.scope
        box = box or (Box.around(origin, radius) if radius < HALF_MERIDIAN else None)
        bounds = Bounds(self._at, -math.inf if query.asked.looks_back else self._at, box, query.published_since)
        if (when := query.asked.when) is None:
            return bounds
        nows = [self.retrieval.at.astimezone(zone) for zone in ZONES]
        spans = [span_of_publication(when, now) for now in nows]
        spans += [] if when.looks_back else [window_ahead(when, now) for now in nows]
        slack = SLACK_SECONDS * (when.relation != "past")
        start, end = min(spans)[0].timestamp() - slack, max(end for _, end in spans).timestamp() + slack
        return Bounds(self._at, start if when.looks_back else self._at, box, max(start, bounds.since), end)

    @cached_property
    def _statistics(self) -> Statistics:
        texts, words = self._texts.size()
        terms = {term for way in self._query.text_ways for notion in way.notions for term in notion.own}
        return Statistics(texts, words / max(texts, 1), self._texts.frequencies(terms))
