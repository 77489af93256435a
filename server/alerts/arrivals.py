"""What a new or changed resource, or its status, means for the subscriptions around it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import shapely

from server.accounts.viewers import Viewer
from server.alerts import following
from server.alerts.findings import Finding, Tracked
from server.alerts.postponing import Postponements
from server.alerts.queries import Questions
from server.alerts.registry import Armed, Registry
from server.alerts.turns import News, Turn, turn_of
from server.common.sql import rows_among
from server.common.times import moment
from server.geo.areas import Area, Circle
from server.geo.box import Box
from server.search.listings import Listings
from server.search.query import Match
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

    def __init__(self, registry: Registry, batch: Sequence[News], now: float, postponements: Postponements) -> None:
        self.postponements = postponements
        self._registry, self._now, self._at = registry, now, moment(now)
        self._questions = Questions()
        self._of_status = [news for news in batch if news.edit is None]
        self._turns: dict[tuple[int, Viewer], Turn] = {}
        self._compared: set[tuple[int, str, int]] = set()

    def in_fixed_areas(self, news: News) -> Iterator[Finding]:
        """One finding for each subscription that the place has begun to satisfy. It only reads."""
        areas_of: dict[int, set[int]] = {}
        for shortlist in self._registry.fixed_matches.meeting(_boxes_of(news)):
            for id, area in shortlist:
                areas_of.setdefault(id, set()).add(area)
        for id, areas in areas_of.items():
            subscription = self._registry.by_id[id]
            if not self._concerns(subscription, news):
                continue
            for area in sorted(areas):
                if match := self._news_in(subscription.areas[area], subscription, news, (id, "area", area)):
                    yield self._questions.finding(subscription, match, news.at, area=area)
                    break

    def near_devices(self, news: News) -> Iterator[Finding]:
        """The resource may have come to a device that stands still. Call it in the deciding transaction."""
        followers, tree = self._followers
        boxes = [shapely.box(*box) for box in _boxes_of(news)] if followers else []
        for follower in dict.fromkeys(position for box in boxes for position in sorted(tree.query(box).tolist())):
            subscription, device, fix = found = followers[follower]
            if not self._concerns(subscription, news):
                continue
            match = self._news_in(found.circle, subscription, news, (subscription.id, "device", device.id))
            window = match and audience_of(device.id, device.owner).get(subscription.owner)
            if match and window and window.shows(fix):
                is_new = following.begin_approach(subscription.id, device.id, match.ids)
                # Fixes leave events and changes of status that are still queued to this.
                if is_new or news.edit is None or news.entry.record.kind == "event":
                    yield self._questions.finding(subscription, match, news.at, device)

    def areas_of(self, subscription: Armed) -> Sequence[Area]:
        """Its own, or those around its devices."""
        if not subscription.target.follows:
            return subscription.areas
        return [each.circle for each in self._followers[0] if each.subscription.id == subscription.id]

    def _concerns(self, subscription: Armed, news: News) -> bool:
        if subscription.after_change >= news.change or not subscription.definition.is_active(news.at):
            return False
        if news.entry.record.kind == "feed" and "feed" not in subscription.target.kinds:
            return False  # its topics follow its items, which alert by themselves
        return news.edit is not None or bool(self._questions.live_conditions(subscription))

    def _news_in(self, area: Area, subscription: Armed, news: News, watch: tuple[int, str, int]) -> Match | None:
        """The match, if it was none before."""
        if self.postponements.may_decide(subscription, news):
            with self.postponements.if_index_is_down(subscription, news):
                return self._new_match(area, subscription, news, watch)
        return None

    def _new_match(self, area: Area, subscription: Armed, news: News, watch: tuple[int, str, int]) -> Match | None:
        questions, viewer = self._questions, self._questions.viewer_of(subscription)
        plan = questions.plan(subscription, area, self._at)
        if plan.compares:
            if news.edit is not None or watch in self._compared:
                return None
            self._compared.add(watch)
            return self._new_leader(subscription, area)
        if (news.change, viewer) not in self._turns:
            self._turns[news.change, viewer] = turn_of(news, questions.sources[viewer], self._now)
        before, after = self._turns[news.change, viewer]
        if (match := plan.matches(after)) is None or before is None:
            return match
        then, areas = moment(news.at), subscription.areas or [area]
        return None if any(questions.matching(subscription, each, before, then) for each in areas) else match

    def _new_leader(self, subscription: Armed, area: Area) -> Match | None:
        """The place that has come to have the shortest wait. Once for the batch, as a poll changes many together."""
        sources = self._questions.sources[self._questions.viewer_of(subscription)]
        first, last = self._of_status[0], self._of_status[-1]
        then = Listings(sources, first.at, max(first.change - 1, subscription.after_change), or_unmerged=True)
        before, after = (
            self._questions.plan(subscription, area, self._at, listings).contenders()
            for listings in (then, Listings(sources, self._now, last.change, or_unmerged=True))
        )
        led = {id for each in before if each.value == before[0].value for id in each.match.ids}
        if after and all(led.isdisjoint(each.match.ids) for each in after if each.value == after[0].value):
            return after[0].match
        return None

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


def _boxes_of(news: News) -> list[Box]:
    return [half for location in news.entry.record.locations for half in location.box.halves()]
