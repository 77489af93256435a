"""Remembers which subscriptions have alerted of which feeds' events."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from server.alerts.findings import CANCELLED, Finding
from server.alerts.models import Receipt
from server.catalog.models import Resource
from server.common.locks import writing
from server.common.sql import insert, rows

_RANKS = {"moderate": 1, "severe": 2, "extreme": 3}


class Told(NamedTuple):
    subscription: int
    resource: int
    severity: int


def rank_of(severity: str | None) -> int:
    return _RANKS.get(severity or "", 0)


def series_of(properties: dict[str, Any]) -> str:
    tags = properties["tags"]
    return f"{properties['source']} {tags.get('series') or properties['source_id']} {tags.get('event', '')}"


def note(findings: Iterable[Finding]) -> None:
    noted = {
        (finding.subscription.id, int(found["id"])): (series_of(found), rank_of(found["severity"]))
        for finding in findings
        if finding.resource and finding.turn != CANCELLED
        if (found := finding.resource["properties"])["kind"] == "event" and "feed" in found["tags"]
    }
    insert(
        "alerts_receipt (subscription_id, resource, series, severity)",
        [(*key, *values) for key, values in noted.items()],
        "(resource, subscription_id) DO UPDATE SET series = excluded.series, severity = excluded.severity",
    )


def told_of(resource: int, series: str) -> list[Told]:
    """Of that event, or of another in its series."""
    query = "SELECT subscription_id, resource, severity FROM alerts_receipt WHERE resource = %s OR series = %s"
    return [Told(*row) for row in rows(query, resource, series)]


def forget(resource: int) -> None:
    Receipt.objects.filter(resource=resource).delete()


def forget_those_of_removed_events() -> None:
    with writing():
        Receipt.objects.exclude(resource__in=Resource.objects.values("id")).delete()
