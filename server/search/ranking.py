"""A match's score, part by part."""

import math
from typing import NamedTuple

from server.catalog.records import Record
from server.index.terms import WHOLE_ADDRESS, WHOLE_NAME, whole_name_term
from server.language.phrasebook import phrasebook
from server.language.tokens import words as words_of
from server.search import weights
from server.search.preferences import Preferences
from server.search.query import Manner, Match, Query, Way

ABOUT_KINDS = frozenset({"anything", "kind", "ontology", "wordnet", "encoder", "nearest kind", "live value"})


class Score(NamedTuple):
    text: float
    prominence: float
    profile: float
    distance: float
    manner: Manner  # of the way that gave the text score
    freshness: float = 0.0
    precedence: float = 0.0  # what it yields to results that are more surely meant

    @property
    def total(self) -> float:
        return self.text + self.prominence + self.profile + self.distance + self.freshness + self.precedence


def score(query: Query, match: Match, preferences: Preferences) -> Score:
    """Of a place in several sources, that of the record which fits best."""
    own = _score(query, match, preferences)
    if not match.others:
        return own
    return max([own, *(_score(query, other, preferences) for other in match.others)], key=lambda each: each.total)


def _score(query: Query, match: Match, preferences: Preferences) -> Score:
    record = match.entry.record
    # Among places of the kind that was asked for, what they are called and how famous they are does not count.
    ways = [way for way in match.ways if way.manner == "kind"] or match.ways
    text, manner = max((text_score(way, match) - way.cost, way.manner) for way in ways)
    text += weights.AS_TYPED * (manner == "name" and record.name.casefold() == query.asked.typed)
    if record.kind in ("street", "address") and manner in ("name", "street"):
        text += weights.LETTER_AS_TYPED * _is_called_by_the_letter(record, query)
    fame_counts = manner not in ABOUT_KINDS or query.asked.order == "best"
    metres = match.distance if match.location else weights.UNLOCATED_METRES
    if record.kind == "locality":
        metres = max(metres - weights.LOCALITY_REACH_METRES, 0)
    metres += weights.UNKNOWN_HOURS_METRES * match.hours_unknown
    return Score(
        text,
        weights.PROMINENCE_WEIGHT * record.prominence * fame_counts,
        preferences.points_for(match),
        _points_for_distance(metres),
        manner,
    )


def at_most(query: Query, record: Record, preferences: Preferences) -> float:
    """A bound on the total that needs no matching. There is none for shapes, towns or with a profile."""
    if preferences.terms or record.kind != "place" or len(record.locations) != 1 or record.locations[0].wkb:
        return math.inf
    metres = record.locations[0].distance_from(query.origin)
    text = weights.WHOLE_NAME + weights.AS_TYPED
    return text + weights.PROMINENCE_WEIGHT * record.prominence + _points_for_distance(metres)


def _points_for_distance(metres: float) -> float:
    return -weights.TENFOLD_DISTANCE_COST * math.log10(1 + metres / weights.NEXT_DOOR_METRES)


def _is_called_by_the_letter(record: Record, query: Query) -> bool:
    """In "S St" the letter is all the name there is, so it is unlikely to be short for something."""
    typed = [word for subject in query.asked.subjects for word in subject if not word.isdigit()]
    letters = {word for word in typed if len(word) == 1 and word in phrasebook().abbreviations}
    return len(typed) == 2 and not letters.isdisjoint(words_of(record.name))


def text_score(way: Way, match: Match) -> float:
    record = match.entry.record
    if not way.words:
        return _score_of_terms(way, match)
    by_words = max(_score_of_name(way, match, name) for name in record.names or ("",))
    begun = {
        term: points_for_a_start(start[1:], term[1:])
        for start in way.starts
        for term in match.terms
        if term.startswith(start)
    }
    return max(by_words, _score_of_terms(way._replace(qualities=begun), match)) if begun else by_words


def points_for_a_start(typed: str, name: str) -> float:
    return weights.START_OF_NAME + weights.START_COVERAGE_WEIGHT * len(typed) / len(name)


def _score_of_terms(way: Way, match: Match) -> float:
    record, is_by_name = match.entry.record, way.manner not in ABOUT_KINDS
    main = {whole_name_term(words_of(name), mark) for name, mark in _main_names(record)} if is_by_name else ()
    return max(
        (
            way.qualities[term] - _cost_of_name(term in main or term[0] not in (WHOLE_NAME, WHOLE_ADDRESS))
            for term in match.terms.intersection(way.qualities)
        ),
        default=weights.NAMED_KIND,
    )


def _main_names(record: Record) -> list[tuple[str, str]]:
    """An address's number may come first or last."""
    street, number = record.address.street, record.address.house_number
    if record.kind == "address":
        return [
            (f"{street} {number}", WHOLE_ADDRESS),
            (f"{number} {street}", WHOLE_ADDRESS),
            (record.name, WHOLE_ADDRESS),
        ]
    return [(record.name, WHOLE_NAME)]


def _cost_of_name(is_main: bool) -> float:
    return 0 if is_main else weights.OTHER_NAME_COST


def _score_of_name(way: Way, match: Match, name: str) -> float:
    own = words_of(name)
    covered, cost = set[str](), 0.0
    for word in way.words:
        found = [(word.in_name[each], each) for each in own if each in word.in_name]
        if word.is_prefix:
            found += [(weights.VARIANT_COST, each) for each in own if each.startswith(word.text)]
        if found:
            word_cost, used = min(found)
            covered.add(used)
            cost += word_cost
        else:  # then it is in the kind, the text, the address or another of the names
            elsewhere = (word.elsewhere[term] for term in match.terms.intersection(word.elsewhere))
            cost += min(elsewhere, default=weights.IN_DETAILS_COST)
    if not covered:
        return weights.NOT_IN_NAME - cost
    cost += _cost_of_name(name == match.entry.record.name)
    if covered.issuperset(own) and not way.words[-1].is_prefix:
        return weights.OTHER_WORD_ORDER - cost
    coverage = sum(map(len, covered)) / sum(map(len, set(own)))
    return weights.PART_OF_NAME + weights.COVERAGE_WEIGHT * coverage * (0.5 if way.words[-1].is_prefix else 1) - cost
