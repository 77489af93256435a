"""The one write path for live status. It never touches a resource's record, so nothing is indexed again."""

import time
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from server.catalog.models import Consumer
from server.catalog.status import MOST_KEYS, Report, Reporter, Status, Value, current
from server.catalog.status_reading import statuses
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.sql import insert, rows
from server.common.wakeups import wake

# An expired value is kept this long only so that its key is still understood: "with oat milk" then finds nothing.
KEY_REMEMBERED_SECONDS = 30 * 86_400
MOST_FORGOTTEN_AT_ONCE = 2_000


class Update(NamedTuple):
    resource: int
    values: Mapping[str, Value | None]  # None withdraws one
    seconds: float  # for which they hold
    is_whole: bool = False  # withdraws whatever else the same kind of reporter had set


def put(source: int, by: Reporter, updates: list[Update], *, is_news: bool = True) -> None:
    """One short transaction, which also queues for alerts what differs from before."""
    with writing():
        now, values, changes = time.time(), [], []
        stored = statuses([update.resource for update in updates])
        for update in updates:
            before = current([stored.get(update.resource, {})], now)
            written = _reports(before, update, by, now)
            after = current([{**before, **written}], now)
            if by == "person" and len(after) > max(MOST_KEYS, len(before)):
                raise Refusal(f"A place can have {MOST_KEYS} values at a time.")
            values += [(source, update.resource, key, _json(each.value), *each[1:]) for key, each in written.items()]
            if is_news and _meaning(before) != _meaning(after):
                changes.append((Consumer.STATUS_ALERTS.value, update.resource, source, now, _json(before), ""))
        insert(
            "catalog_livevalue (source, resource, key, value, reporter, time, expires)",
            values,
            "(resource, key) DO UPDATE SET value = excluded.value, reporter = excluded.reporter,"
            " time = excluded.time, expires = excluded.expires",
        )
        insert("catalog_change (consumer, resource, source, at, before, after)", changes)
        _forget_long_expired(now)
        if changes:
            wake("decider")


def _reports(before: Status, update: Update, by: Reporter, now: float) -> dict[str, Report]:
    """Those to store. A person neither replaces nor withdraws what a sensor says."""
    left_out = [key for key, report in before.items() if update.is_whole and report.by == by]
    return {
        key: before[key]._replace(expires=now) if value is None else Report(value, by, now, now + update.seconds)
        for key, value in {**dict.fromkeys(left_out), **update.values}.items()
        if (by == "sensor" or before[key].by == "person" if key in before else value is not None)
    }


def _meaning(status: Status) -> dict[str, tuple[Value, Reporter]]:
    return {key: (report.value, report.by) for key, report in status.items()}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _forget_long_expired(now: float) -> None:
    rows(
        "DELETE FROM catalog_livevalue WHERE id IN (SELECT id FROM catalog_livevalue WHERE expires < %s LIMIT %s)",
        *(now - KEY_REMEMBERED_SECONDS, MOST_FORGOTTEN_AT_ONCE),
    )
