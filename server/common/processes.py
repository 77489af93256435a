import multiprocessing
import os
import signal
import threading

NICENESS = 5
LONGEST_STOP_SECONDS = 10


def end_with_parent() -> None:
    """Also when that is killed. A process that outlived `serve` would keep the port from the next one."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def give_way() -> None:
    """For long work, in this thread and in all that it starts. Searches and position reports go first."""
    os.nice(max(NICENESS - os.nice(0), 0))


def stop_as_if_interrupted() -> None:
    """Makes SIGTERM do what Ctrl-C does, so that a run tidies up and is not taken for a crash."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)  # a service manager tells a child, and then its parent does
        signal.alarm(LONGEST_STOP_SECONDS)  # which ends the process
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, stop)
