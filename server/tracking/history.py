"""Reads and forgets stored positions."""

import math
from collections.abc import Iterator

from server.common.locks import lock_rows, writing
from server.common.sql import rows
from server.tracking.fixes import Fix
from server.tracking.models import Device, Report
from server.tracking.sharing import EVERYTHING, Window

FIX_COLUMNS = "time, lon, lat, accuracy, report, details"
PAGE_SIZE = 5_000

Mark = tuple[float, int]  # a position's time and id
START: Mark = (-math.inf, 0)


def page(
    device: int, window: Window, after: Mark = START, until: float = math.inf, limit: int = PAGE_SIZE
) -> list[tuple[Mark, Fix]]:
    """Oldest first."""
    found = rows(
        f"SELECT id, {FIX_COLUMNS} FROM tracking_position"
        " WHERE device_id = %s AND time >= %s AND time <= %s AND (time, id) > (%s, %s) AND report > %s"
        " ORDER BY time, id LIMIT %s",
        *(device, max(after[0], window.since), until, *after, window.after_report, limit),
    )
    return [((fields[0], id), Fix(*fields)) for id, *fields in found]


def track(device: int, window: Window = EVERYTHING, after: Mark = START, until: float = math.inf) -> Iterator[Fix]:
    while found := page(device, window, after, until):
        yield from (fix for _, fix in found)
        after = found[-1][0]


def forget(device: int, since: float = -math.inf, until: float = math.inf) -> int:
    """In short transactions. The copies that are kept of the latest fix go with it."""
    deleted = 0
    while True:
        with writing(alongside=True):
            lock_rows("tracking_device", [device])
            gone = rows(
                "DELETE FROM tracking_position WHERE id IN (SELECT id FROM tracking_position"
                " WHERE device_id = %s AND time >= %s AND time <= %s LIMIT %s) RETURNING id",
                *(device, since, until, PAGE_SIZE),
            )
            deleted += len(gone)
            if len(gone) < PAGE_SIZE:
                _forget_copies(device, since, until)
                return deleted


def _forget_copies(device: int, since: float, until: float) -> None:
    def is_forgotten(text: str) -> bool:
        fix = Fix.decode(text)
        return fix is not None and since <= fix.time <= until

    for (latest,) in rows("SELECT latest FROM tracking_device WHERE id = %s", device):
        if is_forgotten(latest):
            query = (
                f"SELECT {FIX_COLUMNS} FROM tracking_position WHERE device_id = %s AND report > 0 ORDER BY time DESC"
            )
            remaining = next((Fix(*row).encode() for row in rows(f"{query} LIMIT 1", device)), "")
            Device.objects.filter(pk=device).update(latest=remaining)
    for report, previous in Report.objects.filter(device=device).values_list("id", "previous"):
        if is_forgotten(previous):
            Report.objects.filter(pk=report).update(previous="")
