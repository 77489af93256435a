"""Feeds like a given one: on the same subjects, or about the same place."""

import math
from collections.abc import Mapping
from datetime import datetime
from itertools import islice

from server.accounts.profiles import Profile
from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.records import Entry, Record
from server.index.current import current_index
from server.index.interface import Bounds, Scope
from server.index.prose import PROSE, TITLE_WEIGHT, prose_of, site_of, vagueness
from server.index.terms import kind_term, source_term, topic_term
from server.language.phrasebook import phrasebook
from server.language.stems import stem_in
from server.language.topics import topics_among
from server.search.engine import Result, results_of
from server.search.listings import Listing, Listings
from server.search.matching import is_on_site
from server.search.query import Match
from server.search.text_ranking import Statistics

MOST_SIMILAR = 5
CANDIDATES = 30  # by words, by topics and by place
TELLING_WORDS = 12
# What a feed is about makes it similar.
TOPICS, WORDS, SAME_PLACE, SAME_SITE = 1.0, 1.5, 0.6, 0.2
SAME_PLACE_METRES = 50_000
LEAST_LIKENESS = 0.3
# These only choose among those that are.
SAME_LANGUAGE, SAME_COUNTRY, SAME_TYPE, SAME_MEDIUM = 0.4, 0.15, 0.15, 0.15
_SAID_OF_ANY_FEED = ("feed", "rss", "atom", "news", "latest", "blog", "podcast")


def similar_feeds(feed: Entry, viewer: Viewer, profile: Profile, at: datetime) -> list[Result]:
    sources, texts, record = catalog.sources_for(viewer), current_index().texts, feed.record
    visible = (frozenset({kind_term("feed")}), frozenset(map(source_term, sources.by_id)))
    bounds, own = Bounds(at.timestamp(), at.timestamp()), _words_of(record)
    telling = frozenset(sorted(own, key=lambda term: (-own[term], term))[:TELLING_WORDS])
    ids = [
        id
        for group in (telling, frozenset(map(topic_term, topics_among(record.categories))))
        for id in texts.best_by_words([(*visible, group)], bounds, CANDIDATES)
    ]
    for location in record.locations[:1]:
        nearest = texts.nearest([visible], Scope(location.point, SAME_PLACE_METRES), CANDIDATES)
        ids += [each.id for each in islice(nearest, CANDIDATES)]
    found = [
        (points, other)
        for other in catalog.entries(list(set(ids) - {feed.id}))
        if not is_on_site(other.record.url, profile.hidden_sites)
        and not _is_the_same_feed(record, other.record)
        and (points := likeness(record, other.record, _cosine(own, _words_of(other.record))))
    ]
    best = [other for _, other in sorted(found, key=lambda pair: (-pair[0], pair[1].id))[:MOST_SIMILAR]]
    matches = [Match(each, next(iter(each.record.locations), None), 0.0, listing=Listing((each,))) for each in best]
    return results_of([(match, None) for match in matches], sources.by_id, Listings(sources))


def likeness(one: Record, other: Record, shared_words: float) -> float:
    """0 for feeds that have no more in common than their language and their type."""
    topics = [{topic: 1 / rank for rank, topic in enumerate(topics_among(each.categories), 1)} for each in (one, other)]
    metres = min(
        (
            here.distance_from(there.point) + max(vagueness(one, here), vagueness(other, there))
            for here in one.locations[:1]
            for there in other.locations[:1]
        ),
        default=math.inf,
    )
    points = TOPICS * _cosine(*topics) + WORDS * shared_words + SAME_PLACE * max(1 - metres / SAME_PLACE_METRES, 0)
    points += SAME_SITE * (site_of(one) == site_of(other) != "") * (points > 0)
    if points < LEAST_LIKENESS:
        return 0.0
    if one.feed and other.feed:
        points += SAME_COUNTRY * (one.feed.country_code == other.feed.country_code != "")
        points += SAME_TYPE * (one.feed.type == other.feed.type) + SAME_MEDIUM * (
            one.feed.podcast == other.feed.podcast
        )
    return points + SAME_LANGUAGE * (one.language == other.language)


def _is_the_same_feed(one: Record, other: Record) -> bool:
    """Added twice, or offered both as RSS and as Atom."""
    return (one.name, one.url, one.text) == (other.name, other.url, other.text) and bool(one.url)


def _words_of(record: Record) -> dict[str, float]:
    """Each with its weight, by how often it is used here and how seldom elsewhere."""
    prose, texts, book = prose_of(record), current_index().texts, phrasebook()
    idle = {PROSE + stem_in(record.language, word) for word in (*book.idle, *book.foreign_filler, *_SAID_OF_ANY_FEED)}
    terms = [term for term in {**prose.in_title, **prose.in_text} if term not in idle][: 4 * TELLING_WORDS]
    statistics = Statistics(texts.size().texts, 0, texts.frequencies(terms))
    return {
        term: math.log1p(TITLE_WEIGHT * prose.in_title[term] + prose.in_text[term])
        * statistics.rarity(frozenset({term}))
        for term in terms
    }


def _cosine(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    shared = sum(weight * other.get(key, 0) for key, weight in one.items())
    return shared and shared / math.hypot(*one.values()) / math.hypot(*other.values())
