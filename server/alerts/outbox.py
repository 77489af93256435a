"""Messages that wait for a channel. A worker claims a channel with a lease, and records the outcome afterwards."""

import json
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from server.alerts.models import Channel, Delivery
from server.common.locks import lock_rows, writing
from server.common.sql import insert, rows, rows_among
from server.common.wakeups import wake
from server.monitoring import deliveries

# A digest leaves once no match has joined it for the first time, and at the latest after the second.
DIGEST_LULL_SECONDS = 5
DIGEST_SECONDS = 60
ALERTS_IN_A_MESSAGE = 100  # a longer digest gives its first ones, and its count
LEASE_SECONDS = 20
FIRST_RETRY_SECONDS = 2
LONGEST_RETRY_SECONDS = 1_800
GIVE_UP_SECONDS = 86_400

_DELIVERY = "alerts_delivery (channel_id, key, alerts, hold, created, due, urgent)"
_NEXT_DUE = "(SELECT min(due) FROM alerts_delivery WHERE channel_id = alerts_channel.id)"


class Parcel(NamedTuple):
    alert: int
    urgent: bool
    quiet_until: float | None
    in_flood: bool


class Message(NamedTuple):
    """A claimed delivery."""

    id: int
    key: str
    channel: int
    type: str
    url: str
    host: str
    options: dict[str, Any]
    alerts: list[dict[str, Any]]
    total: int  # 0 for a test
    urgent: bool
    failures: int
    due: float


class Outcome(NamedTuple):
    error: str = ""
    retry: bool = False
    retry_after: float = 0
    gone: bool = False  # the channel is, for good

    @property
    def name(self) -> str:
        return "gone" if self.gone else "failed" if self.retry else "refused" if self.error else "delivered"


def post(parcels: Mapping[int, Sequence[Parcel]], now: float) -> None:
    """Queues each user's alerts for each of their channels."""
    channels = rows_among("SELECT id, user_id FROM alerts_channel WHERE user_id IN ({})", parcels)
    lock_rows("alerts_channel", (channel for channel, _ in channels))
    single = []
    for channel, user in channels:
        held = defaultdict(list)
        for parcel in parcels[user]:
            if parcel.quiet_until or parcel.in_flood:
                held[parcel.quiet_until].append(parcel.alert)
            else:
                single.append((channel, _new_key(), str(parcel.alert), "", now, now, parcel.urgent))
        for quiet_until, alerts in held.items():
            _hold(channel, alerts, quiet_until, now)
    insert(_DELIVERY, single)
    _schedule([channel for channel, _ in channels])


def post_test(channel: int, now: float) -> None:
    """Also ends a back-off, so that a mended receiver gets what has been waiting."""
    with writing():
        insert(_DELIVERY, [(channel, _new_key(), "", "", now, now, False)])
        Channel.objects.filter(pk=channel).update(failures=0)
        _schedule([channel])


def end_quiet_hours(user: int, until: float | None, now: float) -> None:
    """Lets go of what was held until then."""
    if until:
        Delivery.objects.filter(channel__user=user, due=until).exclude(hold="").update(hold="", due=now)
        _schedule(Channel.objects.filter(user=user).values_list("id", flat=True))


