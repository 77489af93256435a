"""No coordinate, query text or token may reach a log."""

import json
import logging
import multiprocessing
import os
import sys
import threading
import time
import traceback
from typing import Any

from django.conf import settings
from django.db import OperationalError

from server.common.outages import explained
from server.common.printable import printable
from server.common.times import iso

REMINDER_SECONDS = 600

logger = logging.getLogger(__name__)


class OncePerOutage(logging.Filter):
    """An outage fails every request alike. Its cause is logged in a sentence, and then only now and again."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[object, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if cause := explained(error):
            record.msg, record.args, record.exc_info = f"{record.getMessage().strip()}. {cause}", None, None
        elif not isinstance(error, OperationalError):
            return True
        if (now := time.monotonic()) < self._quiet_until.get(key := cause or record.msg, 0):
            return False
        self._quiet_until[key] = now + REMINDER_SECONDS
        return True


class DiscreetFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

    def formatException(self, ei: Any) -> str:
        return "".join(_failure(ei).values())


class JsonFormatter(logging.Formatter):
    """One object a line. `extra={"fields": {...}}` adds to it."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": iso(record.created),
            "level": record.levelname.lower(),
            "role": _role(),
            "pid": os.getpid(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            entry |= _failure(record.exc_info)
        return json.dumps(entry)


def formatter(*, as_json: bool) -> logging.Formatter:
    """Also sends to the log what Python would print by itself, with the exception's message and over many lines."""
    logging.captureWarnings(True)
    threading.excepthook = lambda failure: logger.error("A thread failed", exc_info=failure[:3])  # type: ignore[arg-type]
    if not as_json:
        return DiscreetFormatter()
    sys.excepthook = lambda *failure: logger.critical("The process failed", exc_info=failure)
    return JsonFormatter()


def line(text: str, level: str = "INFO") -> str:
    """For what a process prints among the lines of its log. Somebody at a terminal gets it plain."""
    if sys.stderr.isatty() or not (settings.configured and settings.JSON_LOGS):
        return text
    return JsonFormatter().format(logging.makeLogRecord({"msg": text, "levelname": level}))


def _failure(exc_info: Any) -> dict[str, str]:
    """Without the exception's message, which often quotes its input."""
    kind, _, stack = exc_info
    return {"stack": "".join(traceback.format_tb(stack)), "exception": f"{kind.__module__}.{kind.__qualname__}"}


def _role() -> str:
    """A child process's name, if it was given one, and otherwise the command."""
    name = multiprocessing.current_process().name
    return name if name.islower() else "".join(sys.argv[1:2])
