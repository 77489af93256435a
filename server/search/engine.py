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
from server.index.terms import whole_name_term
from server.search import world
from server.search.cursors import BadCursor, Cursor
from server.search.planning import Plan
from server.search.query import Match, Request
from server.search.ranking import Score, score
from server.search.retrieval import Retrieval

# The lists of candidates that a name search ranks. They do not depend on the page, which keeps paging stable.
NEAREST_CANDIDATES = 14
WHOLE_NAME_CANDIDATES = 5
PROMINENT_CANDIDATES = 6


class Result(NamedTuple):
    match: Match
    source: SourceInfo
    score: Score | None = None  # None where only distance decided


class Page(NamedTuple):
    results: list[Result]
    at: datetime
    cursor: str | None = None  # of the next page


def search(request: Request, viewer: Viewer) -> Page:
    cursor = Cursor.decode(request.cursor) if request.cursor else None
    at = cursor.at if cursor else request.at or timezone.now()
    plan = Plan(request, catalog.sources_for(viewer))
    if not plan.queries:
        return Page([], at)
    chosen = cursor.reading if cursor else plan.chosen
    if chosen >= len(plan.queries):
        raise BadCursor

    found = list(islice(_in_order(plan.retrieval(at, chosen), request.limit + 1, cursor), request.limit + 1))
    results = [Result(match, plan.known[match.entry.source], points) for match, points in found[: request.limit]]
    if len(found) <= request.limit:
        return Page(results, at)
    match, _, points = results[-1]
    following = Cursor(at, chosen, points is not None, -points.total if points else match.distance, match.entry.id)
    return Page(results, at, following.encode())


def look_up(resource: int, viewer: Viewer) -> tuple[Entry, SourceInfo] | None:
    if resource < 0:
        place = world.gazetteer().get(-resource)
        return place and (world.entry_of(place, world.gazetteer().names_of(place)), world.GEONAMES)
    sources = catalog.sources_for(viewer).by_id
    return next(
        ((entry, sources[entry.source]) for entry in catalog.entries([resource]) if entry.source in sources), None
    )


def _in_order(retrieval: Retrieval, wanted: int, cursor: Cursor | None) -> Iterator[tuple[Match, Score | None]]:
    """The ranked candidates, if the reading is ranked, and then every other match by distance."""
    is_ranked = retrieval.query.reading.ranked
    candidates = retrieval.nearest(NEAREST_CANDIDATES if is_ranked else wanted)
    ranked = _ranked(retrieval, list(islice(candidates, NEAREST_CANDIDATES))) if is_ranked else []
    for match, points in ranked:
        if cursor is None or (cursor.ranked and (-points.total, match.entry.id) > (cursor.value, cursor.id)):
            yield match, points
    after = BEFORE_ALL
    if cursor and not cursor.ranked:
        after = Candidate(cursor.value, cursor.id)
        candidates = retrieval.nearest(wanted, after)
    shown = {match.entry.id for match, _ in ranked}
    for match in retrieval.by_distance(candidates, wanted, after):
        if match.entry.id not in shown:
            yield match, None


def _ranked(retrieval: Retrieval, nearest: list[Candidate]) -> list[tuple[Match, Score]]:
    index, clause, scope, reading = retrieval.index, retrieval.clause, retrieval.scope, retrieval.query.reading
    ids = {candidate.id for candidate in nearest}
    if len(ids) == NEAREST_CANDIDATES:  # otherwise these are all that have a location
        # The first words alone may be the name, and the rest its street or town.
        names = frozenset(whole_name_term(reading.words[:end]) for end in range(1, len(reading.words) + 1))
        named = index.nearest((names, *clause), scope, WHOLE_NAME_CANDIDATES)
        ids.update(found.id for found in islice(named, WHOLE_NAME_CANDIDATES))
        ids.update(index.most_prominent(clause, PROMINENT_CANDIDATES))
    ids.update(islice(index.unlocated(clause), NEAREST_CANDIDATES))
    found = retrieval.fetch(list(ids))

    localities = [match for match in found if match.entry.record.kind == "locality"]
    towns = retrieval.matching({entry.id: entry for entry in world.entries_named(reading.words)}.values())
    found += [town for town in towns if not world.is_loaded_too(town, localities)]
    scored = [(match, score(reading, match)) for match in found]
    return sorted(scored, key=lambda pair: (-pair[1].total, pair[0].entry.id))
