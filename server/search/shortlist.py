"""The places that a ranked query scores. They do not depend on the page, which keeps paging stable."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from server.catalog.records import Record
from server.common.batches import batches
from server.geo.geodesic import distance
from server.index.terms import Clause
from server.search import weights, world
from server.search.listings import Listing
from server.search.matching import matches, place_in_line
from server.search.preferences import Preferences
from server.search.query import Match, Way
from server.search.ranking import ABOUT_KINDS, Score, at_most, score
from server.search.retrieval import Retrieval

NEAREST = 12  # for each way
NEAREST_WHOLE_NAMES = 3
MOST_PROMINENT = 4
MOST_PROMINENT_OF_A_KIND = 14  # when the best is asked for
MOST_EXAMINED = 600  # for one list, where conditions turn most candidates down
SAME_STOP_METRES = 400
SAME_ADDRESS_METRES = 150
_TRANSIT = ("public_transport", "railway/", "highway/bus_stop", "amenity/bus_station", "aerialway/station")


class Ranked(NamedTuple):
    match: Match
    score: Score


class Shortlist(NamedTuple):
    ranked: list[Ranked]
    is_complete: bool = False  # nothing else matches


def shortlist(retrieval: Retrieval, preferences: Preferences) -> Shortlist:
    query = retrieval.query
    if not query.ways:
        return Shortlist([], is_complete=True)
    found: dict[int, Match] = {}
    prominent: list[int] = []
    unfinished = _walk_every_way(retrieval, found)
    for way, clause in unfinished:
        if way.manner not in ABOUT_KINDS or query.asked.order == "best":
            most = MOST_PROMINENT_OF_A_KIND if way.manner in ABOUT_KINDS else MOST_PROMINENT
            prominent += retrieval.index.most_prominent((clause,), most)
        if preferences.terms:
            _add_nearest(retrieval, [(*clause, preferences.terms)], NEAREST, found)
    unlocated = list(islice(retrieval.index.unlocated(retrieval.clauses), NEAREST))
    found.update((match.entry.id, match) for match in retrieval.fetch(unlocated))

    ranked = [Ranked(match, score(query, match, preferences)) for match in found.values()]
    # Most of the prominent ones are too far away to pass any of these, and are not worth testing.
    to_beat = min((each.score.total for each in ranked), default=-math.inf)
    others = [id for id in dict.fromkeys(prominent) if id not in found]
    for match in retrieval.fetch_if(others, lambda record: at_most(query, record, preferences) > to_beat):
        if found.setdefault(match.entry.id, match) is match:  # a twin may lead to one that is there
            ranked.append(Ranked(match, score(query, match, preferences)))
    if remote := retrieval.remote:
        theirs = filter(retrieval.speaks, remote.likeliest_places(query, retrieval.at))
        ranked += (Ranked(match, score(query, match, preferences)) for match in theirs)
    ranked += _from_the_gazetteer(retrieval, preferences, [each.match for each in ranked])
    ranked.sort(key=lambda each: (-each.score.total, each.match.entry.id))
    return Shortlist(list(_without_repeats(ranked)), not (unfinished or remote) and len(unlocated) < NEAREST)


def _walk_every_way(retrieval: Retrieval, found: dict[int, Match]) -> list[tuple[Way, Clause]]:
    """Adds the nearest of each, and returns the ways that have more."""
    ways = list(zip(retrieval.query.ways, retrieval.clauses, strict=True))
    # Whole names come along in the walk for the words, which often saves them one of their own.
    names = [clause for way, clause in ways if way.manner == "name"]
    by_words = [(way, clause) for way, clause in ways if way.manner == "words"]
    unfinished = [pair for pair in by_words if not _add_nearest(retrieval, [pair[1], *names], NEAREST, found)]
    has_every_name, walked = len(unfinished) < len(by_words), list(found.values())
    for way, clause in ways:
        if way.manner == "words" or (way.manner == "name" and has_every_name):
            continue
        has_enough = way.manner == "name" and sum(way in each.ways for each in walked) >= NEAREST_WHOLE_NAMES
        most = NEAREST if way.words or way.manner in ABOUT_KINDS else NEAREST_WHOLE_NAMES
        if has_enough or not _add_nearest(retrieval, [clause], most, found):
            unfinished.append((way, clause))
    return unfinished


def _add_nearest(retrieval: Retrieval, clauses: Sequence[Clause], most: int, found: dict[int, Match]) -> bool:
    """Returns whether those were all."""
    seen: list[Match] = []
    were_all = True
    for number, batch in enumerate(batches(retrieval.nearest(clauses, most), most), 1):
        seen += retrieval.fetch([each.id for each in batch])
        settled = sum(not each.hours_unknown or place_in_line(each) <= batch[-1] for each in seen)
        if len(batch) == most and (settled >= most or number * most >= MOST_EXAMINED):
            were_all = False
            break
    kept = sorted(seen, key=place_in_line)[:most] if retrieval.query.asked.when else seen
    found.update((match.entry.id, match) for match in kept)
    return were_all and len(kept) == len(seen)


def _without_repeats(ranked: list[Ranked]) -> Iterator[Ranked]:
    by_name = defaultdict[str, list[Match]](list)
    for each in ranked:
        namesakes = by_name[each.match.entry.record.name]
        if not any(repeats(each.match, earlier) for earlier in namesakes):
            namesakes.append(each.match)
            yield each


def repeats(match: Match, shown: Match) -> bool:
    """A station and its platforms are one result, and so are a house's doors. A statue and its bus stop are two."""
    record, other = match.entry.record, shown.entry.record
    if record.name != other.name or not record.name or not (match.location and shown.location):
        return False
    if record.kind == other.kind == "address":
        return distance(match.location.point, shown.location.point) <= SAME_ADDRESS_METRES
    is_transit = _is_transit(record) and _is_transit(other)
    return is_transit and distance(match.location.point, shown.location.point) <= SAME_STOP_METRES


def _is_transit(record: Record) -> bool:
    return bool(record.categories) and record.categories[0].startswith(_TRANSIT)


def _from_the_gazetteer(retrieval: Retrieval, preferences: Preferences, loaded: list[Match]) -> Iterator[Ranked]:
    query = retrieval.query
    if query.asked.position:
        entry = world.entry_at(query.asked.position, query.asked.position_name)
        yield Ranked(Match(entry, entry.record.locations[0], 0.0), Score(weights.WHOLE_NAME, 0, 0, 0, "name"))
    if query.asked.when or query.asked.needs or query.asked.status or (query.kinds and "locality" not in query.kinds):
        return
    is_a_need = any(way.manner in ABOUT_KINDS for way in query.ways)
    if query.asked.order == "best" or (is_a_need and query.asked.where and query.asked.where.relation == "near"):
        return  # "Best Buy" is not the town of Buy, nor is a "deli near the station" Delhi
    localities = [match for match in loaded if match.entry.record.kind == "locality"]
    # The gazetteer has decided whether the words fit. Everything else is for `matches`.
    worded = query._replace(ways=(Way("name", ()),))
    seen = set()
    for place, text, manner in world.places_for(query):
        match = None if place in seen else matches(worded, Listing((world.entry_of(place),)), retrieval.at)
        seen.add(place)
        if match and not world.is_loaded_too(match, localities):
            text += weights.AS_TYPED * (place.name.casefold() == query.asked.typed)
            cost = weights.FAR_NAMESAKE_COST * (is_a_need and not world.is_likely(place, query.origin))
            yield Ranked(match, score(worded, match, preferences)._replace(text=text - cost, manner=manner))
