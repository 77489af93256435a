"""Small writes that arrive together share one transaction, and so one wait for the disk."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from operator import itemgetter
from typing import Any, TypeVar

from server.common.errors import Refusal
from server.common.locks import writing

Result = TypeVar("Result")

_Write = tuple[int, Callable[[], Any], Future[Any]]

_waiting: deque[_Write] = deque()
_leading = threading.Lock()


def committed(write: Callable[[], Result], row: int) -> Result:
    """Returns once the write is on disk. It may run in another caller's thread, and alongside other processes' writes.

    A group runs in the order of the `row` that each write locks, so that two groups cannot wait for each other.
    A write that refuses must not have changed anything.
    """
    future: Future[Result] = Future()
    _waiting.append((row, write, future))
    with _leading:
        if not future.done():
            _commit_all_waiting()
    return future.result()


def _commit_all_waiting() -> None:
    group: list[_Write] = []
    try:
        with writing(alongside=True):
            # Taken only now, as more have come while this thread waited for the lock.
            group = sorted((_waiting.popleft() for _ in range(len(_waiting))), key=itemgetter(0))
            outcomes = [_attempt(write) for _, write, _ in group]
    except Exception as error:
        group = group or [_waiting.popleft() for _ in range(len(_waiting))]
        outcomes = [error] * len(group)
    for (_, _, future), outcome in zip(group, outcomes, strict=True):
        (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)


def _attempt(write: Callable[[], Any]) -> Any:
    """A refusal is one caller's own affair."""
    try:
        return write()
    except Refusal as refusal:
        return refusal
