"""Opening hours and time spans, in each resource's own time zone and holidays."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from opening_hours import OpeningHours, ParserError, State, UnknownCountryError  # type: ignore[attr-defined]

from server.catalog.records import Record
from server.index.prose import is_an_incident
from server.search.interpretation import Date, When

NIGHT_ENDS = timedelta(hours=4)  # "after 23:00" runs until then
EVENING, LATE = timedelta(hours=16), timedelta(hours=22)
LOOK_AHEAD_DAYS = 14
SHORTEST_WEEK = timedelta(days=3)  # on a Monday morning, "this week" still has the weekend's news
CLOCK_ERROR = timedelta(hours=1)  # a publisher's clock may be ahead
DAY, MOMENT = timedelta(days=1), timedelta(seconds=1)
_TIMES = re.compile(r"\d:\d|24/7|sunrise|sunset|dawn|dusk|\bopen\b|unknown|\"")
_CLOSED = re.compile(r"\b(?:off|closed)\s*$")


class Opening(NamedTuple):
    open: bool | None = None  # None when the hours are missing, unreadable or hedged, as in "by appointment"
    changes: datetime | None = None  # when it next closes or opens


def opening_at(record: Record, at: datetime) -> Opening:
    if (hours := hours_of(record)) is None:
        return Opening()
    local = at.astimezone(ZoneInfo(record.time_zone))
    for _, end, state, comment in hours.intervals(local):
        is_open = certainly_open(state, comment)
        if is_open is None or end is None or end - local > LOOK_AHEAD_DAYS * DAY:
            return Opening(is_open)
        if is_open and "+" in record.tags["opening_hours"]:  # "18:00+" gives no end
            return Opening(is_open)
        return Opening(is_open, end if certainly_open(*hours.state(end)) == (not is_open) else None)
    return Opening()


def fits(record: Record, when: When, at: datetime) -> bool | None:
    """Whether a place is open, an event is on or a page was published at the time asked for. None if not known."""
    now = at.astimezone(ZoneInfo(record.time_zone or "UTC"))
    if record.starts and is_an_incident(record) and when.relation in ("", "past"):
        start, end = span_of_publication(when, now)
        return record.starts < end and max(record.starts, record.published or record.starts) >= start
    if record.starts or record.ends:
        start, end = span_of_publication(when, now) if when.looks_back else window_ahead(when, now)
        return (record.starts or start) < end and (record.ends or end) > start
    if record.kind in ("page", "feed") or when.looks_back:
        start, end = span_of_publication(when, now)
        return record.published is not None and start <= record.published < end
    start, end = window_ahead(when, now)
    if (hours := hours_of(record)) is None:
        return None
    states = {certainly_open(state, comment) for _, _, state, comment in hours.intervals(start, end)}
    decisive = when.relation != "always"
    return decisive if decisive in states else None if None in states else not decisive


def span_of_publication(when: When, now: datetime) -> tuple[datetime, datetime]:
    """News looks back: its Monday is the last one, where a shop's is the next."""
    if when.relation in ("past", "now"):
        return now - (timedelta(minutes=when.minute) if when.relation == "past" else DAY), now + CLOCK_ERROR
    today = now.date()
    monday, first = today - today.weekday() * DAY, today.replace(day=1)
    match when.day:
        case "yesterday":
            day, days = today - DAY, 1
        case "" | "today":
            day, days = today, 1
        case "week":
            return min(datetime.combine(monday, time(), now.tzinfo), now - SHORTEST_WEEK), now + CLOCK_ERROR
        case "month":
            day, days = first, today.day
        case "last_weekend":
            day, days = monday - 2 * DAY, 2
        case "last_week":
            day, days = monday - 7 * DAY, 7
        case "last_month":
            day, days = (first - DAY).replace(day=1), (first - DAY).day
        case Date(month, number):
            years = (year for year in range(today.year, 0, -1) if number <= calendar.monthrange(year, month)[1])
            day, days = next(each for year in years if (each := date(year, month, number)) <= today), 1
        case int(weekday):
            day, days = today - (today.weekday() - weekday) % 7 * DAY, 1
        case _:
            day, days = next(_days(when, today))
    midnight = datetime.combine(day, time(), now.tzinfo)
    return midnight, midnight + days * DAY


