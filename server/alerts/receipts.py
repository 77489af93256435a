"""Remembers which subscriptions have alerted of which feeds' events."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from server.alerts.findings import CANCELLED, Finding
from server.alerts.models import Receipt
from server.catalog.models import Resource
from server.common.locks import writing
from server.common.sql import indexable, insert, rows, rows_among

_RANKS = {"moderate": 1, "severe": 2, "extreme": 3}


class Told(NamedTuple):
    subscription: int
    of_this_one: bool  # and not only of another in its series
    severity: int
    revision: str


def rank_of(severity: str | None) -> int:
    return _RANKS.get(severity or "", 0)


def series_of(properties: dict[str, Any]) -> str:
    tags = properties["tags"]
    return indexable(f"{properties['source']} {tags.get('series') or properties['source_id']} {tags.get('event', '')}")


def note(findings: Iterable[Finding]) -> None:
    noted = {
        (finding.subscription.id, int(found["id"])): (
            series_of(found),
            rank_of(found["severity"]),
            found["tags"].get("revision", ""),
        )
        for finding in findings
        if finding.resource and finding.turn != CANCELLED
        if (found := finding.resource["properties"])["kind"] == "event" and "feed" in found["tags"]
    }
    insert(
        "alerts_receipt (subscription_id, resource, series, severity, revision)",
        [(*key, *values) for key, values in noted.items()],
        "(resource, subscription_id) DO UPDATE"
        " SET series = excluded.series, severity = excluded.severity, revision = excluded.revision",
    )


def told_of(resource: int, series: str) -> list[Told]:
    """Of that event, or of another in its series."""
    query = (
        "SELECT DISTINCT subscription_id, resource = %s, severity, revision FROM alerts_receipt"
        " WHERE resource = %s OR series = %s"
    )
    return [Told(*row) for row in rows(query, resource, resource, series)]


def events_told_of(series: str) -> dict[int, list[int]]:
    """By subscription."""
    found = defaultdict(list)
    for subscription, resource in rows(
        "SELECT subscription_id, resource FROM alerts_receipt WHERE series = %s", series
    ):
        found[subscription].append(resource)
    return found


def revise(series: str, revision: str, subscriptions: Iterable[int]) -> None:
    rows_among(
        "UPDATE alerts_receipt SET revision = %s WHERE series = %s AND subscription_id IN ({})",
        subscriptions,
        revision,
        series,
    )


def forget_series(series: str, subscription: int) -> None:
    Receipt.objects.filter(series=series, subscription=subscription).delete()


def forget(resource: int) -> None:
    Receipt.objects.filter(resource=resource).delete()


def forget_those_of_removed_events() -> None:
    with writing():
        Receipt.objects.exclude(resource__in=Resource.objects.values("id")).delete()
