"""Works through the queues. A queue's row is deleted in the transaction that raises its alerts: exactly once."""

import logging
import time
from collections.abc import Callable, Iterable
from functools import partial

from django.db import DatabaseError

from server.alerts import backlogs, follow_ups, movements, watches
from server.alerts.arrivals import Arrivals
from server.alerts.findings import Finding
from server.alerts.inbox import raise_alerts
from server.alerts.queries import Questions
from server.alerts.registry import Registry
from server.alerts.turns import news_of
from server.catalog import changes, status_reading
from server.common.locks import lock, writing
from server.tracking import reports

# These keep each transaction short, so that devices can report meanwhile.
REPORTS_AT_ONCE = 200
TRANSACTION_SECONDS = 0.03
CHANGES_AT_ONCE = 200

logger = logging.getLogger(__name__)


class Decider:
    def __init__(self) -> None:
        self._registry = Registry()

    def catch_up(self) -> None:
        while self.step():
            pass

    def step(self) -> bool:
        """Returns whether there was anything to do."""
        with lock("deciding"):
            self._registry.refresh()  # the slow part of it, if any, is then done before the write lock is taken
            return any([self._decide_reports(), self._decide_changes(), self._fire_timers()])

    def _decide_reports(self) -> bool:
        if not reports.pending(1):
            return False
        with writing():
            self._registry.refresh()
            deadline, questions = time.monotonic() + TRANSACTION_SECONDS, Questions()
            findings, handled = [], []
            for report in reports.pending(REPORTS_AT_ONCE):
                findings += _unless_it_fails(partial(movements.decide, self._registry, questions, report))
                handled.append(report)
                if time.monotonic() > deadline:
                    break
            raise_alerts(findings, time.time())
            reports.acknowledge(handled)
        return True

    def _decide_changes(self) -> bool:
        edits, status_edits = changes.pending_edits(CHANGES_AT_ONCE), status_reading.pending_edits(CHANGES_AT_ONCE)
        if not edits and not status_edits:
            return False
        # One warning may concern a whole city, so it is matched before the write lock is taken.
        self._registry.refresh()
        batch = news_of(edits, status_edits)
        arrivals = Arrivals(self._registry, batch, time.time())
        findings = [finding for news in batch for finding in _unless_it_fails(partial(arrivals.in_fixed_areas, news))]
        with writing():
            self._registry.refresh()
            findings = [finding for finding in findings if self._still_stands(finding)]
            findings += [
                finding for news in batch for finding in _unless_it_fails(partial(arrivals.near_devices, news))
            ]
            raise_alerts(follow_ups.with_follow_ups(findings, batch, self._registry, arrivals), time.time())
            changes.acknowledge([edit.change for edit in edits] + [edit.change for edit in status_edits])
        return True

    def _fire_timers(self) -> bool:
        if (due := watches.next_due()) is None or due > time.time():
            return False
        with writing():
            self._registry.refresh()
            # A report that came before a timer ran out may yet stop it.
            until = min([time.time(), *(report.received for report in reports.pending(1))])
            findings = watches.fire(self._registry, until)
            for device, happened in backlogs.settle(self._registry, until):
                findings += movements.wanted(self._registry, device, happened)
            raise_alerts(findings, time.time())
        return True

    def _still_stands(self, finding: Finding) -> bool:
        current = self._registry.by_id.get(finding.subscription.id)
        return current is finding.subscription or (
            current is not None and not current.definition.paused and current.target == finding.subscription.target
        )


def _unless_it_fails(decide: Callable[[], Iterable[Finding]]) -> list[Finding]:
    """One item that cannot be decided must not stop everybody's alerts. A failing database is tried again instead."""
    try:
        return list(decide())
    except (DatabaseError, OSError):
        raise
    except Exception:
        logger.exception("Deciding failed, and one report or change was passed over")
        return []
