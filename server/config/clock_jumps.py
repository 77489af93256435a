"""Keeps timers, leases and schedules going when the system's clock is set."""

import time

from server.accounts.models import Allowance
from server.alerts import outbox, watches
from server.alerts.models import Backlog, Inbox
from server.common.locks import writing
from server.monitoring.clock import Watchman
from server.sources import schedule


def allow_for_jumps(watchman: Watchman) -> None:
    """Doing so twice does no harm, as every worker sees the same jump."""
    if jump := watchman.jump():
        with writing():
            watches.restart_silences(now := time.time())
            if jump < 0:
                Backlog.objects.filter(due__gt=now).update(due=now)
                Inbox.objects.filter(burst_start__gt=now).update(burst_start=0)
                outbox.rewind(now)
                schedule.rewind(now)
                Allowance.objects.all().delete()
    watchman.accept(jump)
