"""What every selected text would score, as far as the index can tell. Only the likeliest are then read."""

import math
from itertools import pairwise

import numpy as np

from server.geo.box import Point
from server.index.bodies import Numbers
from server.index.prose import LINK_WEIGHT, PROSE, TITLE_WEIGHT
from server.index.selection import SEVERITIES, UNDATED_AGE, Flags, Floats, Selection, number_of_site
from server.index.terms import kind_term, prose_term
from server.search import text_weights as weights
from server.search.query import Notion, Query, Way
from server.search.text_ranking import (
    Statistics,
    ignores_age_of_pages,
    per_short_field,
    per_text,
    points_for_age,
    points_for_distance,
    saturated,
)
from server.search.text_ways import notions_of
from server.search.weights import COVERAGE_WEIGHT, PART_OF_NAME

EARTH_METRES = 6_371_000  # a sphere is right to 0.5%
_EVENTS = frozenset({kind_term("event")})
_SEVERITY = np.array([weights.SEVERITY[each] for each in SEVERITIES])


def counted_terms(query: Query) -> set[str]:
    counted = {term for way in query.text_ways for notion in way.notions for term in notion.counts}
    return counted | _EVENTS | _excluded_terms(query)


def may_match(query: Query, found: Selection) -> Flags:
    """False for most of those that would be read in vain."""
    possible = np.zeros(len(found), bool)
    for way, satisfying in zip(query.text_ways, found.satisfying, strict=True):
        has_enough = sum(found.having(notion.enough) for notion in way.notions) >= way.least if way.least else True
        possible |= satisfying & has_enough
    for rows, postings in filter(None, map(found.uses, _excluded_terms(query))):
        possible[rows[postings["in_title"] | postings["in_text"] > 0]] = False
    for phrase in phrases_of(query, found):
        for first, second in pairwise(phrase):
            possible &= found.may_follow(first, second)
    if hidden := [number_of_site(site) for site in query.hidden_sites]:
        possible &= ~np.isin(found["site"], hidden) | (found["is_timeless"] == 0)
    return possible


def phrases_of(query: Query, found: Selection) -> list[list[list[str]]]:
    """Those that every match must have, with the terms in use for each word."""
    quoted = query.asked.quoted if len(query.asked.subjects) == 1 else ()
    return [
        [[term for term in notions_of((word,), literal=True)[0].enough if found.uses(term)] for word in quote.words]
        for quote in quoted
        if quote.slack is None and len(quote.words) > 1
    ]


def outside_the_text(phrase: list[list[str]], found: Selection) -> Flags:
    """Which have each of its words in their title, a link or a label."""
    has_all = np.ones(len(found), bool)
    for terms in phrase:
        has_one = np.zeros_like(has_all)
        for rows, postings in filter(None, map(found.uses, terms)):
            has_one[rows[(postings["in_title"] | postings["in_links"] > 0) | (postings["in_text"] == 0)]] = True
        has_all &= has_one
    return has_all


def estimates(query: Query, found: Selection, statistics: Statistics) -> Floats:
    points = np.zeros(len(found))
    for way, satisfying in zip(query.text_ways, found.satisfying, strict=True):
        if satisfying.any():
            points = np.maximum(points, satisfying * _for_words(way, found, statistics))
    points += weights.EVENT * found.having(_EVENTS) + weights.PROMINENCE * found["prominence"]
    points += _SEVERITY.take(found["severity"].astype(int))
    is_ageless = (found["is_timeless"] > 0) & ignores_age_of_pages(query)
    if len(aging := (~is_ageless).nonzero()[0]):
        ages = found.ages[aging]
        ages = np.where(ages == UNDATED_AGE, weights.UNDATED_SECONDS, ages)
        points[aging] += points_for_age(ages * ~found.is_on[aging])
    if query.nearness:
        of_a_page, of_news = map(points_for_distance, (weights.UNLOCATED_PAGE_METRES, weights.UNLOCATED_METRES))
        nearness, located = np.where(is_ageless, of_a_page, of_news), (found["locations"] > 0).nonzero()[0]
        nearness[located] = points_for_distance(_metres_to(query.origin, found, located))
        points += query.nearness * nearness
    return points


