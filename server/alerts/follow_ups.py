"""An escalation or a cancellation reaches whoever got the warning, wherever it now lies. A plain reissue does not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from server.accounts.viewers import Viewer
from server.alerts import receipts
from server.alerts.arrivals import Arrivals
from server.alerts.findings import CANCELLED, CHANGED, Finding
from server.alerts.occurrences import recurs
from server.alerts.queries import Questions
from server.alerts.registry import Armed, Registry
from server.alerts.turns import News
from server.catalog import reading as catalog
from server.catalog.records import Entry, Record
from server.common.times import moment
from server.geo.areas import Area
from server.search.engine import in_full
from server.search.features import View, full_feature


def with_follow_ups(
    findings: list[Finding], batch: Sequence[News], registry: Registry, arrivals: Arrivals
) -> list[Finding]:
    """Call it in the deciding transaction."""
    of_feeds = [news for news in batch if news.edit and news.entry.record.kind == "event" and news.entry.record.feed]
    if not of_feeds:
        return findings
    by_news: dict[tuple[object, float], list[Finding]] = defaultdict(list)
    for finding in findings:
        by_news[finding.resource and finding.resource["id"], finding.time].append(finding)
    round_, settled = _Round(registry, arrivals), []
    for news in of_feeds:
        settled += round_.settled(news, by_news.pop((str(news.entry.id), news.at), []))
    return [*settled, *(finding for others in by_news.values() for finding in others)]


def turn_between(before: Record | None, after: Record) -> str:
    if before is None or before.cancelled:
        return ""
    if after.cancelled:
        return CANCELLED
    if _is_planned(after) and (before.starts, before.tags.get("venue")) != (after.starts, after.tags.get("venue")):
        return CHANGED
    return f"Now {after.severity}" if receipts.rank_of(after.severity) > receipts.rank_of(before.severity) else ""


def _is_planned(event: Record) -> bool:
    return event.feed is not None and event.feed.type == "events"


class _Round:
    def __init__(self, registry: Registry, arrivals: Arrivals) -> None:
        self._registry, self._arrivals, self._questions = registry, arrivals, Questions()
        self._followed_up: set[tuple[int, str, str]] = set()  # two zones of one warning are called off in one alert
        self._turns: dict[tuple[int, str, str], str] = {}  # what this round tells of each revision of a series

    def settled(self, news: News, matched: list[Finding]) -> list[Finding]:
        before, record = news.edit.before.record if news.edit and news.edit.before else None, news.entry.record
        turn = turn_between(before, record)
        is_lifted = before is None and record.cancelled and "identifier" in record.tags
        if not (turn or matched or is_lifted) or (feature := self._feature(news)) is None:
            return matched
        series, rank = receipts.series_of(feature["properties"]), receipts.rank_of(record.severity)
        if is_lifted:
            return self._once(series, list(self._lifted_in_part(news, feature, series)))
        told = receipts.told_of(news.entry.id, series)
        owed = {each.subscription for each in told if turn and each.of_this_one}
        follow_ups = list(self._follow_ups(news, feature, turn, owed, before))
        # The next change in this batch may be this one's cancellation.
        receipts.note([*matched, *follow_ups])
        if turn == CANCELLED:
            receipts.forget(news.entry.id)  # so that it is news if it is on again
        matched = [finding for finding in matched if finding.subscription.id not in owed]
        if recurs(record.tags):
            revision = record.tags.get("revision", "")
            if before and before.tags.get("revision", "") == revision:  # it is this date alone that has changed
                return [*follow_ups, *matched]
            return self._of_a_series(series, revision, [*follow_ups, *matched], told)
        knowing = {each.subscription for each in told if each.severity >= rank}
        return [*self._once(series, follow_ups), *(each for each in matched if each.subscription.id not in knowing)]

    def _once(self, series: str, follow_ups: list[Finding]) -> list[Finding]:
        first_time = [each for each in follow_ups if (each.subscription.id, series, each.turn) not in self._followed_up]
        self._followed_up |= {(each.subscription.id, series, each.turn) for each in follow_ups}
        return first_time

    def _of_a_series(
        self, series: str, revision: str, found: list[Finding], told: list[receipts.Told]
    ) -> list[Finding]:
        """Each revision is told in one round, whose findings the inbox makes into one alert."""
        acquainted = {each.subscription for each in told}
        knowing = {each.subscription for each in told if each.revision == revision}
        fresh = {each.subscription.id: each.turn for each in found if each.subscription.id not in knowing}
        receipts.revise(series, revision, fresh)
        for id, turn in fresh.items():
            self._turns.setdefault((id, series, revision), turn or CHANGED * (id in acquainted))
        return [
            each._replace(turn=each.turn or self._turns[key])
            for each in found
            if (key := (each.subscription.id, series, revision)) in self._turns
        ]

    def _follow_ups(
        self, news: News, feature: dict[str, Any], turn: str, owed: set[int], before: Record | None
    ) -> Iterator[Finding]:
        record, was = news.entry.record, before if turn == CANCELLED else None
        ends = (was or record).ends
        # A warning may leave its list before it is called off.
        if ends and ends <= moment(news.at) and (turn != CANCELLED or _is_planned(record)):
            return
        for subscription in self._listening(news, owed):
            yield Finding(subscription, news.at, resource=feature, urgent=record.is_severe, turn=turn, was=was)

    def _lifted_in_part(self, news: News, feature: dict[str, Any], series: str) -> Iterator[Finding]:
        """For those who got the warning in an area where it is called off, and which the rest does not cover."""
        told = receipts.events_told_of(series)
        events = catalog.entries(sorted({id for ids in told.values() for id in ids}))
        for subscription in self._listening(news, set(told)):
            rest = [each for each in events if each.id in told[subscription.id] and not each.record.cancelled]
            with self._arrivals.postponements.if_index_is_down(subscription, news):
                if self._is_lifted_for(subscription, news, rest, series):
                    was = rest[0].record
                    yield Finding(
                        subscription, news.at, resource=feature, urgent=was.is_severe, turn=CANCELLED, was=was
                    )

    def _is_lifted_for(self, subscription: Armed, news: News, rest: list[Entry], series: str) -> bool:
        areas = self._arrivals.areas_of(subscription)
        clear = [area for area in areas if not any(self._covers(each, area, subscription, news) for each in rest)]
        # It is judged by the warning's own words, which the cancellation may not repeat.
        spots = news.entry.record.locations
        lifted = [each._replace(record=replace(each.record, locations=spots)) for each in rest[:1]]
        is_lifted = any(not spots or self._covers(each, area, subscription, news) for each in lifted for area in clear)
        if is_lifted and len(clear) == len(areas):
            receipts.forget_series(series, subscription.id)
        return is_lifted

    def _covers(self, event: Entry, area: Area, subscription: Armed, news: News) -> bool:
        timeless = event._replace(record=replace(event.record, ends=None))
        return self._questions.matching(subscription, area, timeless, moment(news.at)) is not None

    def _listening(self, news: News, ids: set[int]) -> Iterator[Armed]:
        for subscription in filter(None, map(self._registry.by_id.get, sorted(ids))):
            may_see = news.entry.source in self._questions.sources[self._questions.viewer_of(subscription)].by_id
            if may_see and subscription.definition.is_active(news.at):
                yield subscription

    def _feature(self, news: News) -> dict[str, Any] | None:
        """With a point for its geometry, as in any alert."""
        source = self._questions.sources[Viewer.OPERATOR].by_id.get(news.entry.source)
        if source is None:
            return None
        feature = full_feature(in_full(news.entry, source), moment(news.at), View())
        point = feature["properties"]["point"]
        return feature | {"geometry": point and {"type": "Point", "coordinates": point}}
