"""The names and topics that an area's news has more of than it used to."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.records import Record
from server.common.times import DAY
from server.geo.box import Box
from server.index.current import current_index
from server.index.interface import Bounds
from server.index.prose import moment_of
from server.index.terms import kind_term, source_term
from server.language.tokens import phrase
from server.language.topics import topics_among
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.matching import is_on_site, nearest_location
from server.search.query import Query, Request

RECENT_DAYS = (3, 7)  # a quiet area needs longer to show anything
ENOUGH_RECENT = 10
BACKGROUND_DAYS = 60
MOST_RECENT, MOST_BACKGROUND = 500, 1_000  # texts read
LEAST_COUNT = 2  # one story is no trend
LEAST_RISE = 1.5  # times what the background leads one to expect
MOST_TRENDS = 10


class Trend(NamedTuple):
    label: str
    q: str
    count: int  # type: ignore[assignment]


class Trends(NamedTuple):
    names: list[Trend]
    topics: list[Trend]


def trending(request: Request, viewer: Viewer, at: datetime) -> Trends:
    """In the request's circle or box, or else everywhere."""
    now = at.timestamp()
    for days in RECENT_DAYS:
        since = now - days * DAY
        recent = _stories(request, viewer, Bounds(now, -math.inf, None, since, now + DAY), MOST_RECENT)
        if len(recent) >= ENOUGH_RECENT:
            break
    earlier = Bounds(since, -math.inf, None, now - BACKGROUND_DAYS * DAY, since)
    background = _stories(request, viewer, earlier, MOST_BACKGROUND) if recent else []
    spellings = Counter(name for record in recent for name in record.mentions)
    labels = {phrase(name): name for name, _ in reversed(spellings.most_common())}
    names = rising(recent, background, lambda record: filter(None, map(phrase, record.mentions)))
    topics = rising(recent, background, lambda record: topics_among(record.categories))
    return Trends(
        [Trend(labels[name], '"{}"'.format(labels[name].replace('"', " ")), count) for name, count in names],
        [Trend(topic, topic, count) for topic, count in topics],
    )


def rising(
    recent: Sequence[Record], background: Sequence[Record], subjects_of: Callable[[Record], Iterable[str]]
) -> list[tuple[str, int]]:
    """By how many standard deviations each count lies above what is usual, so the town's own name is no trend."""
    now, before = (
        Counter(each for record in part for each in set(subjects_of(record))) for part in (recent, background)
    )
    surprises = {}
    for subject, count in now.items():
        expected = len(recent) * before[subject] / (len(background) + 1)
        if count >= max(LEAST_COUNT, LEAST_RISE * expected):
            surprises[subject] = (count - expected) / math.sqrt(expected + 1)
    return [(each, now[each]) for each in sorted(surprises, key=lambda each: (-surprises[each], each))[:MOST_TRENDS]]


def _stories(request: Request, viewer: Viewer, bounds: Bounds, most: int) -> list[Record]:
    """Copies count once, and so do a recurring event's occurrences and a warning's reissues."""
    sources, near, radius = catalog.sources_for(viewer), request.near, request.radius
    box = request.box or (Box.around(near, radius) if near and radius is not None else None)
    origin = near or (box or Box(0, 0, 0, 0)).centre
    query = Query(Interpretation(), (), False, frozenset(sources.by_id), frozenset(), origin, radius, request.box)
    clause = (frozenset(map(kind_term, ("page", "event"))), frozenset(map(source_term, sources.by_id)))
    sightings = current_index().texts.by_age([clause], bounds._replace(box=box, ending_after=bounds.since), most)
    entries = [
        entry
        for entry in catalog.entries([each.id for each in sightings])
        if bounds.since <= (moment_of(entry.record) or -math.inf) < bounds.until
        and nearest_location(query, entry.record)
        and not is_on_site(entry.record.url, request.profile.hidden_sites)
    ]
    listings = Listings(sources).of(entries, with_status=False)
    distinct = {min(listing.ids): entry for entry, listing in zip(entries, listings, strict=True)}.values()
    by_title = {(each.source, each.record.name) if each.record.kind == "event" else each.id: each for each in distinct}
    return [entry.record for entry in by_title.values()]