def certainly_open(state: State, comment: str) -> bool | None:
    if state == State.CLOSED:
        return False
    return True if state == State.OPEN and not comment else None


def window_ahead(when: When, now: datetime) -> tuple[datetime, datetime]:
    """The first that has not passed."""
    if when.relation in ("now", "in"):
        moment = now + timedelta(minutes=when.minute)
        return moment, moment + MOMENT
    if when.relation == "always" and when.day == "":
        return now, now + 7 * DAY
    windows = [_on_day(when, datetime.combine(day, time(), now.tzinfo), days) for day, days in _days(when, now.date())]
    start, end = next((window for window in windows if window[1] > now), windows[-1])
    return (max(start, now) if end > now else start), end


def _days(when: When, today: date) -> Iterator[tuple[date, int]]:
    """First days, and how many follow. Yesterday's night may still be going on."""
    match when.day:
        case "":
            is_late = not NIGHT_ENDS <= timedelta(minutes=when.minute) < LATE
            yield from ((today + offset * DAY, 1) for offset in range(-is_late, 2))
        case "today":
            yield from ((today + offset * DAY, 1) for offset in (-1, 0))
        case "tomorrow":
            yield today + DAY, 1
        case "week":
            yield today, 7 - today.weekday()
        case "weekend":
            yield today + (5 - today.weekday()) * DAY, 2
        case "month":
            yield today, calendar.monthrange(today.year, today.month)[1] - today.day + 1
        case "next_week":
            yield today + (7 - today.weekday()) * DAY, 7
        case "next_weekend":
            yield today + (12 - today.weekday()) * DAY, 2
        case Date(month, day):
            years = range(today.year, today.year + 9)  # up to the next leap year
            yield from ((date(year, month, day), 1) for year in years if day <= calendar.monthrange(year, month)[1])
        case int(weekday):
            yield from ((today + ((weekday - today.weekday()) % 7 + offset) * DAY, 1) for offset in (0, 7))


def _on_day(when: When, midnight: datetime, days: int) -> tuple[datetime, datetime]:
    clock = timedelta(minutes=when.minute)
    # The small hours belong to the evening before: "Friday until 02:00".
    moment = midnight + clock + (DAY if clock < NIGHT_ENDS else timedelta())
    match when.relation:
        case "at":
            return moment, moment + MOMENT
        case "until":
            return moment - MOMENT, moment
        case "before":
            return midnight + NIGHT_ENDS, max(moment, midnight + NIGHT_ENDS + MOMENT)
        case "after":
            is_night = not NIGHT_ENDS <= clock < EVENING
            return moment, midnight + DAY + (NIGHT_ENDS if is_night else timedelta())
    return midnight, midnight + days * DAY


def hours_of(record: Record) -> OpeningHours | None:
    text = record.tags.get("opening_hours")
    if not text or not record.time_zone or not record.locations:
        return None
    # The position decides sunrise and sunset.
    position = (round(record.locations[0].lat, 1), round(record.locations[0].lon, 1))
    return _parsed(text, record.time_zone, record.address.country_code, position)


def _without_assumptions(text: str) -> str:
    """The syntax reads "Su off" as closed all week, and "Mo-Fr" as open all night. Their writers mean neither."""
    rules = [rule.strip() for rule in text.split(";") if rule.strip()]
    if any(map(_TIMES.search, rules)):
        return text
    if all(map(_CLOSED.search, rules)):
        return f"24/7 unknown; {text}"
    return "; ".join(rule if _CLOSED.search(rule) else f"{rule} unknown" for rule in rules)


@lru_cache(maxsize=4_096)
def _parsed(text: str, time_zone: str, country_code: str, position: tuple[float, float]) -> OpeningHours | None:
    try:
        return OpeningHours(
            _without_assumptions(text),
            ZoneInfo(time_zone),
            country_code or None,
            position,
            auto_country=False,
            max_interval_days=366,
        )
    except UnknownCountryError:  # one whose holidays the library does not know
        return _parsed(text, time_zone, "", position)
    except ParserError:
        return None