def claim(now: float, most: int, busy: Counter[str], most_per_host: int) -> list[Message]:
    """One message for each of up to `most` channels. `busy` counts the attempts under way at each host."""
    full = [host for host, count in busy.items() if count > most_per_host // 2]
    due = Channel.objects.filter(due__lte=now).exclude(host__in=full).order_by("due")
    taken, wanted = Counter(busy), []
    for channel, host in due.values_list("id", "host")[:most]:
        taken[host] += 1
        if taken[host] <= most_per_host:
            wanted.append(channel)
    if not wanted:
        return []
    with writing(alongside=True):
        lock_rows("alerts_channel", wanted)
        claimed = rows_among(
            "UPDATE alerts_channel SET leased = TRUE, due = %s WHERE due <= %s AND id IN ({})"
            " RETURNING id, user_id, type, url, host, options, failures",
            *(wanted, now + LEASE_SECONDS, now),
        )
        messages = [message for row in claimed if (message := _next_message(row, now))]
        idle = {row[0] for row in claimed}.difference(message.channel for message in messages)
        rows_among(
            f"UPDATE alerts_channel SET leased = FALSE, failures = 0, due = {_NEXT_DUE} WHERE id IN ({{}})", idle
        )
    return messages


def settle(results: Sequence[tuple[Message, Outcome]], now: float) -> None:
    arrived = [message for message, outcome in results if not outcome.error]
    with writing(alongside=True):
        lock_rows("alerts_channel", (message.channel for message, _ in results))
        rows_among("DELETE FROM alerts_delivery WHERE id IN ({})", [message.id for message in arrived])
        rows_among(
            f"UPDATE alerts_channel SET leased = FALSE, failures = 0, last_success_at = %s, due = {_NEXT_DUE}"
            " WHERE id IN ({})",
            *([message.channel for message in arrived], now),
        )
        for message, outcome in results:
            if outcome.gone:
                Channel.objects.filter(pk=message.channel).delete()
            elif outcome.error:
                _fail(message, outcome, now)
        deliveries.count((message.type, outcome.name) for message, outcome in results)


def rewind(now: float) -> None:
    """After the clock was set back. A channel that turns out to have nothing due gets its right time from `claim`."""
    rows("UPDATE alerts_delivery SET due = due - created + %s, created = %s WHERE created > %s", now, now, now)
    Channel.objects.filter(leased=False, due__gt=now).update(due=now)
    Channel.objects.filter(leased=True, due__gt=now).update(due=now + LEASE_SECONDS)


def next_due() -> float | None:
    due: float | None = rows("SELECT min(due) FROM alerts_channel")[0][0]
    return due


def _new_key() -> str:
    return secrets.token_hex(12)


def _schedule(channels: Iterable[int]) -> None:
    """A channel that is being tried, or is backing off, keeps its time."""
    query = f"UPDATE alerts_channel SET due = {_NEXT_DUE} WHERE NOT leased AND failures = 0 AND id IN ({{}})"
    if channels := list(channels):
        rows_among(query, channels)
        wake("deliverer")


def _hold(channel: int, alerts: list[int], quiet_until: float | None, now: float) -> None:
    hold, numbers = f"quiet until {quiet_until:.0f}" if quiet_until else "flood", " ".join(map(str, alerts))
    query = "SELECT id, created FROM alerts_delivery WHERE channel_id = %s AND hold = %s"
    for delivery, created in rows(query, channel, hold):
        due = quiet_until or min(now + DIGEST_LULL_SECONDS, created + DIGEST_SECONDS)
        rows("UPDATE alerts_delivery SET alerts = alerts || %s, due = %s WHERE id = %s", f" {numbers}", due, delivery)
        return
    insert(_DELIVERY, [(channel, _new_key(), numbers, hold, now, quiet_until or now + DIGEST_LULL_SECONDS, False)])


def _next_message(channel_row: tuple[Any, ...], now: float) -> Message | None:
    channel, user, kind, url, host, options, failures = channel_row
    query = (
        "SELECT id, key, alerts, hold, urgent, due FROM alerts_delivery WHERE channel_id = %s AND due <= %s"
        " ORDER BY urgent DESC, id LIMIT 1"
    )
    while found := rows(query, channel, now):
        id, key, listed, hold, urgent, due = found[0]
        numbers = list(map(int, listed.split()))
        bodies = "SELECT body FROM alerts_alert WHERE user_id = %s AND number IN ({}) ORDER BY number"
        alerts = [msgspec.json.decode(body) for (body,) in rows_among(bodies, numbers[:ALERTS_IN_A_MESSAGE], user)]
        if numbers and not alerts:  # the user has deleted them meanwhile
            rows("DELETE FROM alerts_delivery WHERE id = %s", id)
            continue
        if hold:  # from now on its key stands for exactly these alerts
            rows("UPDATE alerts_delivery SET hold = '' WHERE id = %s", id)
        return Message(
            id, key, channel, kind, url, host, json.loads(options), alerts, len(numbers), urgent, failures, due
        )
    return None


def _fail(message: Message, outcome: Outcome, now: float) -> None:
    given_up = not outcome.retry or now - message.due > GIVE_UP_SECONDS
    error = f"{outcome.error} {'The message was dropped' if given_up else 'It will be tried again'}."
    wait = min(max(FIRST_RETRY_SECONDS * 2 ** min(message.failures, 20), outcome.retry_after), LONGEST_RETRY_SECONDS)
    Channel.objects.filter(pk=message.channel).update(
        leased=False,
        last_error=error,
        last_error_at=now,
        failures=0 if given_up else message.failures + 1,
        due=now + wait,
    )
    if given_up:
        rows("DELETE FROM alerts_delivery WHERE id = %s", message.id)
        _schedule([message.channel])
