"""Work that goes on beside the server."""

import logging
import multiprocessing
import threading
import time
from collections.abc import Callable

from django.conf import settings

from server.accounts import users
from server.alerts import guests, lifecycle, receipts, watches
from server.alerts.decider import Decider
from server.alerts.models import Channel
from server.api import addresses
from server.common.locks import writing
from server.common.progress import SILENT
from server.common.wakeups import Listener
from server.config.delivering import deliver_forever
from server.config.processes import settle_in
from server.config.refreshing import Refreshers
from server.index import indexer
from server.sources import events, staleness, submissions
from server.sources.redrawing import redraw_missing_maps
from server.sources.workspace import forget_abandoned_downloads

POLL_SECONDS = 1
STALENESS_SECONDS = 10
TIDY_SECONDS = 3_600

logger = logging.getLogger(__name__)


def start() -> None:
    settle_in()
    with writing():
        watches.allow_for_downtime(time.time())
    decider, listener = Decider(), Listener("decider")

    def decide() -> None:
        decider.catch_up()
        due = watches.next_due()
        listener.wait(POLL_SECONDS if due is None else min(due - time.time(), POLL_SECONDS))

    _repeat("Deciding", decide, 0)
    _repeat("Delivering", _deliver, POLL_SECONDS / 4)
    _repeat("Indexing", _keep_index_current, POLL_SECONDS)
    _repeat("Ending shares", lifecycle.end_expired_shares, POLL_SECONDS)
    _repeat("Refreshing sources", Refreshers().start_one_if_needed, POLL_SECONDS)
    _repeat("Refreshing warnings", Refreshers(urgent_only=True).start_one_if_needed, POLL_SECONDS)
    _repeat("Watching sources", staleness.report_stale_sources, STALENESS_SECONDS)
    _repeat("Tidying", _tidy, TIDY_SECONDS)
    if settings.COMMUNITY:
        from server.community import chores, membership

        membership.open_at(settings.PUBLIC_URL or addresses.last_served() or "")
        for chore in chores.CHORES:
            _repeat(*chore)


def _keep_index_current() -> None:
    """Commands index their own changes. This finishes after one that was killed, and replaces a deleted index."""
    indexer.rebuild(only_if_broken=True)
    indexer.catch_up()


def _deliver() -> None:
    """The process is started with the first channel, and again if it dies."""
    if Channel.objects.exists():
        process = multiprocessing.get_context("spawn").Process(target=deliver_forever, daemon=True)
        process.start()
        process.join()
        time.sleep(POLL_SECONDS)


def _tidy() -> None:
    lifecycle.forget_what_is_too_old()
    users.forget_expired()
    guests.forget_the_unreachable()
    events.forget_long_ended()
    submissions.remove_orphans()
    receipts.forget_those_of_removed_events()
    forget_abandoned_downloads()
    redraw_missing_maps(SILENT)


def _repeat(name: str, work: Callable[[], None], pause: float) -> None:
    def loop() -> None:
        while True:
            try:
                work()
            except Exception:
                logger.exception("%s failed", name)
                time.sleep(POLL_SECONDS)
            time.sleep(pause)

    threading.Thread(target=loop, name=name, daemon=True).start()
