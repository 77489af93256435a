"""The consumer's side of the queue of reports."""

from typing import NamedTuple

from server.common.sql import rows, rows_among
from server.tracking.fixes import Fix
from server.tracking.models import Timing

# One late fix may be a stale one from the phone's cache. With another within this time, they are a backlog.
BACKLOG_GAP_SECONDS = 3_600

_FIX = "time, lon, lat, accuracy, report"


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
    found = rows(
        "SELECT report.id, received, earliest, newest, previous, device_id, owner_id, group_name, name"
        " FROM tracking_report report JOIN tracking_device device ON device.id = device_id ORDER BY report.id LIMIT %s",
        limit,
    )
    return [Pending(*row) for row in found]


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
