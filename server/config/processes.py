"""What each of the server's processes does first."""

import gc
import logging
import resource
import sys
from contextlib import suppress

from server.common.processes import end_with_parent

MOST_OPEN_FILES = 65_536
# SQLite lets go of the interpreter for every row. At the default 5 ms, a busy thread makes each row wait that long.
THREAD_SWITCH_SECONDS = 0.0005
OBJECTS_BETWEEN_COLLECTIONS = 10_000  # more than a search makes, so that few outlive one


def settle_in() -> None:
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    # Every request logs a line, which says neither where in the code nor in which process it was written.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
    usual, highest = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # each socket is an open file
        wanted = MOST_OPEN_FILES if highest == resource.RLIM_INFINITY else min(MOST_OPEN_FILES, highest)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, wanted), highest))
    end_with_parent()


def spare_the_collector() -> None:
    """Once the code is imported. Going through all of that again would stall a request for a tenth of a second."""
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
