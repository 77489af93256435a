"""An escalation or a cancellation reaches whoever got the warning, wherever it now lies. A plain reissue does not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from server.accounts.viewers import Viewer
from server.alerts import receipts
from server.alerts.findings import CANCELLED, Finding
from server.alerts.queries import Questions
from server.alerts.registry import Registry
from server.alerts.turns import News
from server.catalog.records import Record
from server.common.times import moment
from server.search.features import View, full_feature


def with_follow_ups(findings: list[Finding], batch: Sequence[News], registry: Registry) -> list[Finding]:
    """Call it in the deciding transaction."""
    of_feeds = [news for news in batch if news.edit and news.entry.record.kind == "event" and news.entry.record.feed]
    if not of_feeds:
        return findings
    by_news: dict[tuple[object, float], list[Finding]] = defaultdict(list)
    for finding in findings:
        by_news[finding.resource and finding.resource["id"], finding.time].append(finding)
    round_, settled = _Round(registry), []
    for news in of_feeds:
        settled += round_.settled(news, by_news.pop((str(news.entry.id), news.at), []))
    return [*settled, *(finding for others in by_news.values() for finding in others)]


def turn_between(before: Record | None, after: Record) -> str:
    if before is None or before.cancelled:
        return ""
    if after.cancelled:
        return CANCELLED
    return f"Now {after.severity}" if receipts.rank_of(after.severity) > receipts.rank_of(before.severity) else ""


class _Round:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._questions = registry, Questions()
        self._followed_up: set[tuple[int, str, str]] = set()  # two zones of one warning are called off in one alert

    def settled(self, news: News, matched: list[Finding]) -> list[Finding]:
        before = news.edit.before.record if news.edit and news.edit.before else None
        turn = turn_between(before, news.entry.record)
        if not (turn or matched) or (feature := self._feature(news)) is None:
            return matched
        series, rank = receipts.series_of(feature["properties"]), receipts.rank_of(news.entry.record.severity)
        told = receipts.told_of(news.entry.id, series)
        owed = {each.subscription for each in told if turn and each.resource == news.entry.id}
        knowing = owed | {each.subscription for each in told if each.severity >= rank}
        follow_ups = list(self._follow_ups(news, feature, turn, owed))
        # The next change in this batch may be this one's cancellation.
        receipts.note([*matched, *follow_ups])
        if turn == CANCELLED:
            receipts.forget(news.entry.id)  # so that it is news if it is on again
        first_time = [each for each in follow_ups if (each.subscription.id, series, turn) not in self._followed_up]
        self._followed_up |= {(each.subscription.id, series, turn) for each in follow_ups}
        return [*first_time, *(finding for finding in matched if finding.subscription.id not in knowing)]

    def _follow_ups(self, news: News, feature: dict[str, Any], turn: str, owed: set[int]) -> Iterator[Finding]:
        record = news.entry.record
        if turn != CANCELLED and record.ends and record.ends <= moment(news.at):
            return
        for subscription in filter(None, map(self._registry.by_id.get, sorted(owed))):
            may_see = news.entry.source in self._questions.sources[self._questions.viewer_of(subscription)].by_id
            if may_see and subscription.definition.is_active(news.at):
                yield Finding(subscription, news.at, resource=feature, urgent=record.is_severe, turn=turn)

    def _feature(self, news: News) -> dict[str, Any] | None:
        """With a point for its geometry, as in any alert."""
        source = self._questions.sources[Viewer.OPERATOR].by_id.get(news.entry.source)
        if source is None:
            return None
        feature = full_feature(news.entry, source, moment(news.at), View())
        point = feature["properties"]["point"]
        return feature | {"geometry": point and {"type": "Point", "coordinates": point}}
