"""Small writes that arrive together share one transaction, and so one wait for the disk."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from django.db import transaction

from server.common.errors import Refusal
from server.common.locks import writing

Result = TypeVar("Result")

_waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
_leading = threading.Lock()


def committed(write: Callable[[], Result]) -> Result:
    """Returns once the write is on disk. It may run in another caller's thread."""
    future: Future[Result] = Future()
    _waiting.append((write, future))
    with _leading:
        if not future.done():
            _commit_all_waiting()
    return future.result()


def _commit_all_waiting() -> None:
    group: list[tuple[Callable[[], Any], Future[Any]]] = []
    try:
        with writing():
            # Taken only now, as more have come while this thread waited for the lock.
            group = [_waiting.popleft() for _ in range(len(_waiting))]
            outcomes = [_attempt(write) for write, _ in group]
    except Exception as error:
        group = group or [_waiting.popleft() for _ in range(len(_waiting))]
        outcomes = [error] * len(group)
    for (_, future), outcome in zip(group, outcomes, strict=True):
        (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)


def _attempt(write: Callable[[], Any]) -> Any:
    """A refusal is one caller's own affair."""
    try:
        with transaction.atomic():
            return write()
    except Refusal as refusal:
        return refusal
