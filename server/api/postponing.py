"""Lets a view wait for other nodes without holding a thread: it is left, and run again once they have answered."""

from concurrent.futures import Future, wait
from typing import Any

from django.http import HttpRequest

STATE = "hereabouts.postponed"  # in the WSGI environment of a request that can be run again


class Postponed(BaseException):
    """No error, so it passes by everything that handles those."""

    def __init__(self, until: Future[Any], state: object) -> None:
        self.until, self.state = until, state


def earlier_state(request: HttpRequest) -> Any:
    """None in the first run."""
    return request.META.get(STATE)


def wait_for(request: HttpRequest, until: Future[Any], state: object) -> None:
    if not until.done() and STATE in request.META:
        raise Postponed(until, state)
    wait([until])
