"""The consumer's side of the queue of reports."""

from typing import NamedTuple

from django.conf import settings

from server.common.sql import rows, rows_among
from server.tracking.fixes import Fix
from server.tracking.models import Timing

# One late fix may be a stale one from the phone's cache. With another within this time, they are a backlog.
BACKLOG_GAP_SECONDS = 3_600
MOST_DEVICES_CLAIMED = 50
MOST_SEARCHED_FOR_A_CLAIM = 2_000  # reports

_FIX = "time, lon, lat, accuracy, report"
_PENDING = (
    "SELECT report.id, received, earliest, newest, previous, device_id, owner_id, group_name, name"
    " FROM tracking_report report JOIN tracking_device device ON device.id = device_id"
)


class Pending(NamedTuple):
    id: int
    received: float
    earliest: float  # both are 0 for a message that brought no new fix
    newest: float
    previous: str
    device: int
    owner: int
    group: str
    name: str


class Stretch(NamedTuple):
    """A piece of track with late fixes in it."""

    start: Fix | None  # the fix before it
    known: list[Fix]  # as it was decided
    with_late: list[Fix]
    late_ids: list[int]
    last_late: float


def pending(limit: int) -> list[Pending]:
    return [Pending(*row) for row in rows(f"{_PENDING} ORDER BY report.id LIMIT %s", limit)]


def claim(limit: int) -> list[Pending]:
    """The oldest, of devices that no other process can decide until this transaction ends."""
    if not settings.DATABASE_URL:
        return pending(limit)
    claimed = rows(
        "WITH waiting AS MATERIALIZED (SELECT device_id, max(id) AS last FROM"
        " (SELECT id, device_id FROM tracking_report ORDER BY id LIMIT %s) oldest GROUP BY device_id ORDER BY min(id))"
        " SELECT device_id, last FROM waiting WHERE pg_try_advisory_xact_lock(device_id) LIMIT %s",
        *(MOST_SEARCHED_FOR_A_CLAIM, MOST_DEVICES_CLAIMED),
    )
    # Read afresh, as whoever had these devices may have finished some reports since the query above began.
    query = f"{_PENDING} WHERE report.id <= %s AND device_id IN ({{}}) ORDER BY report.id LIMIT {limit:d}"
    last = max((last for _, last in claimed), default=0)
    return [Pending(*row) for row in rows_among(query, [device for device, _ in claimed], last)]


def last_queued() -> int:
    report: int = rows("SELECT coalesce(max(id), 0) FROM tracking_report")[0][0]
    return report


def acknowledge(handled: list[Pending]) -> None:
    rows_among("DELETE FROM tracking_report WHERE id IN ({})", [report.id for report in handled])


def fixes_in_order(report: Pending) -> list[Fix]:
    found = rows(
        f"SELECT {_FIX} FROM tracking_position WHERE device_id = %s AND time BETWEEN %s AND %s"
        " AND report = %s AND timing = %s ORDER BY time, id",
        *(report.device, report.earliest, report.newest, report.id, Timing.IN_ORDER.value),
    )
    return [Fix(*row) for row in found]


def fixes_from(device: int, since: float, first_report: int, last_report: int, limit: int) -> list[Fix]:
    """Those of these reports that came in order, from a time on."""
    found = rows(
        f"SELECT {_FIX} FROM tracking_position WHERE device_id = %s AND time >= %s"
        " AND report BETWEEN %s AND %s AND timing = %s ORDER BY time, id LIMIT %s",
        *(device, since, first_report, last_report, Timing.IN_ORDER.value, limit),
    )
    return [Fix(*row) for row in found]


def late_stretch(device: int, report: int, earliest: float, newest: float) -> Stretch | None:
    """The track around the late fixes of this span that have not been replayed, as of this report."""
    # Later reports are in the table already, but have not been decided.
    decided = "FROM tracking_position WHERE device_id = %s AND report BETWEEN 1 AND %s"
    own, span = (device, report), (earliest - BACKLOG_GAP_SECONDS, newest + BACKLOG_GAP_SECONDS)
    late = rows(f"SELECT id, time, timing {decided} AND time BETWEEN %s AND %s AND timing != 0", *own, *span)
    waiting = {id: time for id, time, timing in late if timing == Timing.LATE}
    if len(late) < 2 or not waiting:
        return None
    first, last = min(waiting.values()), max(waiting.values())
    settled = f"{decided} AND timing != {Timing.LATE.value}"
    start = rows(f"SELECT {_FIX} {settled} AND time < %s ORDER BY time DESC, id DESC LIMIT 1", *own, first)
    end = rows(f"SELECT time {settled} AND time > %s ORDER BY time LIMIT 1", *own, last)
    between = rows(
        f"SELECT id, {_FIX} {decided} AND time BETWEEN %s AND %s ORDER BY time, id",
        *(*own, first, end[0][0] if end else last),
    )
    return Stretch(
        Fix(*start[0]) if start else None,
        [Fix(*fields) for id, *fields in between if id not in waiting],
        [Fix(*fields) for _, *fields in between],
        list(waiting),
        last,
    )


def mark_replayed(stretch: Stretch) -> None:
    rows_among("UPDATE tracking_position SET timing = %s WHERE id IN ({})", stretch.late_ids, Timing.REPLAYED.value)
