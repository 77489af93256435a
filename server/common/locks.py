"""Locks that hold between threads and processes, and that a killed process lets go of."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection, transaction


@contextmanager
def lock(name: str, *, wait: bool = True) -> Iterator[None]:
    """Without `wait`, raises BlockingIOError when the lock is taken."""
    with (settings.DATA_FOLDER / "locks" / name).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


@contextmanager
def fair_lock(name: str) -> Iterator[None]:
    """Whoever lets go cannot take it again before someone who was already waiting."""
    with (settings.DATA_FOLDER / "locks" / name).open("a") as file:
        with lock(f"{name}-queue"):
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def writing() -> Iterator[None]:
    """A write transaction. SQLite's own waiting is unfair, so a bulk load would starve every other writer."""
    if connection.in_atomic_block:
        yield
    else:
        with fair_lock("catalogue"), transaction.atomic():
            yield
