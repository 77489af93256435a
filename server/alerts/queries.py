"""A subscription's question, put to search's own parser and `matches`."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from server.accounts.viewers import Viewer
from server.alerts.findings import Finding, Tracked
from server.alerts.owners import Owners
from server.alerts.registry import Armed
from server.catalog.reading import Sources, sources_for
from server.catalog.records import Entry
from server.common.times import moment
from server.geo.areas import Area, Circle
from server.index.prose import PROSE_KINDS
from server.search.engine import results_of
from server.search.features import View, result_feature
from server.search.interpretation import Live
from server.search.listings import Listing, Listings
from server.search.planning import Plan
from server.search.query import Match, Request
from server.search.status_conditions import fit_of
from server.search.vocabulary import interpret

# A device that comes to a town is not told all that was ever written about it.
NEWS_LASTS = timedelta(days=3)


class Questions:
    """For one round of deciding, during which the sources and who sees them are taken to stand still."""

    def __init__(self) -> None:
        self._owners = Owners()
        self._conditions: dict[tuple[str, Viewer], tuple[Live, ...]] = {}
        self._described: dict[Viewer, tuple[object, dict[str, Any]]] = {}

    @cached_property
    def sources(self) -> dict[Viewer, Sources]:
        return {viewer: sources_for(viewer) for viewer in Viewer}

    @cached_property
    def _listings(self) -> dict[Viewer, Listings]:
        return {viewer: Listings(sources, or_unmerged=True) for viewer, sources in self.sources.items()}

    def viewer_of(self, subscription: Armed) -> Viewer:
        return self._owners.viewer_of(subscription.owner)

    def live_conditions(self, subscription: Armed) -> tuple[Live, ...]:
        text, viewer = key = subscription.target.q, self.viewer_of(subscription)
        if key not in self._conditions:
            self._conditions[key] = next((each.status for each in interpret(text, self._listings[viewer])), ())
        return self._conditions[key]

    def plan(self, subscription: Armed, area: Area, at: datetime, listings: Listings | None = None) -> Plan:
        target, viewer = subscription.target, self.viewer_of(subscription)
        where: dict[str, Any] = (
            {"near": area.centre, "radius": area.size}
            if isinstance(area, Circle)
            else {"near": area.box.centre, "box": area.box, "within": area.shape}
        )
        profile = self._owners.profile_of(subscription.owner)
        request = Request(text=target.q, kinds=frozenset(target.kinds), source=target.source, profile=profile, **where)
        plan = Plan(request, self.sources[viewer], at, listings or self._listings[viewer])
        plan.offers_rivals = False
        return plan

    def matching(self, subscription: Armed, area: Area, found: Entry | Listing, at: datetime) -> Match | None:
        return self.plan(subscription, area, at).matches(Listing((found,)) if isinstance(found, Entry) else found)

    def all_matching(self, subscription: Armed, area: Area, at: datetime) -> Iterator[Match]:
        """Nearest first, from the index. A change of status that is still queued alerts by itself, so it is undone."""
        listings = Listings(self.sources[self.viewer_of(subscription)], as_of_change=subscription.after_change)
        return (each for each in self.plan(subscription, area, at, listings).every_match() if not _is_stale(each, at))

    def finding(
        self, subscription: Armed, match: Match, time: float, device: Tracked | None = None, area: int | None = None
    ) -> Finding:
        feature, conditions = (
            self._feature(match, time, self.viewer_of(subscription)),
            self.live_conditions(subscription),
        )
        asked_for = tuple(key for key in match.listing.status if any(fit_of(key, each.about) for each in conditions))
        return Finding(subscription, time, device, area, feature, urgent=match.entry.record.is_severe, keys=asked_for)

    def _feature(self, match: Match, time: float, viewer: Viewer) -> dict[str, Any]:
        """One warning may be found by thousands of subscriptions in a row."""
        is_a_text = match.entry.record.kind in PROSE_KINDS  # then its snippet depends on the words
        subject = (match.entry, match.listing, match.location, time, match.ways if is_a_text else ())
        if viewer not in self._described or self._described[viewer][0] != subject:
            (result,) = results_of([(match, None)], self.sources[viewer].by_id, self._listings[viewer])
            as_decided = result._replace(status=match.listing.status or result.status)
            self._described[viewer] = subject, result_feature(as_decided, moment(time), View(with_outline=False))
        return self._described[viewer][1]


def _is_stale(match: Match, at: datetime) -> bool:
    record = match.entry.record
    return record.kind in ("page", "feed") and (record.published is None or at - record.published > NEWS_LASTS)
