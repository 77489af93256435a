"""The system's clock may be wrong. This holds it against what it said before, for all that cannot be undone."""

import logging
import time

from django.db.models import Max

from server.common.locks import writing
from server.common.times import duration
from server.monitoring.models import ClockReading

READING_SECONDS = 300
JUMP_SECONDS = 60  # anything less is a clock being trimmed
DOUBT_PER_SECOND_GAINED = 1 / 48  # half an hour for a day
LONGEST_DOUBT_SECONDS = 7 * 86_400

_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # both go on while their machines sleep

logger = logging.getLogger(__name__)
_uptime_at_boot: float | None = None  # in a process that takes readings


def surely_past() -> float:
    """For deleting what has expired. It is now, unless the clock has lately leapt ahead, or the server was off."""
    now = time.time()
    doubts = (then + age for then, age in _readings() if age < (now - then - age) * DOUBT_PER_SECOND_GAINED)
    return min(doubts, default=now)


def possibly_now() -> float:
    """For refusing what is dated in the future. It is now, unless the clock has lately been set back."""
    return max([time.time(), *(then + age for then, age in _readings())])


class Watchman:
    """Takes the readings. Call `jump` often, and `accept` once a jump has been dealt with."""

    def __init__(self) -> None:
        self._offset: float | None = None
        self._next_reading = 0.0

    def jump(self) -> float:
        """The seconds by which the clock has moved, or 0. At a start, a gain cannot be told from time off."""
        if self._offset is None:
            latest = ClockReading.objects.order_by("uptime").last()
            moved = min(time.time() - latest.time, 0) if latest else 0
        else:
            moved = time.time() - _steady() - self._offset
        return moved if abs(moved) > JUMP_SECONDS else 0

    def accept(self, jump: float) -> None:
        global _uptime_at_boot
        if jump:
            way = "forwards" if jump > 0 else "back"
            logger.warning("The clock has jumped %s by %s. If that is wrong, set it right", way, duration(abs(jump)))
        self._offset = (self._offset + jump) if self._offset is not None else time.time() - _steady()
        if jump or _steady() >= self._next_reading:
            self._next_reading = _steady() + READING_SECONDS
            with writing():
                uptime = _uptime()
                _uptime_at_boot = uptime - _steady()
                ClockReading.objects.create(uptime=uptime, time=time.time())
                ClockReading.objects.filter(uptime__lt=uptime - LONGEST_DOUBT_SECONDS).delete()


def _readings() -> list[tuple[float, float]]:
    """What the clock said, and for how long the installation has run since."""
    uptime = _uptime()
    return [(then, uptime - at) for then, at in ClockReading.objects.values_list("time", "uptime")]


def _uptime() -> float:
    noted: float = ClockReading.objects.aggregate(noted=Max("uptime"))["noted"] or 0
    return noted if _uptime_at_boot is None else max(noted, _uptime_at_boot + _steady())


def _steady() -> float:
    return time.clock_gettime(_STEADY)
