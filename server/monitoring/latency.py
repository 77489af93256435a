"""How long requests take. Each web process counts in a file of its own, and any of them adds up all the files."""

import fcntl
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from prometheus_client import Histogram, Metric, multiprocess, values

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
FILE_BYTES = 2**21  # enough for 600 kinds of request

Recorder = Callable[[str, str, int, float], None]

logger = logging.getLogger(__name__)


@cache
def recorder() -> Recorder:
    """It takes a request's method, route, status and seconds."""
    try:
        _join()
    except OSError:
        logger.exception("Requests are not being timed")
        return lambda *request: None
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(_folder())
    values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]
    histogram = Histogram(
        "hereabouts_request_duration_seconds",
        "How long requests took.",
        ["method", "route", "status"],
        buckets=BUCKETS,
        registry=None,
    )
    series = cache(histogram.labels)
    return lambda method, route, status, seconds: series(method, route, status).observe(seconds)


def collect() -> Iterable[Metric]:
    found: Iterable[Metric] = multiprocess.MultiProcessCollector.merge(_folder().glob("*.db"))  # type: ignore[no-untyped-call]
    return found


def _join() -> None:
    """A dead process's counts stay while any other lives. After that all start from zero, as Prometheus expects."""
    _folder().mkdir(parents=True, exist_ok=True)
    membership = os.open(_folder() / "members", os.O_CREAT | os.O_RDWR, 0o600)  # open for as long as the process lives
    with suppress(BlockingIOError):
        fcntl.flock(membership, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for path in _folder().glob("*.db"):
            path.unlink()
    fcntl.flock(membership, fcntl.LOCK_SH)
    # The library would map a file with holes, and touching a hole on a full disk kills the process.
    with (_folder() / f"histogram_{os.getpid()}.db").open("ab") as file:
        file.write(bytes(max(FILE_BYTES - file.tell(), 0)))


def _folder() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / "locks/latency"
