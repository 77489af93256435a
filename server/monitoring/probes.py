"""Asks parts whether they work, without hanging when they do."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from queue import SimpleQueue

from django.db import connection

PATIENCE_SECONDS = 2
FRESH_SECONDS = 1  # so that callers, however many, cost a part one question a second


class Probe:
    """Has a thread of its own, and so one connection, and at most one question under way."""

    def __init__(self, check: Callable[[], object]) -> None:
        self._check = check
        self._lock = threading.Lock()
        self._questions = SimpleQueue[Future[bool]]()
        self._latest: Future[bool] | None = None
        self._asked = 0.0

    def ask(self) -> tuple[Future[bool], float]:
        """The answer, and until when it is worth waiting for."""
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
                question.set_result(bool(self._check()))
            except Exception:  # each part's client has errors of its own, and they all mean the same here
                question.set_result(False)
                connection.close()


def ask_all(probes: Mapping[str, Probe]) -> dict[str, bool]:
    asked = {name: probe.ask() for name, probe in probes.items()}
    for answer, deadline in asked.values():
        wait([answer], max(deadline - time.monotonic(), 0))
    return {name: answer.done() and answer.result() for name, (answer, _) in asked.items()}
