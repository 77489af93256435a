"""Runs a search from text to a page of results."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from django.utils import timezone

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.catalog.status import Status
from server.index.interface import BEFORE_ALL, Candidate
from server.search import world
from server.search.cursors import BadCursor, Cursor
from server.search.listings import Listings
from server.search.planning import Attempt, Plan, Reading
from server.search.query import Match, Request
from server.search.ranking import Score, score
from server.search.retrieval import place_in_line
from server.search.shortlist import repeats
from server.search.status_order import contenders
from server.search.understanding import Understanding, understanding_of


class Result(NamedTuple):
    match: Match
    source: SourceInfo
    score: Score | None = None
    also: tuple[tuple[Entry, SourceInfo], ...] = ()  # the same place in other sources
    status: Status = {}


class Page(NamedTuple):
    results: list[Result]
    at: datetime
    cursor: str | None = None  # of the next page
    understanding: Understanding | None = None


class _Placed(NamedTuple):
    match: Match
    score: Score | None = None
    rank: float | None = None  # the least first. None among those that follow by distance


def search(request: Request, viewer: Viewer) -> Page:
    cursor = Cursor.decode(request.cursor) if request.cursor else None
    at = cursor.at if cursor else request.at or timezone.now()
    sources = catalog.sources_for(viewer)
    # Asking about an earlier moment does not bring back a value that has expired.
    plan = Plan(request, sources, at, Listings(sources, max(at.timestamp(), time.time())))
    if not plan.interpretations:
        return Page([], at)
    if cursor and cursor.interpretation >= len(plan.interpretations):
        raise BadCursor
    attempt = plan.attempt(Reading(cursor.interpretation, cursor.mode)) if cursor else plan.best_attempt()

    found = list(islice(_in_order(attempt, request.limit + 1, cursor), request.limit + 1))
    query, shown = attempt.retrieval.query, found[: request.limit]
    scored = [(match, points or score(query, match, plan.preferences)) for match, points, _ in shown]
    results = results_of(scored, plan.known, plan.listings)
    understanding = understanding_of(plan, attempt, results[0].score if results else None)
    if len(found) <= request.limit:
        return Page(results, at, None, understanding)
    match, _, rank = shown[-1]
    key = place_in_line(match).at_least if rank is None else rank
    following = Cursor(at, *attempt.reading, rank is not None, key, match.entry.id)
    return Page(results, at, following.encode(), understanding)


def results_of(
    found: Sequence[tuple[Match, Score | None]], sources: Mapping[int, SourceInfo], listings: Listings
) -> list[Result]:
    """Adds what is shown of a match but did not decide it."""
    complete = listings.with_status([match.listing for match, _ in found])
    return [
        Result(match, sources[match.entry.source], points, _also(match, sources), listing.status)
        for (match, points), listing in zip(found, complete, strict=True)
    ]


def _also(match: Match, sources: Mapping[int, SourceInfo]) -> tuple[tuple[Entry, SourceInfo], ...]:
    entries = match.listing.entries
    if len(entries) < 2:
        return ()
    return tuple((entry, sources[entry.source]) for entry in entries if entry.id != match.entry.id)


def in_full(entry: Entry, source: SourceInfo, viewer: Viewer) -> Result:
    """One resource with its twins and its status."""
    sources = catalog.sources_for(viewer)
    listings = Listings(sources)
    match = Match(entry, None, 0.0, listing=listings.of([entry], with_status=False)[0])
    return results_of([(match, None)], {**sources.by_id, source.id: source}, listings)[0]


def look_up(resource: int, viewer: Viewer) -> tuple[Entry, SourceInfo] | None:
    if resource < 0:
        entry = world.entry_by_id(resource)
        return entry and (entry, world.GEONAMES)
    sources = catalog.sources_for(viewer).by_id
    return next(
        ((entry, sources[entry.source]) for entry in catalog.entries([resource]) if entry.source in sources), None
    )


def _in_order(attempt: Attempt, wanted: int, cursor: Cursor | None) -> Iterator[_Placed]:
    """Those that are ranked by score or by a live value, if any are, and then every other match by distance."""
    ranked = [_Placed(match, points, -points.total) for match, points in attempt.shortlist.ranked]
    if attempt.retrieval.query.asked.status:
        ranked += [_Placed(each.match, None, each.key[0]) for each in contenders(attempt.retrieval)]
    for each in ranked:
        if cursor is None or (cursor.ranked and (each.rank, each.match.entry.id) > (cursor.value, cursor.id)):
            yield each
    if attempt.shortlist.is_complete:
        return
    after = Candidate(cursor.value, cursor.id) if cursor and not cursor.ranked else BEFORE_ALL
    shown = {match.entry.id for match, _, _ in ranked}
    for match in attempt.retrieval.by_distance(wanted, after):
        if match.entry.id not in shown and not any(repeats(match, earlier) for earlier, _, _ in ranked):
            yield _Placed(match)
