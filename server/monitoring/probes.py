"""Asks parts whether they work, without hanging when they do."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from queue import SimpleQueue

from django.conf import settings
from django.db import OperationalError, connection

from server.common.errors import Refusal, UnusableDatabase
from server.common.outages import explained

PATIENCE_SECONDS = 2
FRESH_SECONDS = 1  # so that callers, however many, cost a part one question a second


class Probe:
    """Has a thread of its own, and so one connection, and at most one question under way."""

    def __init__(self, check: Callable[[], object], if_false: str = "It does not answer.") -> None:
        self._check, self._if_false = check, if_false
        self._lock = threading.Lock()
        self._questions = SimpleQueue[Future[str]]()
        self._latest: Future[str] | None = None
        self._asked = 0.0

    def ask(self) -> tuple[Future[str], float]:
        """What is wrong, if anything, and until when that is worth waiting for."""
        with self._lock:
            if self._latest is None:
                threading.Thread(target=self._answer_forever, daemon=True).start()
            if self._latest is None or (self._latest.done() and time.monotonic() - self._asked >= FRESH_SECONDS):
                self._latest, self._asked = Future(), time.monotonic()
                self._questions.put(self._latest)
            return self._latest, self._asked + PATIENCE_SECONDS

    def _answer_forever(self) -> None:
        while question := self._questions.get():
            try:
                question.set_result("" if self._check() else self._if_false)
            except Exception as error:  # each part's client has errors of its own, and they all mean the same here
                question.set_result(_in_words(error))
                connection.close()


def troubles_of(probes: Mapping[str, Probe]) -> dict[str, str]:
    """Empty for a part that is up. They may name hosts, so they are for the operator alone."""
    asked = {name: probe.ask() for name, probe in probes.items()}
    for answer, deadline in asked.values():
        wait([answer], max(deadline - time.monotonic(), 0))
    late = f"It did not answer within {PATIENCE_SECONDS} seconds."
    return {name: answer.result() if answer.done() else late for name, (answer, _) in asked.items()}


def _in_words(error: Exception) -> str:
    if isinstance(error, OperationalError) and settings.DATABASE_URL:
        error = UnusableDatabase(error)
    return explained(error) or (str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}")
