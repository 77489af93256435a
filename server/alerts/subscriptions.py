"""Writes subscriptions. Once a call returns, every process decides by what it wrote."""

import time
from collections.abc import Iterable
from contextlib import suppress

from server.alerts import fences, following, watches
from server.alerts.definitions import Definition, decode
from server.alerts.findings import Finding, Tracked
from server.alerts.inbox import raise_alerts, warnings_given
from server.alerts.models import Approach, Subscription, Watch
from server.alerts.queries import Questions
from server.alerts.registry import Armed, current_version
from server.catalog import changes
from server.catalog.reading import warnings_in_force
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.sql import insert
from server.common.times import moment
from server.common.wakeups import wake
from server.index.current import IndexUnavailable
from server.tracking import reports
from server.tracking.models import Device
from server.tracking.sharing import Sight, sights_of

MAX_SUBSCRIPTIONS = 100_000


def create(owner: int, definition: Definition) -> Subscription:
    with writing():
        if Subscription.objects.filter(owner=owner).count() >= MAX_SUBSCRIPTIONS:
            raise Refusal(f"An account can have {MAX_SUBSCRIPTIONS:,} subscriptions.")
        subscription = Subscription(owner_id=owner)
        _save(subscription, definition, afresh=True)
    return subscription


def update(subscription: Subscription, definition: Definition) -> None:
    """What happened while it was paused, or watched something else, alerts nobody."""
    before = decode(subscription.definition)
    afresh = before.target != definition.target or not before.is_active(time.time())
    with writing():
        _save(subscription, definition, afresh=afresh)


def delete(ids: Iterable[int]) -> None:
    with writing():
        for id in (ids := list(ids)):
            Subscription.objects.filter(pk=id).delete()
        revise(ids)


def revise(ids: list[int]) -> None:
    revisions = [(id, version) for version, id in enumerate(ids, start=current_version() + 1)]
    insert(
        "alerts_revision (subscription, version)", revisions, "(subscription) DO UPDATE SET version = excluded.version"
    )
    wake("decider")


def start_watching(subscription: Subscription, sights: list[Sight]) -> None:
    """Notes where these devices are, so that a fence drawn around one is no enter, and starts their timers."""
    armed, now = _armed(subscription), time.time()
    target, findings = armed.target, []
    for sight in sights:
        device, fix = sight.device, sight.latest
        if target.on == "silent":
            watches.save([watches.Timer(armed.id, device.pk, watches.SILENCE, now, now + target.seconds)])
        elif fix and target.follows:
            tracked = Tracked(device.pk, device.owner_id, device.group, device.name)
            with suppress(IndexUnavailable):
                near = following.follow(Questions(), armed, tracked, [fix._replace(time=now)])
                findings += [finding for finding in near if finding.urgent]
        elif fix:
            due = now + target.seconds if target.on == "dwell" else None
            inside = [position for position, area in enumerate(armed.areas) if fences.is_inside(area, fix)]
            watches.save([watches.Timer(armed.id, device.pk, position, now, due) for position in inside])
    raise_alerts(_not_yet_alerted(armed, findings), now)


def stop_watching(subscription: Subscription, device: int | None = None) -> None:
    for model in (Watch, Approach):
        rows = model.objects.filter(subscription=subscription)
        (rows if device is None else rows.filter(device=device)).delete()


def _save(subscription: Subscription, definition: Definition, *, afresh: bool) -> None:
    target, owner = definition.target, subscription.owner_id
    sights = sights_of(owner, list(target.devices)) if target.devices else []
    if unknown := set(target.devices).difference(sight.device.pk for sight in sights):
        raise Refusal(f"device: You have no device {min(unknown)}, and none such is shared with you.")
    subscription.definition = definition.encode()
    if afresh:
        subscription.after_report, subscription.after_change = reports.last_queued(), changes.last_queued()
    subscription.save()
    revise([subscription.pk])
    if not afresh:
        return
    stop_watching(subscription)
    if not definition.is_active(time.time()):
        return
    if target.on == "match" and target.areas:
        _tell_of_warnings_in_force(_armed(subscription))
        return
    if target.group:
        grouped = Device.objects.filter(owner=owner, group=target.group).exclude(pk__in=target.devices)
        sights += sights_of(owner, list(grouped.values_list("id", flat=True)))
    start_watching(subscription, sights)


def _tell_of_warnings_in_force(subscription: Armed) -> None:
    now, questions = time.time(), Questions()
    found = {}
    for entry in warnings_in_force(now):
        for position, area in enumerate(subscription.areas):
            if entry.id not in found and (match := questions.matching(subscription, area, entry, moment(now))):
                found[entry.id] = questions.finding(subscription, match, now, area=position)
    raise_alerts(_not_yet_alerted(subscription, list(found.values())), now)


def _not_yet_alerted(subscription: Armed, findings: list[Finding]) -> list[Finding]:
    """Editing or resuming a subscription does not repeat the warnings that it has given."""
    if not findings:
        return []
    given = warnings_given(subscription.owner, subscription.id)
    return [finding for finding in findings if finding.resource and finding.resource["id"] not in given]


def _armed(subscription: Subscription) -> Armed:
    fields = (subscription.definition, subscription.after_report, subscription.after_change)
    return Armed.from_row((subscription.pk, subscription.owner_id, *fields))
