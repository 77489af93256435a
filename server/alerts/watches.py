"""The stored state of fences and timers."""

from typing import NamedTuple

from django.db.models import F, Q
from django.db.models.functions import Greatest, Least

from server.alerts.definitions import decode
from server.alerts.fences import Stay
from server.alerts.findings import Finding, Tracked
from server.alerts.models import Subscription, Watch
from server.alerts.registry import Fence, Registry
from server.common.sql import execute_for_each, insert, rows, rows_among
from server.tracking.fixes import Fix
from server.tracking.sharing import audience_of

SILENCE = -1  # in place of an area
# A backlog often comes one fix at a time. A dwell that its old fixes make overdue waits this long for the next.
BACKLOG_GRACE_SECONDS = 3
SILENCE_GRACE_SECONDS, DWELL_GRACE_SECONDS = 300, 15
MOST_TIMERS_AT_ONCE = 2_000


class Timer(NamedTuple):
    subscription: int
    device: int
    area: int
    since: float
    due: float | None


def stays_of(device: int) -> dict[Fence, Stay]:
    query = "SELECT subscription_id, area, since, due FROM alerts_watch WHERE device_id = %s AND area != %s"
    return {(id, area): Stay(since, due is not None) for id, area, since, due in rows(query, device, SILENCE)}


def save_stays(
    registry: Registry, device: int, before: dict[Fence, Stay], after: dict[Fence, Stay], last: Fix, received: float
) -> None:
    execute_for_each(
        "DELETE FROM alerts_watch WHERE device_id = %s AND subscription_id = %s AND area = %s",
        [(device, *fence) for fence in before.keys() - after.keys()],
    )
    soonest = received + min(received - last.time, BACKLOG_GRACE_SECONDS)
    save(
        [
            Timer(id, device, area, stay.since, max(due, soonest) if stay.dwell_pending else None)
            for (id, area), stay in after.items()
            if stay.dwell_pending or stay != before.get((id, area))
            for due in [stay.since + registry.by_id[id].target.seconds]
        ]
    )


def save(timers: list[Timer]) -> None:
    insert(
        "alerts_watch (subscription_id, device_id, area, since, due)",
        timers,
        "(device_id, subscription_id, area) DO UPDATE SET since = excluded.since, due = excluded.due",
    )


def next_due() -> float | None:
    """Of any timer, a backlog's included."""
    (soonest,) = rows("SELECT (SELECT min(due) FROM alerts_watch), (SELECT min(due) FROM alerts_backlog)")
    return min(filter(None, soonest), default=None)


def allow_for_downtime(now: float) -> None:
    """Devices could not report while the server was down, so they get a while to before their timers fire."""
    for areas, longest in ((Q(area=SILENCE), SILENCE_GRACE_SECONDS), (~Q(area=SILENCE), DWELL_GRACE_SECONDS)):
        soon = Watch.objects.filter(areas, due__lt=now + longest)
        soon.update(due=Greatest("due", now + Least(F("due") - F("since"), float(longest))))


def restart_silences(now: float) -> None:
    """After the clock has jumped, there is no telling for how long a device has been silent."""
    running = Watch.objects.filter(area=SILENCE).exclude(due=None)
    for subscription in Subscription.objects.filter(pk__in=running.values("subscription")):
        seconds = decode(subscription.definition).target.seconds
        running.filter(subscription=subscription).update(since=now, due=now + seconds)


def fire(registry: Registry, until: float) -> list[Finding]:
    """The dwells and silences that are due. Each fires once, until the device leaves or reports."""
    due = rows(
        "SELECT watch.id, subscription_id, area, since, latest, device_id, owner_id, group_name, name"
        " FROM alerts_watch watch JOIN tracking_device device ON device.id = device_id"
        " WHERE due <= %s ORDER BY due LIMIT %s",
        *(until, MOST_TIMERS_AT_ONCE),
    )
    rows_among("UPDATE alerts_watch SET due = NULL WHERE id IN ({})", [row[0] for row in due])
    findings = []
    for _, id, area, since, latest, *fields in due:
        subscription, device, fix = registry.by_id[id], Tracked(*fields), Fix.decode(latest)
        time = since + subscription.target.seconds
        window = audience_of(device.id, device.owner).get(subscription.owner)
        if window and subscription.definition.is_active(time):
            age = max(time - fix.time, 0) if fix and window.shows(fix) else None
            findings.append(Finding(subscription, time, device, None if area == SILENCE else area, fix_age=age))
    return findings
