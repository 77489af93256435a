"""Counts cases and failures, and prints each new kind of failure with the case that shows it."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hypothesis import HealthCheck, Phase, settings

LONGEST_SHOWN = 2_000


class Hang(BaseException):
    """Not an Exception, which the loops would catch."""


def repeatably(cases: int) -> settings:
    return settings(
        max_examples=cases,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


class Tally:
    def __init__(self, name: str) -> None:
        self.name, self.cases, self.failures, self.slowest = name, 0, 0, 0.0
        self._shown: set[str] = set()

    @contextmanager
    def trying(self, case: object, clock: Callable[[], float]) -> Iterator[None]:
        started = clock()
        try:
            yield
        except (Exception, Hang) as error:
            self.failures += 1
            where = "".join(traceback.format_tb(error.__traceback__)[-8:])
            if (kind := f"{where}{error!r:.80}") not in self._shown:
                self._shown.add(kind)
                print(f"{self.name} failed on {case!a:.{LONGEST_SHOWN}}\n{where}{error!a:.500}\n", file=sys.stderr)
        self.cases += 1
        self.slowest = max(self.slowest, clock() - started)
