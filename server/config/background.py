"""Work that goes on beside the server."""

import logging
import threading
import time
from collections.abc import Callable

from server.catalog.progress import SILENT
from server.index import indexer
from server.sources.redrawing import redraw_missing_maps

POLL_SECONDS = 1

logger = logging.getLogger(__name__)


def start() -> None:
    threading.Thread(target=_keep_index_current, daemon=True).start()
    threading.Thread(target=_attempt, args=("Drawing maps", lambda: redraw_missing_maps(SILENT)), daemon=True).start()


def _keep_index_current() -> None:
    """Commands index their own changes. This finishes after one that was killed, and replaces a deleted index."""

    def step() -> None:
        indexer.rebuild(only_if_broken=True)
        indexer.catch_up()

    while True:
        _attempt("Indexing", step)
        time.sleep(POLL_SECONDS)


def _attempt(name: str, work: Callable[[], None]) -> None:
    try:
        work()
    except Exception:
        logger.exception("%s failed", name)
