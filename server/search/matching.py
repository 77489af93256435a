"""The one test of whether a resource satisfies a query."""

import math
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urlsplit

from server.catalog.records import Entry, Record
from server.index.terms import category_term, need_term, terms_of
from server.language.ontology import WIDESPREAD, named
from server.language.tokens import stem, words
from server.search import hours
from server.search.conditions import needs_called
from server.search.interpretation import Proximity, Words
from server.search.listings import Listing
from server.search.query import Match, Query, Way
from server.search.status_conditions import meets


def matches(query: Query, listing: Listing, at: datetime) -> Match | None:
    """A place matches if any source's record of it does, with the status that any of them has."""
    for condition in query.asked.status:
        if not meets(condition, listing.status, listing.categories):
            return None
    if len(listing.entries) == 1:
        return _match(query, listing.entries[0], listing, at)
    found = [match for entry in listing.entries if (match := _match(query, entry, listing, at))]
    return found[0]._replace(others=tuple(found[1:])) if found else None


def _match(query: Query, entry: Entry, listing: Listing, at: datetime) -> Match | None:
    """With a box or an area, only the locations that touch it count."""
    record, asked = entry.record, query.asked
    if entry.source not in query.sources or (query.kinds and record.kind not in query.kinds):
        return None
    if (record.ends and record.ends <= at) or (query.hidden_sites and _is_on_site(record.url, query.hidden_sites)):
        return None
    terms = terms_of(entry, prefixes=query.unfinished)
    ways = tuple([way for way in query.ways if _satisfies(way, terms)])
    if asked.status and listing.categories:
        ways = tuple(way for way in ways if way.manner != "live value")
    if not ways or (asked.excluded and any(_mentions(record, terms, unwanted) for unwanted in asked.excluded)):
        return None
    if asked.quoted and not _holds_quotes(record, query):
        return None
    in_time = hours.fits(listing.with_hours(record), asked.when, at) if asked.when else True
    if in_time is False:
        return None

    nearest, least = None, math.inf
    for location in record.locations:
        is_in_areas = not query.areas or all(area.touches(location) for area in query.areas)
        if is_in_areas and (query.box is None or location.touches(query.box)):
            distance = location.distance_from(query.origin)
            if distance < least:
                nearest, least = location, distance
    if ((query.box or query.areas) and nearest is None) or (query.radius is not None and least > query.radius):
        return None
    return Match(entry, nearest, least, ways, terms, in_time is None, listing)


def _satisfies(way: Way, terms: set[str]) -> bool:
    if any(map(terms.isdisjoint, way.clause)):
        return False
    # The index knows only a word's first letters.
    return not (way.words and way.words[-1].is_prefix) or any(term.startswith(way.words[-1].text) for term in terms)


def _is_on_site(url: str, sites: tuple[str, ...]) -> bool:
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return False
    return any(host == site or host.endswith(f".{site}") for site in sites)


def _texts(record: Record) -> Iterator[Words]:
    return (words(text) for text in (*record.names, record.text))


def _mentions(record: Record, terms: set[str], unwanted: Words) -> bool:
    """In its names or its text, or by being of that kind, or by meeting that need."""
    text = " ".join(unwanted)
    if not terms.isdisjoint([*map(category_term, named(text, WIDESPREAD)), *map(need_term, needs_called(text))]):
        return True
    stems = Proximity(tuple(map(stem, unwanted)))
    return any(_occurs(stems, tuple(map(stem, text))) for text in _texts(record))


def _holds_quotes(record: Record, query: Query) -> bool:
    """All that are quoted in one of the alternatives."""
    held = {quote for quote in query.asked.quoted if any(_occurs(quote, text) for text in _texts(record))}
    return any(
        held.issuperset(quote for quote in query.asked.quoted if _occurs(Proximity(quote.words), subject))
        for subject in query.asked.subjects
    )


def _occurs(quote: Proximity, text: Words) -> bool:
    length = len(quote.words) + (quote.slack or 0)
    spans = (text[start : start + length] for start, word in enumerate(text) if word in quote.words)
    return any(span == quote.words if quote.slack is None else set(quote.words).issubset(span) for span in spans)
