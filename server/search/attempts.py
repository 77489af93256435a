"""One reading of a query, with the best of what it finds."""

from functools import cached_property
from typing import NamedTuple

from server.index.prose import PROSE_KINDS
from server.search import precedence, weights
from server.search.cursors import Mode
from server.search.preferences import Preferences
from server.search.query import Match
from server.search.ranking import Score, score
from server.search.retrieval import Retrieval
from server.search.shortlist import Ranked, Shortlist, shortlist
from server.search.text_shortlist import TextSearch


class Reading(NamedTuple):
    """Which interpretation, and how freely. A cursor carries it."""

    interpretation: int
    mode: Mode


class Attempt:
    def __init__(self, reading: Reading, retrieval: Retrieval, texts: TextSearch, preferences: Preferences) -> None:
        self.reading, self.retrieval, self.texts, self._preferences = reading, retrieval, texts, preferences
        self.places = shortlist(retrieval, preferences) if retrieval.query.ranked else Shortlist([])

    def of(self, retrieval: Retrieval) -> "Attempt":
        return Attempt(self.reading, retrieval, TextSearch(retrieval, self._preferences), self._preferences)

    @property
    def has_texts_apart(self) -> bool:
        """Whether some texts are ordered by score and age, and not by distance."""
        return bool(self.retrieval.query.text_ways) and self.retrieval.query.in_line != ()

    @cached_property
    def ranked(self) -> list[Ranked]:
        query = self.retrieval.query
        texts = self.texts.ranked if query.ranked and self.has_texts_apart else []
        return precedence.merged(query, self.places.ranked, texts)

    @property
    def best(self) -> Ranked | None:
        return self.ranked[0] if self.ranked else None

    @cached_property
    def first(self) -> Ranked | None:
        """By score or, without any, by distance or by age."""
        if self.best:
            return self.best
        match = None if self.places.is_complete else next(self.retrieval.by_distance(1), None)
        if match is None and self.has_texts_apart:
            match = next((match for _, match in self.texts.by_age(1)), None)
        return match and Ranked(match, self.score(match))

    @property
    def is_led_by_a_place(self) -> bool:
        return self.first is not None and self.first.match.entry.record.kind not in PROSE_KINDS

    @cached_property
    def worth(self) -> float:
        return self.first.score.total - self.retrieval.query.asked.cost if self.first else -1

    @property
    def words_are_known(self) -> bool:
        """Whether something has them, wherever and whenever that is."""
        index = self.retrieval.index
        return index.has_any(self.retrieval.clauses) or index.texts.has_any(self.texts.retrieval.clauses)

    def score(self, match: Match) -> Score:
        if match.entry.record.kind in PROSE_KINDS:
            return self.texts.score(match)
        return score(self.retrieval.query, match, self._preferences)


def is_good(attempt: Attempt) -> bool:
    """An article with the words "hotel" and "Berlin" is no reason not to look for hotels in Berlin."""
    query = attempt.retrieval.query
    if not query.ways:
        return attempt.first is not None
    if not attempt.places.ranked:
        return not query.ranked and (query.asked.order != "nearest" or attempt.first is not None)
    # That a famous place far away comes first does not make a nearer one any worse.
    return any(map(_is_good_enough, attempt.places.ranked))


def _is_good_enough(found: Ranked) -> bool:
    is_a_town = found.match.entry.record.kind == "locality"
    is_near = found.match.distance <= (weights.SAME_REGION_METRES if is_a_town else weights.GOOD_ENOUGH_METRES)
    return found.score.total >= weights.GOOD_ENOUGH or (found.score.text >= weights.GOOD_ENOUGH_TEXT and is_near)
