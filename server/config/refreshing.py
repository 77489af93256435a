"""The processes that run sources when they are due. A load would slow whatever shared its interpreter."""

import logging
import math
import multiprocessing
import signal
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess

import django

from server.common.outages import Attempts
from server.common.processes import give_way, interrupted_by_sigterm
from server.config.processes import settle_in

MOST_PROCESSES, MOST_FOR_WARNINGS = 3, 2
OVERDUE_SECONDS = 5  # a source that has waited this long is behind a long run, and gets another process
IDLE_SECONDS = 120
LONG_RUN_SECONDS = 30  # after such a run a process ends, which gives its memory back
POLL_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Refreshers:
    def __init__(self, *, urgent_only: bool = False) -> None:
        """Those that are `urgent_only` are kept for warnings, which so never wait behind a slow source."""
        self._urgent_only = urgent_only
        self._processes: list[BaseProcess] = []
        self._last_start = -math.inf

    def start_one_if_needed(self) -> None:
        from server.sources import schedule  # needs Django, which a new process sets up after importing this module

        for ended in [process for process in self._processes if not process.is_alive()]:
            self._processes.remove(ended)
            if ended.exitcode:
                logger.warning("A process that refreshed sources has died (%d). Its source runs again", ended.exitcode)
        now = time.monotonic()
        most = MOST_FOR_WARNINGS if self._urgent_only else MOST_PROCESSES
        if len(self._processes) >= most or now - self._last_start < OVERDUE_SECONDS:
            return
        patience = OVERDUE_SECONDS if self._processes or self._urgent_only else 0
        if schedule.waiting(time.time() - patience, urgent_only=self._urgent_only).exists():
            spawning = multiprocessing.get_context("spawn")
            process = spawning.Process(target=_refresh, args=(self._urgent_only,), name="refresher", daemon=True)
            process.start()
            self._processes.append(process)
            self._last_start = now


def _refresh(urgent_only: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C too, and ends this process
    multiprocessing.current_process().daemon = False  # or it could not start the process that draws a map
    give_way()
    settle_in()
    django.setup()
    with suppress(KeyboardInterrupt), interrupted_by_sigterm():
        _run_until_idle(urgent_only)


def _run_until_idle(urgent_only: bool) -> None:
    from server.sources.running import run_next_due

    last_run, attempts = time.monotonic(), Attempts("Refreshing")
    while (started := time.monotonic()) - last_run < IDLE_SECONDS:
        has_run = False
        with attempts:
            has_run = run_next_due(urgent_only=urgent_only)
        if not has_run:
            time.sleep(POLL_SECONDS)
        elif (last_run := time.monotonic()) - started > LONG_RUN_SECONDS:
            return
