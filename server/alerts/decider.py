"""Works through the queues. A queue's row is deleted in the transaction that raises its alerts: exactly once.

Any number of processes may. Each claims some devices at a time, and whoever is free takes the changes.
"""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from django.db import DatabaseError

from server.alerts import backlogs, follow_ups, movements, trails, watches
from server.alerts.arrivals import Arrivals
from server.alerts.findings import Finding
from server.alerts.inbox import raise_alerts
from server.alerts.postponing import Postponements
from server.alerts.queries import Questions
from server.alerts.registry import Registry
from server.alerts.turns import news_of
from server.catalog import changes
from server.catalog.changes import Edit, StatusEdit
from server.common.locks import lock, writing
from server.index.current import IndexUnavailable, is_usable
from server.tracking import reports

# These keep each transaction short, so that devices can report meanwhile.
REPORTS_AT_ONCE = 200
TRANSACTION_SECONDS = 0.03
CHANGES_AT_ONCE = 200
REPORTS_TURN_SECONDS = 0.2  # while reports keep coming. All other work makes every process's reports wait

logger = logging.getLogger(__name__)


class Decider:
    def __init__(self) -> None:
        self._registry = Registry()
        self._others_turn = 0.0

    def catch_up(self) -> None:
        while self.step():
            pass

    def step(self) -> bool:
        """Returns whether there was anything to do."""
        self._registry.refresh()  # the slow part of it, if any, is then done before the write lock is taken
        had_reports = self._decide_reports()
        if had_reports and time.monotonic() < self._others_turn:
            return True
        self._others_turn = time.monotonic() + REPORTS_TURN_SECONDS
        return any([had_reports, self._decide_changes(), self._make_up_for_the_index(), self._fire_timers()])

    def _decide_reports(self) -> bool:
        if not reports.pending(1):
            return False
        with writing(alongside=True):
            self._registry.refresh()
            deadline, questions = time.monotonic() + TRANSACTION_SECONDS, Questions()
            findings, handled = [], []
            for report in reports.claim(REPORTS_AT_ONCE):
                findings += _unless_it_fails(partial(movements.decide, self._registry, questions, report))
                handled.append(report)
                if time.monotonic() > deadline:
                    break
            raise_alerts(findings, time.time())
            reports.acknowledge(handled)
        return bool(handled)

    def _decide_changes(self) -> bool:
        if not changes.pending_edits(1):
            return False
        with suppress(BlockingIOError), lock("deciding", wait=False):
            self._decide(changes.pending_edits(CHANGES_AT_ONCE), Postponements())
            return True
        return False

    def _make_up_for_the_index(self) -> bool:
        """Changes come first, as a device that is followed leaves to them the events that are still queued."""
        if not (changes.oldest_postponed() or trails.any_left()) or not is_usable():
            return False
        with suppress(BlockingIOError, IndexUnavailable), lock("deciding", wait=False):
            if postponed := changes.oldest_postponed():
                return self._decide([postponed[0]], Postponements(only=postponed[1]))
            with writing():
                self._registry.refresh()
                raise_alerts(_unless_it_fails(partial(trails.follow_oldest, self._registry)), time.time())
            return True
        return False

    def _decide(self, edits: Sequence[Edit | StatusEdit], postponements: Postponements) -> bool:
        """Returns whether any of them left the queue."""
        # One warning may concern a whole city, so it is matched before the write lock is taken.
        self._registry.refresh()
        batch = news_of(edits)
        arrivals = Arrivals(self._registry, batch, time.time(), postponements)
        findings = [finding for news in batch for finding in _unless_it_fails(partial(arrivals.in_fixed_areas, news))]
        with writing():
            self._registry.refresh()
            findings = [finding for finding in findings if self._still_stands(finding)]
            findings += [
                finding for news in batch for finding in _unless_it_fails(partial(arrivals.near_devices, news))
            ]
            findings = postponements.own(follow_ups.with_follow_ups(findings, batch, self._registry, arrivals))
            raise_alerts(findings, time.time())
            handled = {edit.change for edit in edits} - postponements.save(batch, findings)
            changes.acknowledge(handled)
        return bool(handled)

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
    """One item that cannot be decided must not stop everybody's alerts. A failing store is tried again instead."""
    try:
        return list(decide())
    except (DatabaseError, OSError, IndexUnavailable):
        raise
    except Exception:
        logger.exception("Deciding failed, and one report or change was passed over")
        return []
