"""Puts places and texts into one order. Their scores do that, but for what the words surely mean."""

import math
from collections.abc import Callable

from server.language.tokens import words
from server.search import text_weights, weights
from server.search.guesses import is_one_real_word
from server.search.query import Query
from server.search.shortlist import Ranked
from server.search.text_ways import asks_for_a_topic
from server.search.world import NAMESAKE_TOWN_METRES, NAMESAKE_TOWN_POPULATION, prominence_of_population

_BY_ASSOCIATION = frozenset({"wordnet", "encoder", "nearest kind"})
_BY_GUESSING = frozenset({"spelling", "spare word"})
# What a page scores with the words in its title.
_ABOUT_IT = text_weights.FLOOR + 0.6 * text_weights.SPAN


def merged(query: Query, places: list[Ranked], texts: list[Ranked]) -> list[Ranked]:
    """Both come best first."""
    if not (places and texts):
        return places or texts
    is_a_topic = asks_for_a_topic(query.asked)
    sure = [each for each in places if _is_surely_meant(query, each, is_a_topic)]
    sure = sure[:1] + [each for each in sure if each.score.manner == "kind"]  # of namesakes, only the likeliest
    # An event that is on then is what "theatre tonight" is after, as much as any theatre.
    texts = _behind(sure, texts, lambda each: not (query.asked.when and each.match.entry.record.kind == "event"))
    with_the_words = [each for each in texts if each.score.manner == "text"]
    if is_a_topic:  # "earthquakes" asks for no place that an encoder finds something like them
        places = _behind(with_the_words, places, lambda each: each.score.manner in _BY_ASSOCIATION | _BY_GUESSING)
    else:
        about_it = [each for each in with_the_words if each.score.text >= _ABOUT_IT]
        places = _behind(about_it, places, lambda each: each.score.manner in _BY_GUESSING)
    called_so = [each for each in with_the_words if words(each.match.entry.record.name) in query.asked.subjects]
    places = _behind(called_so[:1], places, lambda each: each.score.manner == "words" and not sure)
    return sorted(places + texts, key=lambda each: (-each.score.total, each.match.entry.id))


def _is_surely_meant(query: Query, place: Ranked, is_a_topic: bool) -> bool:
    """The places of the kind that is named, and the town or the nearby place of just that name."""
    record, metres = place.match.entry.record, place.match.distance
    if place.score.manner == "kind":
        return metres <= weights.SAME_REGION_METRES or not is_a_topic
    if place.score.manner != "name":
        return False
    if record.kind != "locality" or metres <= NAMESAKE_TOWN_METRES:
        return metres <= NAMESAKE_TOWN_METRES and not is_a_topic
    is_everyday = is_a_topic or any(map(is_one_real_word, query.asked.subjects))
    is_main_name = place.score.text >= weights.WHOLE_NAME - weights.IN_ADDRESS_COST
    is_well_known = record.prominence >= prominence_of_population(NAMESAKE_TOWN_POPULATION)
    return (is_well_known and not is_a_topic) or (is_main_name and not is_everyday)


def _behind(ahead: list[Ranked], results: list[Ranked], must_yield: Callable[[Ranked], bool]) -> list[Ranked]:
    """Those that must yield all move alike, and so keep their order."""
    best = max((each.score.total for each in results if must_yield(each)), default=-math.inf)
    shift = min((each.score.total for each in ahead), default=math.inf) - text_weights.STEP_ASIDE - best
    return [
        Ranked(each.match, each.score._replace(precedence=each.score.precedence + shift))
        if shift < 0 and must_yield(each)
        else each
        for each in results
    ]
