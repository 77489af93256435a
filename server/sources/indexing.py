"""Lets a second core index a large load while the first is saving it."""

import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.sharedctypes import Synchronized

import django
from django.db import OperationalError

from server.common.garbage import seldom_collected
from server.common.processes import end_with_parent
from server.common.progress import Progress

LEAST_RESOURCES = 30_000  # fewer are indexed in the time that a process takes to start
POLL_SECONDS = 0.2


@contextmanager
def indexed_meanwhile(resources: int, progress: Progress) -> Iterator[None]:
    """Should the process fail, its work is still in the queue for whoever catches up next."""
    if resources < LEAST_RESOURCES:
        yield
        return
    context = multiprocessing.get_context("spawn")
    done, (ending, announcing) = context.RawValue("q", 0), context.Pipe(duplex=False)
    process = context.Process(target=_index, args=(ending, done), daemon=True)
    process.start()
    try:
        yield
        announcing.close()
        progress.start("Indexing", resources)
        reported = 0
        while process.is_alive():
            process.join(POLL_SECONDS)
            progress.advance((count := done.value) - reported)
            reported = count
    finally:
        process.kill()
        process.join()


def _index(ending: Connection, done: "Synchronized[int]") -> None:
    """`ending` closes when the load has been saved."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the loading process hears Ctrl-C too, and ends this one
    end_with_parent()
    django.setup()
    from server.index.bulk import index_until

    def advance(count: int) -> None:
        done.value += count

    with seldom_collected(), suppress(OperationalError):  # which the load meets too, and reports
        index_until(ending.poll, lambda: ending.poll(POLL_SECONDS), advance)