def _excluded_terms(query: Query) -> set[str]:
    return {prose_term(words[0]) for words in query.asked.excluded if len(words) == 1}


def _for_words(way: Way, found: Selection, statistics: Statistics) -> Floats:
    if way.words or way.qualities:  # of titles that are half typed or misspelt, the shorter fit better
        return PART_OF_NAME - weights.GUESS_COST + COVERAGE_WEIGHT / np.maximum(found["title_length"], 1.0)
    if not way.notions:
        return np.full(len(found), weights.FLOOR)
    rarities = [statistics.rarity(notion.own) for notion in way.notions]
    points, most, asked_for = np.zeros(len(found)), sum(rarities), np.zeros(len(found))
    in_text = per_text(found["length"], statistics)
    for notion, rarity in zip(way.notions, rarities, strict=True):
        points += rarity * saturated(_uses(notion, found, in_text))
        for rows, postings in filter(None, map(found.uses, notion.own)):
            titled = postings["in_title"].nonzero()[0]
            asked_for[rows[titled]] += postings["in_title"][titled]
    for (first, second), both in zip(pairwise(way.notions), pairwise(rarities), strict=True):
        points += weights.SIDE_BY_SIDE * min(both) * found.may_follow(first.own, second.own)
        most += weights.SIDE_BY_SIDE * min(both)
    whole_title: Floats = (asked_for / found["title_length"].clip(len(way.notions))).clip(max=1)
    return weights.FLOOR + weights.SPAN / most * points + weights.WHOLE_TITLE * whole_title


def _uses(notion: Notion, found: Selection, in_text: Floats) -> Floats:
    uses = np.zeros(len(found))
    for term, share in notion.counts.items():
        if (listed := found.uses(term)) is None:
            continue
        rows, postings = listed
        if term[0] != PROSE:
            uses[rows] += share
            continue
        own = in_text.take(rows) * postings["in_text"]
        few = (postings["in_title"] | postings["in_links"]).nonzero()[0]
        named, postings = rows[few], postings.take(few)
        own[few] += per_short_field(TITLE_WEIGHT, found["title_length"][named]) * postings["in_title"]
        own[few] += per_short_field(LINK_WEIGHT, found["link_length"][named]) * postings["in_links"]
        uses[rows] += share * own
    return uses


def may_be_nearer(query: Query, found: Selection) -> Floats:
    """The most that a text gains if another of its locations is nearer than the main one, which estimates go by."""
    gains, several = np.zeros(len(found)), (found["locations"] > 1).nonzero()[0]
    west, south, east, north = (found[side][several] for side in ("west", "south", "east", "north"))
    least = _metres(query.origin, np.clip(query.origin.lon, west, east), np.clip(query.origin.lat, south, north))
    gains[several] = points_for_distance(least) - points_for_distance(_metres_to(query.origin, found, several))
    return query.nearness * gains


def _metres_to(origin: Point, found: Selection, located: Numbers) -> Floats:
    metres = _metres(origin, found["lon"][located], found["lat"][located]) - found["extent"][located]
    with_vagueness: Floats = metres.clip(0) + found["vagueness"][located]
    return with_vagueness


def _metres(origin: Point, lons: Floats, lats: Floats) -> Floats:
    across, up = (
        np.sin(np.radians(each, dtype=np.float32) / 2) ** 2 for each in (lons - origin.lon, lats - origin.lat)
    )
    haversine = up + math.cos(math.radians(origin.lat)) * np.cos(np.radians(lats, dtype=np.float32)) * across
    metres: Floats = 2 * EARTH_METRES * np.arcsin(np.sqrt(haversine.clip(0, 1))).astype(float)
    return metres
