"""Scores a page, a feed or an event by its words, its age and its distance."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

import numpy as np

from server.catalog.records import Record
from server.index.prose import (
    LINK_WEIGHT,
    PROSE,
    TITLE_WEIGHT,
    Prose,
    is_a_warning,
    is_an_incident,
    is_timeless,
    moment_of,
    prose_of,
)
from server.index.selection import Floats
from server.search import text_weights as weights
from server.search.preferences import Preferences
from server.search.query import Match, Notion, Query, Way
from server.search.ranking import Score, text_score

Amount = TypeVar("Amount", float, Floats)  # of one text, or of many at once


class Statistics(NamedTuple):
    texts: int
    usual_length: float
    frequencies: Mapping[str, int]

    def rarity(self, terms: frozenset[str]) -> float:
        """Of one word, which each language files under its own stem."""
        having = min(sum(self.frequencies.get(term, 0) for term in terms), self.texts)
        return math.log(1 + (self.texts - having + 0.5) / (having + 0.5))


def score_of_text(query: Query, match: Match, statistics: Statistics, preferences: Preferences, at: float) -> Score:
    record = match.entry.record
    ways = [way for way in match.ways if way.manner == "text"] or match.ways
    text, manner = max((_text_score(way, match, statistics), way.manner) for way in ways)
    text += weights.EVENT * (record.kind == "event")
    if record.kind == "feed" and manner in ("anything", "text"):
        title, notions = prose_of(record).title, [notion for way in ways for notion in way.notions]
        text -= weights.FEED_COST * all(notion.own.isdisjoint(title) for notion in notions)
    is_ageless = is_timeless(record) and ignores_age_of_pages(query)
    metres = weights.UNLOCATED_PAGE_METRES if is_ageless and not match.location else match.distance + match.vagueness
    metres = weights.UNLOCATED_METRES if metres == math.inf else metres
    return Score(
        text,
        weights.SEVERITY[record.severity] + weights.PROMINENCE * record.prominence,
        preferences.points_for(match),
        query.nearness * float(points_for_distance(metres)),
        manner,
        0.0 if is_ageless else float(points_for_age(_age(record, at))),
    )


def ignores_age_of_pages(query: Query) -> bool:
    """Unless it asks for news, or for nothing in particular."""
    return not query.asked.genre and any(way.manner != "anything" for way in query.text_ways)


def points_for_distance(metres: Amount) -> Amount:
    tenfolds: Amount = np.log10(1 + metres / weights.LOCAL_METRES)
    return -weights.TENFOLD_DISTANCE_COST * tenfolds


def points_for_age(seconds: Amount) -> Amount:
    tenfolds: Amount = np.log10(1 + seconds / weights.NEW_SECONDS)
    return -weights.TENFOLD_AGE_COST * tenfolds


def per_short_field(weight: float, length: Amount) -> Amount:
    """What a use of a word in a title or in links counts for."""
    return weight / (1 - weights.TITLE_LENGTH_SHARE + weights.TITLE_LENGTH_SHARE / weights.USUAL_TITLE_WORDS * length)


def per_text(length: Amount, statistics: Statistics) -> Amount:
    return 1 / (1 - weights.LENGTH_SHARE + weights.LENGTH_SHARE / max(statistics.usual_length, 1) * length)


def saturated(uses: Amount) -> Amount:
    return uses / (uses + weights.SATURATION)


def _age(record: Record, at: float) -> float:
    """For an event that is yet to come, the time until then."""
    if (moment := moment_of(record)) is None:
        return 0.0 if record.kind == "event" else weights.UNDATED_SECONDS
    if is_an_incident(record) and record.published:
        return min(abs(at - moment), abs(at - record.published.timestamp()))
    if record.ends and moment <= at < record.ends.timestamp():
        return 0.0 if is_a_warning(record) else min(at - moment, weights.LONGEST_RUNNING_SECONDS)
    return abs(at - moment)


def _text_score(way: Way, match: Match, statistics: Statistics) -> float:
    if way.words or way.qualities:
        return text_score(way, match) - weights.GUESS_COST
    if not way.notions:
        return weights.FLOOR
    prose = prose_of(match.entry.record)
    asked_for = sum(term in notion.own for notion in way.notions for term in prose.title)
    whole_title = weights.WHOLE_TITLE * min(asked_for / max(len(prose.title), len(way.notions)), 1)
    return weights.FLOOR + weights.SPAN * relevance(way.notions, prose, match.terms, statistics) + whole_title


def relevance(notions: Sequence[Notion], prose: Prose, terms: set[str], statistics: Statistics) -> float:
    """BM25F, as a share of the most that these words can score."""
    title, links, body = prose
    in_title, in_link = per_short_field(TITLE_WEIGHT, len(title)), per_short_field(LINK_WEIGHT, len(links))
    in_text = per_text(body.length, statistics)

    def uses(term: str) -> float:
        if term[0] != PROSE:
            return 1
        return in_title * title.count(term) + in_link * links.count(term) + in_text * len(body.positions(term))

    rarities = [statistics.rarity(notion.own) for notion in notions]
    points, most = 0.0, sum(rarities)
    for notion, rarity in zip(notions, rarities, strict=True):
        points += rarity * saturated(sum(share * uses(term) for term, share in notion.counts.items() if term in terms))
    for (first, second), both in zip(pairwise(notions), pairwise(rarities), strict=True):
        pairs = product(first.own & terms, second.own & terms)
        is_side_by_side = any(
            pair in pairwise(title) or pair in pairwise(links) or body.has_pair(*pair) for pair in pairs
        )
        points += weights.SIDE_BY_SIDE * min(both) * is_side_by_side
        most += weights.SIDE_BY_SIDE * min(both)
    return points / most
