"""Stores positions. When a call returns, they are on disk."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from server.common.batches import batches
from server.common.errors import Refusal
from server.common.group_commit import committed
from server.common.locks import row_lock, writing
from server.common.sql import insert, rows, rows_among
from server.common.times import iso
from server.common.wakeups import wake
from server.monitoring import clock
from server.tracking.fixes import IN_THE_FUTURE, Fix, checked
from server.tracking.models import Device, Timing

MAX_BATCH = 10_000
IMPORT_BATCH = 2_000
REFUSALS_KEPT = 20
AHEAD_SECONDS = 120


class Receipt(NamedTuple):
    stored: int
    repeated: int
    reasons: Counter[str]  # of the refused

    def as_json(self) -> dict[str, Any]:
        counts = {"stored": self.stored, "repeated": self.repeated, "refused": self.reasons.total()}
        return {**counts, "reasons": dict(self.reasons)}


def record(device: int, drafts: Sequence[Any]) -> Receipt:
    """Takes what a device reports, and queues it for the subscriptions in the same transaction."""
    if len(drafts) > MAX_BATCH:
        raise Refusal(f"A batch can have at most {MAX_BATCH:,} positions.")
    now = time.time()
    fixes, refused = checked(drafts, now)
    if IN_THE_FUTURE in refused:  # the wrong clock may be the server's, and most trackers never send a fix again
        fixes, refused = checked(drafts, now, possibly_now=clock.possibly_now())

    def write() -> Receipt:
        latest = _latest_of(device)
        new = _not_yet_stored(device, fixes)
        if latest and latest.time > now + AHEAD_SECONDS >= (new[-1].time if new else math.inf):
            latest = None  # the device's clock has been put right, and the fix from its future must not block these
        # A message without a new fix is queued too, as it shows that the device is not silent.
        ((report,),) = rows(
            "INSERT INTO tracking_report (device_id, received, earliest, newest, previous)"
            " VALUES (%s, %s, %s, %s, %s) RETURNING id",
            *(device, now, new[0].time if new else 0, new[-1].time if new else 0, latest.encode() if latest else ""),
        )
        _store(device, new, report, late_before=latest.time if latest else 0)
        if new and (latest is None or new[-1].time >= latest.time):
            latest = new[-1]._replace(report=report)
        update = "UPDATE tracking_device SET latest = %s, last_report = %s, last_heard = %s WHERE id = %s"
        rows(update, latest.encode() if latest else "", report, now, device)
        wake("decider")
        if refused:
            _note_refusals(device, refused, now)
        return Receipt(len(new), len(fixes) - len(new), refused)

    return committed(write, row=device)


def import_history(device: int, drafts: Iterable[Any]) -> Receipt:
    """Adds to the history alone: no alert, and no new current position. A broken file stores nothing."""
    fixes, refused = checked(drafts, time.time(), untimed_is_now=False)
    stored = 0
    for batch in batches(fixes, IMPORT_BATCH):
        with writing(alongside=True):
            _latest_of(device)
            new = _not_yet_stored(device, batch)
            _store(device, new, report=0, late_before=0)
        stored += len(new)
    return Receipt(stored, len(fixes) - stored, refused)


def _latest_of(device: int) -> Fix | None:
    """Also locks the device, which puts its reports in the order of their commits."""
    found = rows(f"SELECT latest FROM tracking_device WHERE id = %s {row_lock()}", device)
    if not found:
        raise Refusal("The device has been deleted.")
    return Fix.decode(found[0][0])


def _not_yet_stored(device: int, fixes: list[Fix]) -> list[Fix]:
    """Oldest first. A retry delivers the same time and coordinates again."""
    distinct = {fix[:3]: fix for fix in fixes}
    query = "SELECT time, lon, lat FROM tracking_position WHERE device_id = %s AND time IN ({})"
    for stored in rows_among(query, {fix.time for fix in fixes}, device):
        distinct.pop(stored, None)
    return sorted(distinct.values(), key=attrgetter("time"))


def _store(device: int, fixes: list[Fix], report: int, late_before: float) -> None:
    late, in_order = Timing.LATE.value, Timing.IN_ORDER.value
    insert(
        "tracking_position (device_id, time, lon, lat, accuracy, report, details, timing)",
        [(device, *fix[:4], report, fix.details, late if fix.time < late_before else in_order) for fix in fixes],
    )


def _note_refusals(device: int, refused: Counter[str], now: float) -> None:
    dropped = Device.objects.values_list("dropped", flat=True).get(pk=device)
    dropped += [{"time": iso(now), "reason": reason, "count": count} for reason, count in refused.items()]
    Device.objects.filter(pk=device).update(dropped=dropped[-REFUSALS_KEPT:])
