"""The places, events and pages around a point that go with a page's subject."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from server.accounts.profiles import Profile
from server.accounts.viewers import Viewer
from server.catalog.reading import sources_for
from server.catalog.records import Record
from server.geo.box import Point
from server.index.current import current_index
from server.index.prose import PROSE, TITLE_WEIGHT, prose_of
from server.index.terms import category_term, kind_term, topic_term, whole_name_term
from server.language import usage
from server.language.key_words import KeyWord
from server.language.ontology import ontology
from server.language.stems import stems_of
from server.language.subjects import Subject
from server.language.tokens import words
from server.language.topics import topics_among
from server.search import text_weights
from server.search.engine import Result, results_of
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.preferences import Preferences
from server.search.query import Match, Notion, Query, Way
from server.search.ranking import Score
from server.search.retrieval import Retrieval
from server.search.shortlist import Ranked, shortlist
from server.search.text_ranking import Statistics
from server.search.text_shortlist import TextSearch

# Text scores, on the scale of `weights`.
NAMED = 1.05  # the page names this very place
SHARES_A_NAME = 0.85
KIND_FLOOR, KIND_SPAN = 0.65, 0.25
TEXT_FLOOR, TEXT_SPAN = 0.7, 0.6
SECOND_REASON = 0.05
UNNAMED_COST = 0.1
REPEAT_COST = 0.05  # for each better result with the same reason, so that no reason fills the list
MOST_FOR_A_REASON = 5

LEAST_WEIGHT_OF_A_NAME = 0.6  # of a key word that is looked for in the names of places
USUAL_WORDS = 300  # a longer text must use a word more often
SAME_TOPIC = 0.08
LEAST_SIGNS = 3  # shared words. One in the text's title counts twice, and one in both titles three times
LEAST_LIKENESS = 0.22
LEAST_LIKENESS_IN_DOUBT = 0.3  # of a text that shares one word, has no location, or is about a whole country
MOST_WORDS_GIVEN = 3


class Suggestion(NamedTuple):
    result: Result
    because: tuple[str, ...]  # the names, kinds, words or topics that it shares with the page


class _Found(NamedTuple):
    match: Match
    score: Score
    because: tuple[str, ...]


class Surroundings:
    """What one viewer can find around one point."""

    def __init__(self, centre: Point, radius: float, viewer: Viewer, profile: Profile, at: datetime) -> None:
        self._sources, self._preferences, self._at, self._radius = (
            sources_for(viewer),
            Preferences.of(profile),
            at,
            radius,
        )
        self._listings = Listings(self._sources)
        visible, hidden = frozenset(self._sources.by_id), profile.hidden_sites
        self._query = Query(Interpretation(), (), True, visible, frozenset(), centre, hidden_sites=hidden)

    def related_to(
        self, subject: Subject, names: Sequence[str], is_the_page: Callable[[Record], bool], limit: int
    ) -> list[Suggestion]:
        """`names` are those of the people, bodies and places that the page mentions."""
        texts = (
            each
            for each in self._texts(subject)
            if not any(is_the_page(copy.record) for copy in (each.match.entry, *each.match.listing.entries))
        )
        chosen = _varied([*self._places(subject, names), *texts])[:limit]
        results = results_of([(each.match, each.score) for each in chosen], self._sources.by_id, self._listings)
        return [Suggestion(result, each.because) for result, each in zip(results, chosen, strict=True)]

    def _retrieval(self, query: Query) -> Retrieval:
        return Retrieval(current_index(), self._sources, query, self._at, self._listings)

    def _places(self, subject: Subject, names: Sequence[str]) -> Iterator[_Found]:
        wanted = [
            *((NAMED, name, whole_name_term(words(name))) for name in names),
            *(
                (SHARES_A_NAME, word.written, form)
                for word in filter(_may_be_in_a_name, subject.words)
                for form in {word.folded, word.folded.removesuffix("s")}
            ),
            *(
                (KIND_FLOOR + KIND_SPAN * strength, ontology().labels[kind].lower(), category_term(kind))
                for kind, strength in subject.kinds.items()
            ),
        ]
        ways = tuple(Way("kind", (frozenset({term}),)) for _, _, term in wanted)
        query = self._query._replace(ways=ways, kinds=frozenset({"place"}), radius=self._radius)
        for match, score in shortlist(self._retrieval(query), self._preferences).ranked:
            met = sorted((each for each in wanted if each[2] in match.terms), reverse=True)
            if met:  # a twin's record may be the one that matched
                text = met[0][0] + SECOND_REASON * (len(met) > 1) - UNNAMED_COST * (not match.entry.record.name)
                because = {reason.lower(): reason for _, reason, _ in reversed(met)}
                yield _Found(match, score._replace(text=text), tuple(reversed(because.values()))[:MOST_WORDS_GIVEN])

    def _texts(self, subject: Subject) -> Iterator[_Found]:
        terms = [frozenset(PROSE + stem for stem in stems_of(word.folded)) for word in subject.words]
        shelf = current_index().texts
        statistics = Statistics(shelf.size().texts, 0, shelf.frequencies(frozenset().union(*terms)))
        # What all of this catalogue's texts say, such as its university's name, relates none of them.
        weights = [
            word.weight**2 * math.sqrt(statistics.rarity(each)) for word, each in zip(subject.words, terms, strict=True)
        ]
        for match, score in self._candidates(subject, terms):
            is_in_reach = match.location is None or match.distance <= self._radius
            if is_in_reach and (judged := _likeness(match, subject, terms, weights)):
                text = TEXT_FLOOR + TEXT_SPAN * judged[0] + text_weights.EVENT * (match.entry.record.kind == "event")
                yield _Found(match, score._replace(text=text), judged[1])

    def _candidates(self, subject: Subject, terms: Sequence[frozenset[str]]) -> Iterator[Ranked]:
        """By words nearby, by words anywhere for the sake of those without a location, and events by topic."""
        notions = tuple(
            Notion(each, each, dict.fromkeys(each, word.weight))
            for word, each in zip(subject.words, terms, strict=True)
        )
        by_words = Way("text", (frozenset().union(*terms),), notions=notions)
        by_topic = Way("anything", (frozenset(map(topic_term, subject.topics[:1])), frozenset({kind_term("event")})))
        for way, radius in ((by_words, self._radius), (by_words, None), (by_topic, self._radius)):
            if all(way.clause):
                query = self._query._replace(text_ways=(way,), kinds=frozenset({"page", "event"}), radius=radius)
                yield from TextSearch(self._retrieval(query), self._preferences).ranked


def _may_be_in_a_name(word: KeyWord) -> bool:
    is_telling = word.is_rare and word.weight >= LEAST_WEIGHT_OF_A_NAME and len(word.folded) > 4
    return is_telling and not any(usage.as_personal_name(word.written))


def _likeness(
    match: Match, subject: Subject, terms: Sequence[frozenset[str]], weights: Sequence[float]
) -> tuple[float, tuple[str, ...]] | None:
    """How much of the page's key words a text has, and what it shares. None if that may be chance."""
    record, prose = match.entry.record, prose_of(match.entry.record)
    shared, signs = dict[str, float](), 0
    for word, stems, weight in zip(subject.words, terms, weights, strict=True):
        in_text = sum(len(prose.body.positions(stem)) for stem in stems) / math.sqrt(max(prose.length / USUAL_WORDS, 1))
        in_title = sum(term in stems for term in prose.title)
        if uses := TITLE_WEIGHT * in_title + in_text:
            shared[word.written] = weight * uses / (uses + 1)
            signs += 1 + bool(in_title) + bool(in_title and word.is_in_title)
    topics = [topic for topic in topics_among(record.categories) if topic in subject.topics[:1]]
    likeness = sum(shared.values()) / (sum(weights) or 1) + SAME_TOPIC * bool(topics)
    is_local = match.location is not None and match.vagueness <= text_weights.VAGUEST_ANYWHERE_METRES
    is_worth_going_to = is_local and record.kind == "event" and bool(topics)
    is_alike = likeness >= (LEAST_LIKENESS if is_local and len(shared) > 1 else LEAST_LIKENESS_IN_DOUBT)
    if not (is_worth_going_to or (is_alike and signs >= min(LEAST_SIGNS, len(subject.words)))):
        return None
    because = dict.fromkeys([*sorted(shared, key=lambda word: -shared[word])[:MOST_WORDS_GIVEN], *topics])
    return likeness, tuple(because)


def _varied(found: list[_Found]) -> list[_Found]:
    """The best first. A chain's branches, and a series' dates, are there once."""
    given, seen, kept = Counter[str](), set[object](), []
    for each in sorted(found, key=lambda each: (-each.score.total, each.match.entry.id)):
        record, reason = each.match.entry.record, each.because[0]
        same = {*each.match.ids, (record.kind, record.name or reason)}
        if seen.isdisjoint(same) and given[group := f"{record.kind} {reason}"] < MOST_FOR_A_REASON:
            kept.append(each._replace(score=each.score._replace(precedence=-REPEAT_COST * given[group])))
            given[group] += 1
            seen |= same
    return sorted(kept, key=lambda each: -each.score.total)
