"""A circle that follows a device: each matching resource alerts once for each approach."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from server.alerts.fences import FASTEST_METRES_A_SECOND, may_cross
from server.alerts.findings import Finding, Tracked
from server.alerts.queries import Questions
from server.alerts.registry import Armed
from server.catalog import changes
from server.catalog import reading as catalog
from server.common.sql import insert, rows, rows_among
from server.common.times import moment
from server.geo.areas import Circle
from server.geo.geodesic import WGS84, distance
from server.search.listings import Listing
from server.search.query import Match
from server.tracking.fixes import Fix

# An approach ends once the resource is this much farther than the radius, so that hovering at the edge is one.
RELEASE_SHARE = 0.25
LEAST_RELEASE_METRES = 50
BELIEVED_ACCURACY_METRES = 100  # or the radius, if that is larger
MOST_NEARBY = 500
MOST_REMEMBERED = 5_000
MOST_STEPS = 20
STRETCH_SECONDS = 60

_APPROACH = "alerts_approach (subscription_id, device_id, resource)"


def is_believed(subscription: Armed, fix: Fix) -> bool:
    return (fix.accuracy or 0) <= max(subscription.target.radius, BELIEVED_ACCURACY_METRES)


def follow(
    questions: Questions, subscription: Armed, device: Tracked, fixes: Sequence[Fix], previous: Fix | None = None
) -> list[Finding]:
    if not fixes:
        return []
    wanted = subscription.target.radius
    believed = [fix for fix in (previous, *fixes) if fix and is_believed(subscription, fix)]
    way = [fix for fix in _with_the_way_between(believed, wanted / 2) if fix is not previous]
    queued = changes.events_not_yet_alerted()
    query = "SELECT resource FROM alerts_approach WHERE subscription_id = %s AND device_id = %s"
    before = {resource for (resource,) in rows(query, subscription.id, device.id)}
    near, findings = set(before), []
    for stretch in _stretches(way, wanted):
        # One search serves all the fixes of a stretch, and `matches` then decides for each.
        spread = max(distance(stretch[0].point, fix.point) + (fix.accuracy or 0) for fix in stretch)
        circle = Circle(stretch[0].point, _release_of(wanted) + spread)
        found = list(islice(questions.all_matching(subscription, circle, moment(stretch[0].time)), MOST_NEARBY))
        listings = [match.listing for match in found if match.entry.id not in queued]
        around = {id for listing in listings for id in listing.ids}
        radius = wanted
        if len(found) < MOST_NEARBY:
            near &= around | queued
        else:  # the circle shrinks to hold no more, and what it has alerted of is kept while it is within the full one
            radius = min(wanted, found[-1].distance)
            listings += [Listing((entry,)) for entry in catalog.entries(sorted(near - around)[:MOST_REMEMBERED])]
        for fix in stretch:
            for listing in listings:
                gap, ids = _gap(listing, fix), listing.ids
                if gap > _release_of(wanted) + (fix.accuracy or 0):
                    near -= ids
                elif not near.isdisjoint(ids):
                    near |= ids
                elif gap <= radius and (match := _match(questions, subscription, listing, fix)):
                    near |= ids
                    findings.append(questions.finding(subscription, match, fix.time, device))
    ended = "DELETE FROM alerts_approach WHERE subscription_id = %s AND device_id = %s AND resource IN ({})"
    rows_among(ended, before - near, subscription.id, device.id)
    insert(_APPROACH, [(subscription.id, device.id, resource) for resource in near - before])
    return findings


def begin_approach(subscription: int, device: int, resources: set[int]) -> bool:
    """For a place that has come to a device. False if the device was near it already."""
    query = f"INSERT INTO {_APPROACH} VALUES (%s, %s, %s) ON CONFLICT DO NOTHING RETURNING id"
    begun = [rows(query, subscription, device, resource) for resource in resources]
    return all(begun)


def _release_of(radius: float) -> float:
    return radius + max(radius * RELEASE_SHARE, LEAST_RELEASE_METRES)


def _with_the_way_between(fixes: Sequence[Fix], step: float) -> Iterator[Fix]:
    """A bus passes a pharmacy between two fixes, just as it passes through a fence."""
    yield from fixes[:1]
    for start, end in pairwise(fixes):
        metres, seconds = distance(start.point, end.point), end.time - start.time
        if may_cross(start, end) and step < metres <= FASTEST_METRES_A_SECOND * seconds:
            count = min(int(metres / step), MOST_STEPS)
            for number, (lon, lat) in enumerate(WGS84.npts(*start.point, *end.point, count), start=1):
                yield Fix(start.time + seconds * number / (count + 1), lon, lat, end.accuracy)
        yield end


def _gap(listing: Listing, fix: Fix) -> float:
    locations = (location for entry in listing.entries for location in entry.record.locations)
    return min((location.distance_from(fix.point) for location in locations), default=math.inf)


def _match(questions: Questions, subscription: Armed, listing: Listing, fix: Fix) -> Match | None:
    return questions.matching(subscription, Circle(fix.point, subscription.target.radius), listing, moment(fix.time))


def _stretches(fixes: Sequence[Fix], metres: float) -> Iterator[Sequence[Fix]]:
    """Runs of fixes that are close to their first, in space and in time."""
    start = 0
    for end in range(1, len(fixes) + 1):
        first = fixes[start]
        if (
            end == len(fixes)
            or fixes[end].time - first.time > STRETCH_SECONDS
            or distance(first.point, fixes[end].point) > metres
        ):
            yield fixes[start:end]
            start = end
