"""Runs a search from text to a page of results."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from django.utils import timezone

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.index.interface import BEFORE_ALL, Candidate
from server.search import world
from server.search.cursors import BadCursor, Cursor
from server.search.planning import Attempt, Plan, Reading
from server.search.query import Match, Request
from server.search.ranking import Score, score
from server.search.retrieval import place_in_line
from server.search.shortlist import repeats
from server.search.understanding import Understanding, understanding_of


class Result(NamedTuple):
    match: Match
    source: SourceInfo
    score: Score | None = None


class Page(NamedTuple):
    results: list[Result]
    at: datetime
    cursor: str | None = None  # of the next page
    understanding: Understanding | None = None


def search(request: Request, viewer: Viewer) -> Page:
    cursor = Cursor.decode(request.cursor) if request.cursor else None
    at = cursor.at if cursor else request.at or timezone.now()
    plan = Plan(request, catalog.sources_for(viewer), at)
    if not plan.interpretations:
        return Page([], at)
    if cursor and cursor.interpretation >= len(plan.interpretations):
        raise BadCursor
    attempt = plan.attempt(Reading(cursor.interpretation, cursor.mode)) if cursor else plan.best_attempt()

    found = list(islice(_in_order(attempt, request.limit + 1, cursor), request.limit + 1))
    query, shown = attempt.retrieval.query, found[: request.limit]
    results = [
        Result(match, plan.known[match.entry.source], points or score(query, match, plan.preferences))
        for match, points in shown
    ]
    understanding = understanding_of(plan, attempt, results[0].score if results else None)
    if len(found) <= request.limit:
        return Page(results, at, None, understanding)
    match, points = shown[-1]
    key = -points.total if points else place_in_line(match).at_least
    following = Cursor(at, *attempt.reading, points is not None, key, match.entry.id)
    return Page(results, at, following.encode(), understanding)


def look_up(resource: int, viewer: Viewer) -> tuple[Entry, SourceInfo] | None:
    if resource < 0:
        entry = world.entry_by_id(resource)
        return entry and (entry, world.GEONAMES)
    sources = catalog.sources_for(viewer).by_id
    return next(
        ((entry, sources[entry.source]) for entry in catalog.entries([resource]) if entry.source in sources), None
    )


def _in_order(attempt: Attempt, wanted: int, cursor: Cursor | None) -> Iterator[tuple[Match, Score | None]]:
    """The ranked candidates, if the reading is ranked, and then every other match by distance."""
    ranked = attempt.shortlist.ranked
    for match, points in ranked:
        if cursor is None or (cursor.ranked and (-points.total, match.entry.id) > (cursor.value, cursor.id)):
            yield match, points
    if attempt.shortlist.is_complete:
        return
    after = Candidate(cursor.value, cursor.id) if cursor and not cursor.ranked else BEFORE_ALL
    shown = {match.entry.id for match, _ in ranked}
    for match in attempt.retrieval.by_distance(wanted, after):
        if match.entry.id not in shown and not any(repeats(match, earlier) for earlier, _ in ranked):
            yield match, None
