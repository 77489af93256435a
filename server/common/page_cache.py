"""How much each connection to SQLite keeps in memory. The system caches the files once for all of them."""

import threading
from typing import Any

from django.db.backends.signals import connection_created

LARGE_KILOBYTES, SMALL_KILOBYTES = 8_000, 1_000

_favoured: int | None = None


def kilobytes() -> int:
    """For a connection of this thread."""
    return LARGE_KILOBYTES if _favoured in (None, threading.get_ident()) else SMALL_KILOBYTES


def favour_this_thread() -> None:
    """Where one thread does most of the reading, the others' caches would only fill, slowly and to no use."""
    global _favoured
    _favoured = threading.get_ident()
    connection_created.connect(_fit)


def _fit(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.execute(f"PRAGMA cache_size=-{kilobytes()}")
