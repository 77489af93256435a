import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

NICENESS = 5


def end_with_parent() -> None:
    """Also when that is killed. A process that outlived `serve` would keep the port from the next one."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def answer_to_parent() -> None:
    """Ctrl-C reaches the parent too, which ends this process once it has tidied up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()


def give_way() -> None:
    """For long work, in this thread and in all that it starts. Searches and position reports go first."""
    os.nice(max(NICENESS - os.nice(0), 0))


@contextmanager
def interrupted_by_sigterm() -> Iterator[None]:
    """As by Ctrl-C, so that a run tidies up and is not taken for a crash."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)  # a service manager tells a child, and then its parent does
        signal.signal(signal.SIGALRM, interrupt)
        signal.alarm(1)  # as libosmium may swallow it
        if not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt

    usual = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGTERM, usual)
