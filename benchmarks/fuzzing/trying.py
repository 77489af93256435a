"""Tries one generated case. It may be refused, but may not raise anything else, log an error or hang."""

import logging
import signal
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from benchmarks.fuzzing.tally import Hang
from benchmarks.fuzzing.world import World
from server.common.errors import Refusal

MOST_SECONDS = 10  # of the processor's time, so that a busy machine makes no hang


class Target(NamedTuple):
    name: str
    make: Callable[[Random], Any]
    use: Callable[[World, Any], object]
    cases: int  # in the long run


class _Errors(logging.Handler):
    """The loops over queues and items log what fails, and go on."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.found: list[BaseException] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.found.append((record.exc_info and record.exc_info[1]) or AssertionError(record.getMessage()))


def attempt(target: Target, world: World, case: Any) -> None:
    errors, logger = _Errors(), logging.getLogger("server")
    logger.addHandler(errors)
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    try:
        with suppress(Refusal):
            target.use(world, case)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        logger.removeHandler(errors)
    if errors.found:
        raise errors.found[0]


def _give_up(*signalled: object) -> None:
    raise Hang
