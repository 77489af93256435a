"""What a new or changed resource means for the subscriptions around it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import shapely

from server.alerts import following
from server.alerts.findings import Finding, Tracked
from server.alerts.queries import Questions
from server.alerts.registry import Armed, Registry
from server.catalog.changes import Edit
from server.common.sql import rows_among
from server.common.times import moment
from server.geo.areas import Area, Circle
from server.geo.box import Box
from server.tracking.fixes import Fix
from server.tracking.sharing import audience_of


class Follower(NamedTuple):
    subscription: Armed
    device: Tracked
    fix: Fix

    @property
    def circle(self) -> Circle:
        return Circle(self.fix.point, self.subscription.target.radius)


class Arrivals:
    """For one batch of changes."""

    def __init__(self, registry: Registry, now: float) -> None:
        self._registry, self._at = registry, moment(now)
        self._questions = Questions()

    def in_fixed_areas(self, edit: Edit) -> Iterator[Finding]:
        """One finding for each subscription that the resource has begun to satisfy. It only reads."""
        areas_of: dict[int, set[int]] = {}
        for shortlist in self._registry.fixed_matches.meeting(_boxes_of(edit)):
            for id, area in shortlist:
                areas_of.setdefault(id, set()).add(area)
        for id, areas in areas_of.items():
            subscription = self._registry.by_id[id]
            if not self._concerns(subscription, edit):
                continue
            for area in sorted(areas):
                if match := self._questions.matching(subscription, subscription.areas[area], edit.after, self._at):
                    if not self._matched_before(subscription, subscription.areas, edit):
                        yield self._questions.finding(subscription, match, edit.at, area=area)
                    break

    def near_devices(self, edit: Edit) -> Iterator[Finding]:
        """The resource may have come to a device that stands still. Call it in the deciding transaction."""
        followers, tree = self._followers
        boxes = [shapely.box(*box) for box in _boxes_of(edit)] if followers else []
        for follower in dict.fromkeys(position for box in boxes for position in sorted(tree.query(box).tolist())):
            subscription, device, fix = found = followers[follower]
            if not self._concerns(subscription, edit):
                continue
            match = self._questions.matching(subscription, found.circle, edit.after, self._at)
            window = match and audience_of(device.id, device.owner).get(subscription.owner)
            if match and window and window.shows(fix) and not self._matched_before(subscription, [found.circle], edit):
                is_new = following.begin_approach(subscription.id, device.id, edit.after.id)
                if is_new or edit.after.record.kind == "event":  # fixes leave events that are still queued to this
                    yield self._questions.finding(subscription, match, edit.at, device)

    def _concerns(self, subscription: Armed, edit: Edit) -> bool:
        return subscription.after_change < edit.change and subscription.definition.is_active(edit.at)

    def _matched_before(self, subscription: Armed, areas: Sequence[Area], edit: Edit) -> bool:
        if edit.before is None or edit.escalates:
            return False
        return any(self._questions.matching(subscription, area, edit.before, moment(edit.at)) for area in areas)

    @cached_property
    def _followers(self) -> tuple[list[Follower], shapely.STRtree]:
        """Their circles move with every fix, so the tree is made when a resource needs it."""
        subscriptions = [self._registry.by_id[id] for id in self._registry.following]
        columns = "SELECT latest, id, owner_id, group_name, name FROM tracking_device WHERE latest != ''"
        named = {device for each in subscriptions for device in each.target.devices}
        owners = {each.owner for each in subscriptions if each.target.group}
        devices = {
            *rows_among(f"{columns} AND id IN ({{}})", named),
            *rows_among(f"{columns} AND owner_id IN ({{}})", owners),
        }
        followers = [
            Follower(subscription, Tracked(*fields), fix)
            for latest, *fields in devices
            if (fix := Fix.decode(latest))
            for subscription in self._registry.attached_to(*fields[:3])
            if subscription.target.follows and following.is_believed(subscription, fix)
        ]
        boxes = [follower.circle.box for follower in followers]
        whole = [box if box.west <= box.east else box._replace(west=-180, east=180) for box in boxes]
        return followers, shapely.STRtree([shapely.box(*box) for box in whole])


def _boxes_of(edit: Edit) -> list[Box]:
    return [half for location in edit.after.record.locations for half in location.box.halves()]
