"""An alert is a row before it is a message."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter

import msgspec

from server.alerts import outbox, receipts
from server.alerts.bodies import body_of
from server.alerts.findings import Finding
from server.alerts.models import Alert
from server.alerts.occurrences import one_for_each_series
from server.common.batches import batches
from server.common.locks import lock_rows, writing
from server.common.sql import insert, rows, rows_among
from server.common.wakeups import wake

# More matches than this within the time are a flood, and leave as one digest.
FLOOD_MATCHES = 5
FLOOD_SECONDS = 60
FORGOTTEN_AT_ONCE = 1_000


def raise_alerts(findings: Iterable[Finding], now: float) -> None:
    """Call it in the transaction that decided, so that the decision and its alerts stand or fall together."""
    by_user = defaultdict(list)
    for finding in findings:
        by_user[finding.subscription.owner].append(finding)
    if not by_user:
        return
    lock_rows("accounts_user", by_user)
    receipts.note(finding for found in by_user.values() for finding in found)
    query = "SELECT user_id, last_number, burst_start, burst_count FROM alerts_inbox WHERE user_id IN ({})"
    inboxes = {user: state for user, *state in rows_among(query, by_user)}
    alerts, updated, parcels = [], [], {}
    for user, every in by_user.items():
        found = one_for_each_series(every)
        last_number, burst_start, burst_count = inboxes.get(user, (0, 0, 0))
        if now - burst_start > FLOOD_SECONDS:
            burst_start, burst_count = now, 0
        burst_count += sum(map(_may_flood, found))
        numbered = list(enumerate(sorted(found, key=attrgetter("time")), start=last_number + 1))
        for number, finding in numbered:
            body = msgspec.json.encode(body_of(finding, number, now)).decode()
            alerts.append((user, number, finding.device and finding.device.id, finding.time, body, False))
        parcels[user] = [_parcel(number, finding, now, burst_count > FLOOD_MATCHES) for number, finding in numbered]
        updated.append((user, numbered[-1][0], burst_start, burst_count))
    insert("alerts_alert (user_id, number, device, time, body, read)", alerts)
    insert(
        "alerts_inbox (user_id, last_number, burst_start, burst_count)",
        updated,
        "(user_id) DO UPDATE SET last_number = excluded.last_number,"
        " burst_start = excluded.burst_start, burst_count = excluded.burst_count",
    )
    outbox.post(parcels, now)
    wake("sockets", map(inbox_topic, by_user))


def alerts_after(user: int, after: int, limit: int, *, unread_only: bool = False) -> list[tuple[int, str]]:
    """Numbers and JSON, oldest first."""
    found = rows(
        "SELECT number, body, read FROM alerts_alert WHERE user_id = %s AND number > %s"
        f"{' AND NOT read' if unread_only else ''} ORDER BY number LIMIT %s",
        *(user, after, limit),
    )
    return [(number, f'{body[:-1]},"read":{"true" if read else "false"}}}') for number, body, read in found]


def last_number(user: int) -> int:
    return next((number for (number,) in rows("SELECT last_number FROM alerts_inbox WHERE user_id = %s", user)), 0)


def count_unread(user: int) -> int:
    return Alert.objects.filter(user=user, read=False).count()


def mark(user: int, *, read: bool, numbers: Sequence[int] | None = None, up_to: int | None = None) -> None:
    alerts = Alert.objects.filter(user=user, read=not read)
    if numbers is not None:
        alerts = alerts.filter(number__in=numbers)
    if up_to is not None:
        alerts = alerts.filter(number__lte=up_to)
    with writing():
        alerts.update(read=read)


def warnings_given(user: int, subscription: int) -> set[str]:
    """The public ids of the severe warnings that a subscription has alerted of."""
    bodies = Alert.objects.filter(user=user, body__contains='"urgent":true').values_list("body", flat=True)
    alerts = map(msgspec.json.decode, bodies)
    return {alert["resource"]["id"] for alert in alerts if alert["urgent"] and alert["subscription"] == subscription}


def forget_those_about(source: str, start_of_id: str) -> None:
    """From every inbox, the alerts about some of a source's resources. Another node's source may have the same name."""
    # A sieve, which reads every alert, and so stays outside the transaction.
    likely = Alert.objects.filter(body__contains=f'"source_id":"{start_of_id}').values_list("id", "body")
    resources = ((id, msgspec.json.decode(body)["resource"]["properties"]) for id, body in likely.iterator())
    ids = [id for id, found in resources if found["source"] == source and not found.get("node")]
    for batch in batches(ids, FORGOTTEN_AT_ONCE):
        with writing(alongside=True):
            Alert.objects.filter(pk__in=batch).delete()


def inbox_topic(user: int) -> str:
    return f"inbox-{user}"


def _may_flood(finding: Finding) -> bool:
    return finding.resource is not None and not finding.urgent


def _parcel(number: int, finding: Finding, now: float, flooding: bool) -> outbox.Parcel:
    quiet = finding.subscription.definition.quiet
    quiet_until = quiet.end_after(now) if quiet and not finding.urgent else None
    return outbox.Parcel(number, finding.urgent, quiet_until, in_flood=flooding and _may_flood(finding))
