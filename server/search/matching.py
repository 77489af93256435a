"""The one test of whether a resource satisfies a query."""

import math
from datetime import datetime

from server.catalog.records import Entry, Record
from server.geo.location import Location
from server.index.interface import Candidate
from server.index.prose import PROSE_KINDS, host_of, moment_of, vagueness
from server.index.terms import category_term, need_term, terms_of, topic_term
from server.language.ontology import WIDESPREAD, named
from server.language.topics import topics_called
from server.search import hours, text_weights
from server.search.conditions import needs_called
from server.search.interpretation import Proximity, Words
from server.search.listings import Listing
from server.search.query import Match, Query, Way
from server.search.status_conditions import meets
from server.search.text_phrases import has_phrase, has_stems, occurs
from server.search.weights import UNKNOWN_HOURS_METRES


def matches(query: Query, listing: Listing, at: datetime) -> Match | None:
    """A place matches if any source's record of it does, with the status that any of them has."""
    for condition in query.asked.status:
        if not meets(condition, listing.status, listing.categories):
            return None
    if len(listing.entries) == 1:
        return _match(query, listing.entries[0], listing, at)
    found = [match for entry in listing.entries if (match := _match(query, entry, listing, at))]
    if found and found[0].entry.record.kind in PROSE_KINDS:  # copies may each be located in their own way
        found.sort(key=lambda match: match.distance + match.vagueness)
    return found[0]._replace(others=tuple(found[1:])) if found else None


def _match(query: Query, entry: Entry, listing: Listing, at: datetime) -> Match | None:
    """With a box or an area, only the locations that touch it count."""
    record, asked = entry.record, query.asked
    if entry.source not in query.sources or (query.kinds and record.kind not in query.kinds):
        return None
    if record.ends and record.ends <= at and not asked.looks_back:
        return None
    if query.hidden_sites and is_on_site(record.url, query.hidden_sites):
        return None
    is_a_text = record.kind in PROSE_KINDS
    if is_a_text and not _is_timely(query, record):
        return None
    terms = terms_of(entry, prefixes=query.unfinished)
    if is_a_text and any(map(terms.isdisjoint, query.text_filter)):
        return None
    ways = tuple([way for way in (query.text_ways if is_a_text else query.ways) if _satisfies(way, terms)])
    if asked.status and listing.categories:
        ways = tuple(way for way in ways if way.manner != "live value")
    if not ways or (asked.excluded and any(_mentions(record, terms, unwanted) for unwanted in asked.excluded)):
        return None
    if asked.quoted and not _holds_quotes(record, query):
        return None
    in_time = hours.fits(listing.with_hours(record), asked.when, at) if asked.when else True
    if in_time is False:
        return None
    if (found := nearest_location(query, record)) is None:
        return None
    return Match(entry, found[0], found[1], ways, terms, in_time is None, listing, vagueness=found[2])


def place_in_line(match: Match) -> Candidate:
    return Candidate(match.distance + match.vagueness + UNKNOWN_HOURS_METRES * match.hours_unknown, match.entry.id)


def nearest_location(query: Query, record: Record) -> tuple[Location | None, float, float] | None:
    """With its distance and its vagueness. None if the record is not where the query looks."""
    is_a_text = record.kind in PROSE_KINDS
    radius = query.text_radius if is_a_text and query.radius is None else query.radius
    nearest, least, vague = None, math.inf, 0.0
    for location in record.locations:
        own = vagueness(record, location) if is_a_text else 0.0
        if own > text_weights.VAGUEST_ANYWHERE_METRES and own > _vaguest(query):
            continue
        is_in_areas = not query.areas or all(area.touches(location) for area in query.areas)
        if is_in_areas and (query.box is None or location.touches(query.box)):
            distance = location.distance_from(query.origin)
            if distance + own < least + vague and (radius is None or distance <= radius):
                nearest, least, vague = location, distance, own
    is_confined = query.box or query.areas or radius is not None
    return None if is_confined and nearest is None else (nearest, least, vague)


def _vaguest(query: Query) -> float:
    """News of all Italy is in Italy, but it is not within two kilometres of each Italian."""
    sizes = [query.radius, query.box and query.box.radius, *(area.size for area in query.areas)]
    return text_weights.VAGUENESS_PER_SIZE * min((size for size in sizes if size is not None), default=math.inf)


def _is_timely(query: Query, record: Record) -> bool:
    if query.published_since > -math.inf:
        published = record.published.timestamp() if record.published else moment_of(record)
        if published is None or published < query.published_since:
            return False
    # "Open now" and "at 8" ask for somewhere to go.
    when = query.asked.when
    return record.kind == "event" or not (when and when.relation) or query.asked.only_texts


def _satisfies(way: Way, terms: set[str]) -> bool:
    if any(map(terms.isdisjoint, way.clause)):
        return False
    if way.least and sum(not terms.isdisjoint(notion.enough) for notion in way.notions) < way.least:
        return False
    # The index knows only a word's first letters.
    return not (way.words and way.words[-1].is_prefix) or any(term.startswith(way.words[-1].text) for term in terms)


def is_on_site(url: str, sites: tuple[str, ...]) -> bool:
    host = host_of(url)
    return any(host == site or host.endswith(f".{site}") for site in sites)


def _mentions(record: Record, terms: set[str], unwanted: Words) -> bool:
    """In its names or its text, or by being of that kind or topic, or by meeting that need."""
    text = " ".join(unwanted)
    if not terms.isdisjoint([*map(category_term, named(text, WIDESPREAD)), *map(need_term, needs_called(text))]):
        return True
    if not terms.isdisjoint(map(topic_term, topics_called(text)[0])):
        return True
    return has_stems(record, unwanted)


def _holds_quotes(record: Record, query: Query) -> bool:
    """All that are quoted in one of the alternatives."""
    held = {quote for quote in query.asked.quoted if has_phrase(record, quote)}
    return any(
        held.issuperset(quote for quote in query.asked.quoted if occurs(Proximity(quote.words), subject))
        for subject in query.asked.subjects
    )
