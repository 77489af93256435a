"""Fills a geocoder's page from an attempt: the best first, and then the rest that passes."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

from server.search import weights, world, written
from server.search.attempts import Attempt
from server.search.ordering import every_result
from server.search.query import Match, Query
from server.search.shortlist import Ranked, repeats
from server.search.sought import Bias, Sought, passing

Order = Callable[[Match], tuple[bool, ...]]


def page_of(attempt: Attempt, sought: Sought, order: Order | None = None) -> list[Match]:
    best = by_score(attempt, sought)
    if order and best[1:]:
        best.sort(key=order)
    ordinal = written.ordinal_among(attempt.retrieval.query.asked.subjects, sought.text)
    if ordinal and attempt.best and attempt.best.score.manner != "name":
        # To a search for slips, 5th Avenue is much like 75th Avenue.
        return list(islice(passing(filter(partial(written.has_ordinal, ordinal), best), sought), sought.limit))
    found = chain(best, _after_the_best(attempt, sought))
    if sought.tests and not sought.with_repeats:
        found = chain(found, _repeats_of_the_turned_down(attempt, sought))
    if sought.countries and "locality" in sought.kinds:
        found = chain(found, _rarer_namesakes(attempt.retrieval.query))
    return list(islice(passing(found, sought), sought.limit))


def by_score(attempt: Attempt, sought: Sought) -> list[Match]:
    ranked = attempt.ranked
    if sought.bias != Bias():
        ranked = sorted(ranked, key=lambda each: -_biased(each, sought.bias))
    return [each.match for each in ranked]


def _after_the_best(attempt: Attempt, sought: Sought) -> Iterator[Match]:
    if sought.with_repeats:
        shown = {each.match.entry.id for each in attempt.ranked}
        yield from (match for match in attempt.retrieval.by_distance(sought.limit) if match.entry.id not in shown)
    else:
        yield from (each.match for each in every_result(attempt, sought.limit, None) if each.stage != "score")


def _repeats_of_the_turned_down(attempt: Attempt, sought: Sought) -> Iterator[Match]:
    """A platform stands for its station, but not once a filter has turned the platform down."""
    standing = [match for match, _ in attempt.ranked if repeats(match, match) and not sought.allows(match)]
    for match in attempt.retrieval.by_distance(sought.limit) if standing else ():
        if any(repeats(match, each) for each in standing) and sought.allows(match):
            yield match
            if not (standing := [each for each in standing if not repeats(match, each)]):
                return


def _biased(ranked: Ranked, bias: Bias) -> float:
    match, score = ranked
    metres = match.distance if match.location else weights.UNLOCATED_METRES
    distance = weights.TENFOLD_DISTANCE_COST * math.log10(1 + metres / bias.next_door)
    return score.text + score.prominence * bias.fame - distance


def _rarer_namesakes(query: Query) -> Iterator[Match]:
    """A search weighs only the largest towns of a name, and the country asked for may have none of those."""
    if world.GEONAMES.id not in query.sources or query.radius is not None or query.areas:
        return
    for words in query.asked.subjects:
        for place, _ in world.gazetteer().named("".join(words))[world.MOST_NAMESAKES :]:
            entry = world.entry_of(place)
            location = entry.record.locations[0]
            if query.box is None or location.touches(query.box):
                yield Match(entry, location, location.distance_from(query.origin))
