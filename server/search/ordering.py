"""The order of all results, and how a page takes it up where the last one ended."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from server.index.interface import BEFORE_ALL, Candidate
from server.search.attempts import Attempt
from server.search.cursors import Cursor, Stage
from server.search.matching import place_in_line
from server.search.query import Match
from server.search.ranking import Score
from server.search.shortlist import Ranked, repeats
from server.search.status_order import contenders


class Placed(NamedTuple):
    match: Match
    stage: Stage
    key: float  # within the stage, the least first
    score: Score | None = None
    more: int | None = None  # from the same site


def every_result(attempt: Attempt, wanted: int, cursor: Cursor | None) -> Iterator[Placed]:
    """By score, then the other places by distance, then the other texts by age.

    Where places go strictly by distance, as those of a kind do, they come before any text that is scored.
    """
    query = attempt.retrieval.query
    leads = query.ranked or bool(query.asked.status)
    stages: list[Stage] = ["score", "distance", "age"] if leads else ["distance", "score", "age"]
    for stage in stages[stages.index(cursor.stage) if cursor else 0 :]:
        after = cursor if cursor and cursor.stage == stage else None
        if stage == "score":
            yield from following(_scored(attempt), after)
        elif stage == "distance":
            yield from _by_distance(attempt, wanted, after, _scored(attempt) if leads else [])
        elif attempt.has_texts_apart:
            shown = {id for each in attempt.texts.ranked for id in each.match.ids}
            for age, match in attempt.texts.by_age(wanted, (after.value, after.id) if after else (-1, 0)):
                if match.entry.id not in shown and not _is_in_line(attempt, match):
                    yield Placed(match, "age", age)


def by_score(ranked: Sequence[Ranked]) -> list[Placed]:
    return [Placed(match, "score", -points.total, points) for match, points in ranked]


def following(placed: list[Placed], cursor: Cursor | None) -> list[Placed]:
    if cursor is None:
        return placed
    # Each new text changes how rare every word is, and so all scores a little. The order changes less.
    last = next((each for each in placed if each.match.entry.id == cursor.id and each.score), None)
    key = last.key if last else cursor.value
    return [each for each in placed if (each.key, each.match.entry.id) > (key, cursor.id)]


def _scored(attempt: Attempt) -> list[Placed]:
    query = attempt.retrieval.query
    if query.asked.status:
        compared = contenders(attempt.retrieval)
        return by_score(attempt.ranked) + [Placed(each.match, "score", each.key[0]) for each in compared]
    if query.ranked or not attempt.has_texts_apart:
        return by_score(attempt.ranked)
    return by_score([each for each in attempt.texts.ranked if not _is_in_line(attempt, each.match)])


def _by_distance(attempt: Attempt, wanted: int, cursor: Cursor | None, earlier: list[Placed]) -> Iterator[Placed]:
    if attempt.places.is_complete and attempt.retrieval.query.in_line is None:
        return
    shown = {each.match.entry.id for each in earlier}
    for match in attempt.retrieval.by_distance(wanted, Candidate(cursor.value, cursor.id) if cursor else BEFORE_ALL):
        if match.entry.id not in shown and not any(repeats(match, each.match) for each in earlier):
            yield Placed(match, "distance", place_in_line(match).at_least)


def _is_in_line(attempt: Attempt, match: Match) -> bool:
    clause = attempt.retrieval.query.in_line
    return clause is not None and not any(map(match.terms.isdisjoint, clause))
