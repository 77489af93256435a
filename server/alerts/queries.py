"""A subscription's question, put to search's own parser and `matches`."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

from server.accounts.profiles import BLANK, Profile, all_profiles
from server.accounts.viewers import Viewer
from server.alerts.findings import Finding, Tracked
from server.alerts.registry import Armed
from server.catalog.reading import Sources, sources_for
from server.catalog.records import Entry
from server.common.sql import rows
from server.common.times import moment
from server.geo.areas import Area, Circle
from server.geo.location import Location
from server.search.engine import Result
from server.search.features import View, result_feature
from server.search.planning import Plan
from server.search.query import Match, Request


class Questions:
    """For one round of deciding, during which the sources and who sees them are taken to stand still."""

    _described: tuple[Entry, Location | None, float, dict[str, Any]] | None = None

    @cached_property
    def _admins(self) -> set[int]:
        return {user for (user,) in rows("SELECT id FROM accounts_user WHERE admin")}

    @cached_property
    def _profiles(self) -> dict[int, Profile]:
        return all_profiles()

    @cached_property
    def _sources(self) -> dict[Viewer, Sources]:
        return {viewer: sources_for(viewer) for viewer in (Viewer.MEMBER, Viewer.OPERATOR)}

    def _plan(self, subscription: Armed, area: Area, at: datetime) -> Plan:
        target = subscription.target
        where: dict[str, Any] = (
            {"near": area.centre, "radius": area.size}
            if isinstance(area, Circle)
            else {"near": area.box.centre, "box": area.box, "within": area.shape}
        )
        profile = self._profiles.get(subscription.owner, BLANK)
        request = Request(text=target.q, kinds=frozenset(target.kinds), source=target.source, profile=profile, **where)
        return Plan(
            request, self._sources[Viewer.OPERATOR if subscription.owner in self._admins else Viewer.MEMBER], at
        )

    def matching(self, subscription: Armed, area: Area, entry: Entry, at: datetime) -> Match | None:
        return self._plan(subscription, area, at).matches(entry)

    def all_matching(self, subscription: Armed, area: Area, at: datetime) -> Iterator[Match]:
        """Nearest first, from the index."""
        return self._plan(subscription, area, at).every_match()

    def finding(
        self, subscription: Armed, match: Match, time: float, device: Tracked | None = None, area: int | None = None
    ) -> Finding:
        entry = match.entry
        # One warning may be found by thousands of subscriptions in a row.
        if self._described is None or self._described[:3] != (entry, match.location, time):
            result = Result(match, self._sources[Viewer.OPERATOR].by_id[entry.source])
            self._described = (entry, match.location, time, result_feature(result, moment(time), View()))
        return Finding(subscription, time, device, area, self._described[3], urgent=entry.record.is_severe)
