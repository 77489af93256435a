"""Keeps timers, leases and schedules going when the system's clock is set."""

import time

from server.accounts.models import Allowance
from server.alerts import outbox, watches
from server.alerts.models import Backlog, Inbox
from server.common.locks import writing
from server.community.models import Notice, Packing, Peer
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
                _rewind_the_community(now)
    watchman.accept(jump)


def _rewind_the_community(now: float) -> None:
    """Other nodes refuse an entry of the directory that is dated in the future, so it is issued again."""
    Notice.objects.filter(issued__gt=now).update(issued=0, changed=now)
    Peer.objects.filter(due__gt=now).update(due=now)
    for model in (Notice, Packing):
        model.objects.filter(rest_until__gt=now).update(rest_until=now)
