"""Runs a search from text to a page of results."""

import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from django.utils import timezone

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.catalog.status import Status
from server.search import world
from server.search.attempts import Reading
from server.search.crowding import with_rivals
from server.search.cursors import BadCursor, Cursor
from server.search.deliveries import Delivered
from server.search.listings import Listing, Listings
from server.search.ordering import every_result
from server.search.planning import Plan
from server.search.query import Match, Request
from server.search.ranking import Score
from server.search.remote import Remote
from server.search.remote_twins import twins_of
from server.search.sites import one_for_each_site
from server.search.understanding import Understanding, understanding_of


class Result(NamedTuple):
    match: Match
    source: SourceInfo
    score: Score | None = None
    also: tuple[tuple[Entry, SourceInfo], ...] = ()  # the same place in other sources, or a text's copies
    status: Status = {}
    more_from_site: int | None = None
    delivered: Mapping[int, Delivered] = {}  # those of its entries that other nodes sent, by id


class Page(NamedTuple):
    results: list[Result]
    at: datetime
    cursor: str | None = None  # of the next page
    understanding: Understanding | None = None


def search(request: Request, viewer: Viewer, remote: Remote | None = None) -> Page:
    cursor = Cursor.decode(request.cursor) if request.cursor else None
    at = cursor.at if cursor else request.at or timezone.now()
    plan = plan_for(request, viewer, at, remote)
    if not plan.interpretations:
        return Page([], at)
    if cursor and cursor.interpretation >= len(plan.interpretations):
        raise BadCursor
    attempt = plan.attempt(Reading(cursor.interpretation, cursor.mode)) if cursor else plan.best_attempt()

    in_order = (
        one_for_each_site(attempt, cursor) if request.by_site else every_result(attempt, request.limit + 1, cursor)
    )
    early = cursor.shown_early if cursor else ()
    if early:
        in_order = (each for each in in_order if each.match.entry.id not in early)
    found = list(islice(in_order, request.limit + 1))
    shown = in_turn = found[: request.limit]
    if remote and not cursor and len(found) > request.limit:
        in_turn, rivals = with_rivals(shown, attempt, remote)
        shown, early = in_turn + rivals, tuple(each.match.entry.id for each in rivals)
    scored = [(each.match, each.score or attempt.score(each.match)) for each in shown]
    results = _with_remote(scored, plan, remote) if remote else results_of(scored, plan.known, plan.listings)
    results = [result._replace(more_from_site=each.more) for result, each in zip(results, shown, strict=True)]
    understanding = understanding_of(
        plan, attempt, results[0].score if results else None, [each.match for each in shown]
    )
    if len(found) <= request.limit:
        return Page(results, at, None, understanding)
    last = in_turn[-1]
    following = Cursor(at, *attempt.reading, last.stage, last.key, last.match.entry.id, early)
    return Page(results, at, following.encode(), understanding)


def plan_for(request: Request, viewer: Viewer, at: datetime, remote: Remote | None = None) -> Plan:
    sources = catalog.sources_for(viewer)
    # Asking about an earlier moment does not bring back a value that has expired.
    return Plan(request, sources, at, Listings(sources, max(at.timestamp(), time.time())), remote)


def _with_remote(found: Sequence[tuple[Match, Score | None]], plan: Plan, remote: Remote) -> list[Result]:
    own = iter(results_of([each for each in found if each[0].entry.id not in remote.met], plan.known, plan.listings))
    results = []
    for match, points in found:
        itself, twins = remote.met.get(match.entry.id), twins_of(match.entry, remote)
        result = Result(match, itself.source, points, (), match.listing.status) if itself else next(own)
        also = (*result.also, *((twin.entry, twin.source) for twin in twins))
        delivered = {each.entry.id: each for each in (itself, *twins) if each}
        results.append(result._replace(also=also, delivered=delivered))
    return results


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


def in_full(entry: Entry, source: SourceInfo, viewer: Viewer = Viewer.ANONYMOUS) -> Result:
    """One resource with its twins and its status."""
    sources = catalog.sources_for(viewer)
    listings = Listings(sources, or_unmerged=True)
    match = Match(entry, None, 0.0, listing=listings.of([entry], with_status=False)[0])
    return results_of([(match, None)], {**sources.by_id, source.id: source}, listings)[0]


def result_from_elsewhere(found: Delivered) -> Result:
    match = Match(found.entry, None, 0.0, listing=Listing((found.entry,), found.status))
    return Result(match, found.source, status=found.status, delivered={found.entry.id: found})


def look_up(resource: int, viewer: Viewer) -> tuple[Entry, SourceInfo] | None:
    if resource < 0:
        entry = world.entry_by_id(resource)
        return entry and (entry, world.GEONAMES)
    sources = catalog.sources_for(viewer).by_id
    return next(
        ((entry, sources[entry.source]) for entry in catalog.entries([resource]) if entry.source in sources), None
    )
