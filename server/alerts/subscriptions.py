"""Writes subscriptions. Once a call returns, every process decides by what it wrote."""

import time
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from django.db.models import Sum
from django.db.models.functions import Length

from server.alerts import fences, following, outbox, watches
from server.alerts.definitions import Definition, decode
from server.alerts.findings import Finding, Tracked
from server.alerts.inbox import raise_alerts, warnings_given
from server.alerts.models import Approach, Subscription, Trail, Watch
from server.alerts.queries import Questions
from server.alerts.registry import Armed, current_version
from server.catalog import changes
from server.catalog.reading import warnings_in_force
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.sql import insert
from server.common.times import moment
from server.common.wakeups import wake
from server.geo.areas import Area
from server.index.current import IndexUnavailable
from server.tracking import reports
from server.tracking.models import Device
from server.tracking.sharing import Sight, sights_of

MAX_SUBSCRIPTIONS = 100_000
MAX_BYTES = 100_000_000  # of one account's definitions, which the decider keeps in memory
SMALL_BYTES = MAX_BYTES // MAX_SUBSCRIPTIONS  # for one of these, the others are not added up


def create(owner: int, definition: Definition) -> Subscription:
    areas = definition.target.build_areas()
    with writing():
        if Subscription.objects.filter(owner=owner).count() >= MAX_SUBSCRIPTIONS:
            raise Refusal(f"An account can have {MAX_SUBSCRIPTIONS:,} subscriptions.")
        subscription = Subscription(owner_id=owner)
        _save(subscription, definition, areas, afresh=True)
    return subscription


def update(subscription: Subscription, definition: Definition) -> bool:
    """Returns False, and writes nothing, if it has changed since it was read.

    What happened while it was paused, or watched something else, alerts nobody.
    """
    before = decode(subscription.definition)
    afresh = before.target != definition.target or not before.is_active(time.time())
    areas = definition.target.build_areas() if afresh else ()
    with writing():
        as_read = {field: getattr(subscription, field) for field in ("pk", "definition", "armed_at")}
        if not Subscription.objects.filter(**as_read).exists():
            return False
        kept = _watches_that_still_apply(subscription, before, definition) if afresh else []
        _save(subscription, definition, areas, afresh=afresh)
        watches.save(kept)
        if before.quiet and not definition.quiet:
            outbox.end_quiet_hours(subscription.owner_id, before.quiet.end_after(time.time()), time.time())
    return True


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


def start_watching(saved: Subscription, definition: Definition, areas: tuple[Area, ...], sights: list[Sight]) -> None:
    _watch(_armed(saved, definition, areas), sights)


def _watch(armed: Armed, sights: list[Sight]) -> None:
    """Notes where these devices are, so that a fence drawn around one is no enter, and starts their timers."""
    target, now, findings = armed.target, time.time(), []
    for sight in sights:
        device, fix = sight.device, sight.latest
        if target.on == "silent":
            watches.save([watches.Timer(armed.id, device.pk, watches.SILENCE, now, now + target.seconds)])
        elif fix and target.follows:
            with suppress(IndexUnavailable):
                near = following.follow(Questions(), armed, Tracked.of(device), [fix._replace(time=now)])
                findings += [finding for finding in near if finding.urgent]
        elif fix:
            due = now + target.seconds if target.on == "dwell" else None
            inside = [position for position, area in enumerate(armed.areas) if fences.is_inside(area, fix)]
            watches.save([watches.Timer(armed.id, device.pk, position, now, due) for position in inside])
    raise_alerts(_not_yet_alerted(armed, findings), now)


def stop_watching(subscription: Subscription, device: int | None = None) -> None:
    for model in (Watch, Approach, Trail):
        rows = model.objects.filter(subscription=subscription)
        (rows if device is None else rows.filter(device=device)).delete()


def _watches_that_still_apply(subscription: Subscription, before: Definition, after: Definition) -> list[watches.Timer]:
    """Adding a depot or a van must not restart the others' timers, and so repeat their alerts."""
    old, new, now = before.target, after.target, time.time()
    if (old.on, old.seconds) != (new.on, new.seconds) or not (before.is_active(now) and after.is_active(now)):
        return []
    shapes = {msgspec.json.encode((named.area, named.radius)): at for at, named in enumerate(new.areas)}
    moved = {at: shapes.get(msgspec.json.encode((named.area, named.radius))) for at, named in enumerate(old.areas)}
    moved[watches.SILENCE] = watches.SILENCE
    return [
        watches.Timer(subscription.pk, device, position, since, due)
        for device, group, area, since, due in Watch.objects.filter(subscription=subscription).values_list(
            "device", "device__group", "area", "since", "due"
        )
        if (position := moved[area]) is not None and (device in new.devices or (new.group and group == new.group))
    ]


def _save(subscription: Subscription, definition: Definition, areas: tuple[Area, ...], *, afresh: bool) -> None:
    target, owner = definition.target, subscription.owner_id
    sights = sights_of(owner, list(target.devices)) if target.devices else []
    if unknown := set(target.devices).difference(sight.device.pk for sight in sights):
        raise Refusal(f"device: You have no device {min(unknown)}, and none such is shared with you.")
    encoded = definition.encode()
    if len(encoded) > max(len(subscription.definition), SMALL_BYTES):
        _check_room(subscription, len(encoded))
    subscription.definition = encoded
    if afresh:
        subscription.after_report, subscription.after_change = reports.last_queued(), changes.last_queued()
        subscription.armed_at = time.time()
    subscription.save()
    revise([subscription.pk])
    if not afresh:
        return
    stop_watching(subscription)
    if not definition.is_active(time.time()):
        return
    armed = _armed(subscription, definition, areas)
    if target.on == "match" and target.areas:
        _tell_of_warnings_in_force(armed)
        return
    if target.group:
        grouped = Device.objects.filter(owner=owner, group=target.group).exclude(pk__in=target.devices)
        sights += sights_of(owner, list(grouped.values_list("id", flat=True)))
    _watch(armed, sights)


def _check_room(subscription: Subscription, size: int) -> None:
    others = Subscription.objects.filter(owner=subscription.owner_id).exclude(pk=subscription.pk)
    if size + others.aggregate(size=Sum(Length("definition"), default=0))["size"] > MAX_BYTES:
        raise Refusal(f"An account's subscriptions can take {MAX_BYTES // 1_000_000} MB. Simplify their areas.")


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


def _armed(saved: Subscription, definition: Definition, areas: tuple[Area, ...]) -> Armed:
    return Armed(saved.pk, saved.owner_id, definition, saved.after_report, saved.after_change, areas)
