import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000


@contextmanager
def seldom_collected() -> Iterator[None]:
    """Bulk work makes millions of objects and hardly a cycle. Looking for cycles would take a fifth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
