"""Lets a second core index a large load while the first is saving it."""

import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

import django
from django.db import OperationalError

from server.common.garbage import seldom_collected
from server.common.processes import answer_to_parent
from server.common.progress import Progress
from server.sources.child_progress import ChildProgress

LEAST_RESOURCES = 30_000  # fewer are indexed in the time that a process takes to start
POLL_SECONDS = 0.2


@contextmanager
def indexed_meanwhile(resources: int, progress: Progress) -> Iterator[None]:
    """Should the process fail, its work is still in the queue for whoever catches up next."""
    if resources < LEAST_RESOURCES:
        yield
        return
    context = multiprocessing.get_context("spawn")
    done, (ending, announcing) = ChildProgress(), context.Pipe(duplex=False)
    process = context.Process(target=_index, args=(ending, done), daemon=True)
    process.start()
    try:
        yield
        announcing.close()
        progress.start("Indexing", resources)
        done.relay(process, progress)
    finally:
        process.kill()
        process.join()


def _index(ending: Connection, done: ChildProgress) -> None:
    """`ending` closes when the load has been saved."""
    answer_to_parent()
    django.setup()
    from server.index.bulk import index_until

    with seldom_collected(), suppress(OperationalError):  # which the load meets too, and reports
        index_until(ending.poll, lambda: ending.poll(POLL_SECONDS), done.advance)
