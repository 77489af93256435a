"""A place's opening hours for the coming seven days, as a person would list them."""

from datetime import date, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from server.catalog.records import Record
from server.search.hours import DAY, NIGHT_ENDS, certainly_open, hours_of


class Span(NamedTuple):
    opens: str
    closes: str
    certain: bool


def week_of(record: Record, at: datetime) -> dict[date, list[Span]] | None:
    """From today, in the place's own time. A night that ends in the small hours belongs to the day that it began on."""
    if (hours := hours_of(record)) is None:
        return None
    zone = ZoneInfo(record.time_zone)
    today = datetime.combine(at.astimezone(zone).date(), time(), zone)
    days: dict[date, list[Span]] = {(today + offset * DAY).date(): [] for offset in range(7)}
    for start, end, state, comment in hours.intervals(today - DAY, today + 8 * DAY):
        if (is_open := certainly_open(state, comment)) is False:
            continue
        end = end or today + 8 * DAY
        while start < end:
            midnight = datetime.combine(start.date() + DAY, time(), zone)
            is_one_night = start.time() != time() and end <= midnight + 2 * NIGHT_ENDS
            until = end if is_one_night else min(end, midnight)
            closes = "24:00" if until == midnight else f"{until:%H:%M}"
            days.get(start.date(), []).append(Span(f"{start:%H:%M}", closes, bool(is_open)))
            start = until
    return days
