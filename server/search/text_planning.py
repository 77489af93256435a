"""The side of a query that is for pages, feeds and events."""

import math
from collections.abc import Iterator
from datetime import datetime

from server.common.times import DAY
from server.index.current import current_index
from server.index.prose import PROSE_KINDS
from server.index.terms import Clause, facet_term, kind_term
from server.search import guesses, text_weights
from server.search.attempts import Attempt
from server.search.cursors import Mode
from server.search.interpretation import Interpretation
from server.search.query import NO_FILTERS, Query, Request, Way
from server.search.ranking import ABOUT_KINDS
from server.search.references import Reference
from server.search.text_ways import SHORTEST_QUESTION, filter_clause, text_ways

# Few texts have every word of a question this long, and those that do need not be the best.
LONG_QUESTION, ENOUGH_ANSWERS = 5, 10


def is_only_for_texts(request: Request, asked: Interpretation) -> bool:
    by_kind = bool(request.kinds) and request.kinds <= PROSE_KINDS
    return by_kind or asked.only_texts or request.by_site or request.filters != NO_FILTERS


def with_texts(
    query: Query, request: Request, mode: Mode, reference: Reference | None, languages: frozenset[str], at: datetime
) -> Query:
    asked, fresh = query.asked, request.filters.fresh
    if (query.kinds and query.kinds.isdisjoint(PROSE_KINDS)) or asked.position:
        return query
    ways = tuple(text_ways(asked, loosely=mode == "loose"))
    if request.unfinished or mode == "forgiving":
        ways += tuple(_guessed_ways(query, ways, mode, languages))
    is_near = asked.here or (asked.where is not None and asked.where.relation == "near")
    is_placed = bool(request.near or request.box or reference)
    is_by_distance = not request.by_site and (asked.order == "nearest" or bool(asked.status))
    return query._replace(
        ranked=query.ranked if query.ways else not is_by_distance,
        text_ways=ways,
        text_filter=filter_clause(asked, request.filters, lists_feeds=request.kinds == {"feed"}),
        published_since=-math.inf if fresh is None else at.timestamp() - fresh * DAY,
        text_radius=_reach(asked, reference) if is_near and is_placed else None,
        nearness=is_placed * (text_weights.ASKED_FOR_NEARNESS if is_near else 1.0),
        in_line=() if is_by_distance else _among_places(query),
    )


def is_question(attempt: Attempt) -> bool:
    """Whether it is worth looking for texts that have only some of the words."""
    query = attempt.retrieval.query
    length = max((len(way.notions) for way in query.text_ways), default=0)
    if length < SHORTEST_QUESTION or query.asked.quoted or not query.ranked or query.asked.order == "latest":
        return False
    if attempt.places.ranked:
        return False
    exact = sum(each.score.manner == "text" for each in attempt.ranked)
    return exact < ENOUGH_ANSWERS if length >= LONG_QUESTION else not attempt.ranked and not attempt.words_are_known


def _reach(asked: Interpretation, reference: Reference | None) -> float | None:
    """The nearest pharmacy is of use at any distance, but a flood in Texas is not near Cagliari."""
    if reference:
        return text_weights.NEAR_METRES + (reference.area.size if reference.area else 0)
    return text_weights.NEAR_METRES if asked.order == "latest" else None  # where nothing else would tell near from far


def _among_places(query: Query) -> Clause | None:
    """Someone on the way to the library wants to know that it is closed today, but not what was written about it."""
    if query.ranked or not query.ways:
        return None
    return (frozenset({kind_term("event") if query.asked.when else facet_term("is", "announced")}),)


def _guessed_ways(query: Query, stated: tuple[Way, ...], mode: Mode, languages: frozenset[str]) -> Iterator[Way]:
    """By the words of titles. What some place or text has as it was typed is no slip."""
    asked, texts = query.asked, (index := current_index()).texts
    of_places = [way.clause for way in query.ways if way.manner in ("name", "words")]
    may_correct = mode == "forgiving" and not (
        index.has_any(of_places) or texts.has_any([way.clause for way in stated])
    )
    for words in () if asked.needs else asked.subjects:
        found = list(guesses.completing_ways(words, languages, texts)) if query.unfinished and not asked.where else []
        found += guesses.corrected_ways(words, languages, texts, asked.transliterated) if may_correct else ()
        yield from (way for way in found if way.manner not in ABOUT_KINDS and way.manner != "street")
