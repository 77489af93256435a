"""The texts that a query scores, and the order of the rest."""

import heapq
import math
from collections.abc import Iterator
from datetime import UTC, timedelta, timezone
from functools import cached_property

import numpy as np

from server.common.batches import batches
from server.geo.box import Box
from server.geo.geodesic import HALF_MERIDIAN
from server.index.bodies import Numbers
from server.index.prose import moment_of, prose_of
from server.index.selection import UNDATED_AGE, Bounds, Flags, Floats, Selection
from server.search.hours import span_of_publication, window_ahead
from server.search.preferences import Preferences
from server.search.query import Match
from server.search.ranking import Score
from server.search.retrieval import Retrieval
from server.search.shortlist import Ranked
from server.search.text_estimates import (
    counted_terms,
    estimates,
    may_be_nearer,
    may_match,
    outside_the_text,
    phrases_of,
)
from server.search.text_ranking import Statistics, ignores_age_of_pages, score_of_text

SCORED = 30
MOST_ROUNDS = 4  # of reading that many, where most of them turn out not to match
OF_SEVERAL_PLACES = 10
WHILE_TYPING = 8  # every keystroke pays for them, and most are after a place
SORTED_AT_ONCE = 500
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
        return [] if self._query.asked.order == "latest" else self.in_order(self._likeliest() + self._remote)

    @cached_property
    def _remote(self) -> list[Match]:
        """Other nodes send few texts, so all are scored."""
        if (remote := self._of_places.remote) is None or not remote.has_texts:
            return []
        return list(filter(self.retrieval.speaks, remote.by_distance(self._query, self.retrieval.at, of_texts=True)))

    def in_order(self, matches: list[Match]) -> list[Ranked]:
        scored = (Ranked(match, self.score(match)) for match in {each.entry.id: each for each in matches}.values())
        return sorted(scored, key=lambda each: (-each.score.total, each.match.entry.id))

    def by_age(self, wanted: int, after: tuple[float, int] = (-1, 0)) -> Iterator[tuple[float, Match]]:
        """Every match: the newest first, or of events the soonest."""
        theirs = [(self._age_of(match), match) for match in self._remote]
        theirs = sorted((each for each in theirs if _by_age(each) > after), key=_by_age)
        return heapq.merge(self._own_by_age(wanted, after), theirs, key=_by_age)

    def _age_of(self, match: Match) -> float:
        moment = moment_of(match.entry.record)
        return UNDATED_AGE if moment is None else min(abs(moment - self._at), UNDATED_AGE)

    def _own_by_age(self, wanted: int, after: tuple[float, int]) -> Iterator[tuple[float, Match]]:
        left = self.possible & self.following(after)
        while len(places := self.selection.least(self.ages, SORTED_AT_ONCE, left)):
            left[places] = False
            yield from self.read(places, wanted)

    def read(self, places: Numbers, at_once: int) -> Iterator[tuple[float, Match]]:
        """Those at these places of the selection that match, with their ages."""
        for batch in batches(self._with_the_phrases(places), at_once):
            ages = dict(zip(self.selection.ids[batch].tolist(), self.ages[batch].tolist(), strict=True))
            yield from ((ages[match.entry.id], match) for match in self.retrieval.own(list(ages)))

    def following(self, after: tuple[float, int]) -> Flags:
        age, id = self.resumed(after)
        return np.where(self.ages == age, self.selection.ids > id, self.ages > age)

    def resumed(self, after: tuple[float, int]) -> tuple[float, int]:
        """Each new text changes all estimates a little, so the last one shown is looked up again."""
        now = self.ages[self.selection.ids == after[1]]
        return (float(now[0]), after[1]) if len(now) and max(now[0], after[0]) < 0 else after

    @cached_property
    def selection(self) -> Selection:
        return self._texts.select(self.retrieval.clauses, self._bounds, counted_terms(self._query))

    @cached_property
    def possible(self) -> Flags:
        return may_match(self._query, self.selection)

    @cached_property
    def estimates(self) -> Floats:
        return estimates(self._query, self.selection, self._statistics)

    @cached_property
    def ages(self) -> Floats:
        """A site's pages have none. They lie between -1 and 0, the likeliest first."""
        found = self.selection
        if self._query.asked.order == "latest" or not ignores_age_of_pages(self._query):
            return found.ages
        return np.where(found["is_timeless"], self.estimates / -100 - 0.5, found.ages)

    def _with_the_phrases(self, places: Numbers) -> Iterator[int]:
        """In a long text, the postings suggest that a common word stands beside any other."""
        ids = self.selection.ids
        for batch in batches(map(int, places), SCORED):
            for phrase, may_be_elsewhere in self._phrases:
                having = self._texts.having_run(ids[batch].tolist(), phrase)
                batch[:] = [place for place in batch if may_be_elsewhere[place] or ids[place] in having]
            yield from batch

    @cached_property
    def _phrases(self) -> list[tuple[list[list[str]], Flags]]:
        return [(each, outside_the_text(each, self.selection)) for each in phrases_of(self._query, self.selection)]

    def _likeliest(self) -> list[Match]:
        query, found = self._query, self.selection
        if not len(found):
            return []
        wanted = WHILE_TYPING if query.unfinished and query.ways else SCORED
        matches: list[Match] = []
        likeliest = found.least(-self.estimates, MOST_ROUNDS * wanted, self.possible)
        for batch in batches(self._with_the_phrases(likeliest), wanted):
            matches += self.retrieval.fetch(found.ids[batch].tolist())
            if 2 * len({match.entry.id for match in matches}) > wanted:
                break
        if query.nearness and wanted == SCORED and (several := self.possible & (found["locations"] > 1)).any():
            at_best = self.estimates + may_be_nearer(query, found)
            matches += self.retrieval.fetch(found.ids[found.least(-at_best, OF_SEVERAL_PLACES, several)].tolist())
        return matches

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
        frequencies = {term: self.selection.frequency(term) for term in terms}
        for match in self._remote:
            texts, words = texts + 1, words + prose_of(match.entry.record).length
            frequencies |= {term: frequencies[term] + 1 for term in terms & match.terms}
        return Statistics(texts, words / max(texts, 1), frequencies)


def _by_age(aged: tuple[float, Match]) -> tuple[float, int]:
    return aged[0], aged[1].entry.id
