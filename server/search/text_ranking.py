"""Scores a page, a feed or an event by its words, its age and its distance."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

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
from server.search import text_weights as weights
from server.search.preferences import Preferences
from server.search.query import Match, Notion, Query, Way
from server.search.ranking import Score, text_score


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
        title, notions = prose_of(record).in_title, [notion for way in ways for notion in way.notions]
        text -= weights.FEED_COST * all(notion.own.isdisjoint(title) for notion in notions)
    is_ageless = is_timeless(record) and ignores_age_of_pages(query)
    metres = weights.UNLOCATED_PAGE_METRES if is_ageless and not match.location else match.distance + match.vagueness
    return Score(
        text,
        weights.SEVERITY[record.severity] + weights.PROMINENCE * record.prominence,
        preferences.points_for(match),
        query.nearness * points_for_distance(metres),
        manner,
        0.0 if is_ageless else points_for_age(_age(record, at)),
    )


def ignores_age_of_pages(query: Query) -> bool:
    """Unless it asks for news, or for nothing in particular."""
    return not query.asked.genre and any(way.manner != "anything" for way in query.text_ways)


def points_for_distance(metres: float) -> float:
    metres = weights.UNLOCATED_METRES if metres == math.inf else metres
    return -weights.TENFOLD_DISTANCE_COST * math.log10(1 + metres / weights.LOCAL_METRES)


def points_for_age(seconds: float) -> float:
    return -weights.TENFOLD_AGE_COST * math.log10(1 + seconds / weights.NEW_SECONDS)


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
    asked_for = sum(prose.in_title[term] for notion in way.notions for term in notion.own if term in match.terms)
    whole_title = weights.WHOLE_TITLE * min(asked_for / max(prose.in_title.total(), len(way.notions)), 1)
    return weights.FLOOR + weights.SPAN * relevance(way.notions, prose, match.terms, statistics) + whole_title


def relevance(notions: Sequence[Notion], prose: Prose, terms: set[str], statistics: Statistics) -> float:
    """BM25F, as a share of the most that these words can score."""
    per_title = TITLE_WEIGHT / _stretch(prose.in_title.total(), weights.USUAL_TITLE_WORDS, weights.TITLE_LENGTH_SHARE)
    per_link = LINK_WEIGHT / _stretch(prose.in_links.total(), weights.USUAL_TITLE_WORDS, weights.TITLE_LENGTH_SHARE)
    per_text = 1 / _stretch(prose.length, statistics.usual_length, weights.LENGTH_SHARE)

    def uses(term: str) -> float:
        if term[0] != PROSE:
            return 1
        return per_title * prose.in_title[term] + per_link * prose.in_links[term] + per_text * prose.in_text[term]

    rarities = [statistics.rarity(notion.own) for notion in notions]
    points, most = 0.0, sum(rarities)
    for notion, rarity in zip(notions, rarities, strict=True):
        count = sum(share * uses(term) for term, share in notion.counts.items() if term in terms)
        points += rarity * count / (count + weights.SATURATION)
    for (first, second), both in zip(pairwise(notions), pairwise(rarities), strict=True):
        pairs = [f" {one} {other} " for one in first.own & terms for other in second.own & terms]
        points += weights.SIDE_BY_SIDE * min(both) * any(pair in prose.title or pair in prose.text for pair in pairs)
        most += weights.SIDE_BY_SIDE * min(both)
    return points / most


def _stretch(length: float, usual: float, share: float) -> float:
    return 1 - share + share * length / max(usual, 1)
