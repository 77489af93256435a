"""Following needs the index, and fences must not wait for it. So what comes while it is down is followed later."""

from collections.abc import Sequence

from server.alerts import following
from server.alerts.findings import Finding, Tracked
from server.alerts.models import Trail
from server.alerts.queries import Questions
from server.alerts.registry import Armed, Registry
from server.common.sql import rows
from server.index.current import IndexUnavailable
from server.tracking import reports
from server.tracking.fixes import Fix
from server.tracking.sharing import audience_of

FIXES_AT_ONCE = 50


def follow_now_or_later(
    questions: Questions, subscription: Armed, device: Tracked, fixes: Sequence[Fix], previous: Fix | None
) -> list[Finding]:
    """For the fixes of one report."""
    lengthen = "UPDATE alerts_trail SET last_report = %s WHERE subscription_id = %s AND device_id = %s RETURNING id"
    if not fixes or rows(lengthen, fixes[-1].report, subscription.id, device.id):
        return []
    try:
        return following.follow(questions, subscription, device, fixes, previous)
    except IndexUnavailable:
        start = previous or fixes[0]
        span = {"since": start.time, "first_report": start.report, "last_report": fixes[-1].report}
        Trail.objects.create(subscription_id=subscription.id, device_id=device.id, **span)
        return []


def any_left() -> bool:
    return bool(rows("SELECT 1 FROM alerts_trail LIMIT 1"))


def follow_oldest(registry: Registry) -> list[Finding]:
    """A piece of it, in a transaction that is undone if the index fails. A fix that is followed twice alerts once."""
    if (trail := Trail.objects.select_related("device").order_by("pk").first()) is None:
        return []
    subscription, device = registry.by_id[trail.subscription_id], Tracked.of(trail.device)
    fixes = reports.fixes_from(device.id, trail.since, trail.first_report, trail.last_report, FIXES_AT_ONCE)
    if len(fixes) < FIXES_AT_ONCE or fixes[-1].time == trail.since:
        trail.delete()
    else:
        trail.since = fixes[-1].time
        trail.save()
    window = audience_of(device.id, device.owner).get(subscription.owner)
    shown = [fix for fix in fixes if window and window.shows(fix)]
    previous = shown.pop(0) if shown and shown[0].report <= subscription.after_report else None
    return following.follow(Questions(), subscription, device, shown, previous)
