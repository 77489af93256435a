"""Work that goes on beside the server, or in a worker. Any number of processes may do all of it."""

import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import OperationalError

from server.accounts import users
from server.alerts import guests, lifecycle, receipts, watches
from server.alerts.decider import Decider
from server.alerts.models import Channel
from server.common import presence
from server.common.erasing import overwrite_deleted
from server.common.locks import lock
from server.common.outages import Attempts
from server.common.progress import SILENT
from server.common.wakeups import Listener
from server.config.clock_jumps import allow_for_jumps
from server.config.delivering import deliver_forever
from server.config.processes import settle_in
from server.config.refreshing import Refreshers
from server.index import indexer
from server.index.current import IndexUnavailable, current_index
from server.maps import store
from server.monitoring.clock import Watchman
from server.sources import events, staleness, submissions
from server.sources.redrawing import redraw_missing_maps
from server.sources.site import demands
from server.sources.workspace import forget_what_was_abandoned
from server.storage.files import files
from server.storage.in_database import DatabaseFiles

POLL_SECONDS = 1
STALENESS_SECONDS = 10
COPY_SECONDS = 5
MAP_SECONDS, REDRAW_SECONDS = 10, 600
TIDY_SECONDS = 3_600

logger = logging.getLogger(__name__)
_stopping = threading.Event()


@contextmanager
def until_stopped(who: str) -> Iterator[None]:
    """By Ctrl-C or SIGTERM. Python then ends the processes that were started here, and waits for them."""
    with suppress(KeyboardInterrupt):
        yield
    _stopping.set()
    logger.info("%s has stopped", who)


def keep_copies_current() -> None:
    """So that no request waits for a country's tiles to cross the network, and what was removed leaves this disk."""
    if isinstance(kept := files(), DatabaseFiles):

        def refresh() -> None:
            kept.forget_outdated_copies()
            for name in kept.names(store.FOLDER):
                kept.path_of(name)

        _repeat("Copying files", refresh, COPY_SECONDS)


def start() -> None:
    settle_in()
    decider, listener, watchman = Decider(), Listener("decider"), Watchman()

    def decide() -> None:
        allow_for_jumps(watchman)
        presence.stay(if_first=lambda: watches.allow_for_downtime(time.time()))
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
    _repeat("Drawing maps", lambda: redraw_missing_maps(SILENT), MAP_SECONDS, after_a_failure=REDRAW_SECONDS)
    _repeat("Tidying", _tidy, TIDY_SECONDS)
    if settings.COMMUNITY:
        from server.community import chores

        for chore in chores.CHORES:
            _repeat(*chore)


def _keep_index_current() -> None:
    """Commands index their own changes. This finishes after one that was killed, and replaces a deleted index."""
    indexer.rebuild(only_if_broken=True)
    indexer.catch_up()
    with suppress(IndexUnavailable):
        current_index()  # on a full disk it can be read only while some process has it open


def _deliver() -> None:
    """The process is started with the first channel, and again if it dies."""
    if Channel.objects.exists():
        process = multiprocessing.get_context("spawn").Process(target=deliver_forever, name="deliverer", daemon=True)
        process.start()
        process.join()
        if not _stopping.is_set() and process.exitcode != -signal.SIGTERM:
            logger.warning("The process that sends alerts has died (%s), and is replaced", process.exitcode)
        time.sleep(POLL_SECONDS)


def _tidy() -> None:
    forget_what_was_abandoned()
    with suppress(BlockingIOError), lock("tidying", wait=False):
        lifecycle.forget_what_is_too_old()
        users.forget_expired()
        guests.forget_the_unreachable()
        events.forget_long_ended()
        submissions.remove_orphans()
        receipts.forget_those_of_removed_events()
        demands.forget_old_ones()
        overwrite_deleted()


def _repeat(name: str, work: Callable[[], None], pause: float, *, after_a_failure: float = 0) -> None:
    def loop() -> None:
        attempts = Attempts(name)
        while not _stopping.is_set():
            with attempts:
                work()
            if attempts.failure is OperationalError:
                time.sleep(POLL_SECONDS)
            else:
                time.sleep(max(pause, POLL_SECONDS, after_a_failure) if attempts.failure else pause)

    threading.Thread(target=loop, name=name, daemon=True).start()
