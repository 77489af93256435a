"""The rules of recurrence that would take too long to work out."""

import calendar
import math
from datetime import MAXYEAR, date, datetime
from typing import Any

import icalendar
from dateutil.rrule import rrulestr

from server.sources.feeds.items import Unfit

MOST_TIMES_A_DAY = 24
YEARS_TRIED = 28  # after which the weekdays and the leap years come round again


def check_rule(rule: Any, start: date) -> None:
    times_a_day = math.prod(len(rule.get(part, [0])) for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
    if rule["FREQ"][0] in ("SECONDLY", "MINUTELY", "HOURLY") or times_a_day > MOST_TIMES_A_DAY:
        raise Unfit("that recur by the hour or faster")
    if rule.get("INTERVAL", [1])[0] < 1 or not _comes_true(rule, start):
        raise Unfit("whose rule gives no date")


def _comes_true(rule: Any, start: date) -> bool:
    """The library looks for 30 February until the year 9999, so it is asked from a like year shortly before that."""
    late_years = range(MAXYEAR - YEARS_TRIED, 0, -1)
    year = next(year for year in late_years if calendar.monthrange(year, 2) == calendar.monthrange(start.year, 2))
    parts: Any = icalendar.vRecur(
        {name: value for name, value in rule.items() if name in ("FREQ", "INTERVAL", "WKST") or name[:2] == "BY"}
    )
    late_start = datetime(year, start.month, start.day)  # noqa: DTZ001
    return any(rrulestr(parts.to_ical().decode(), dtstart=late_start))
