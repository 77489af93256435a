"""iCalendar. Each occurrence of a recurring event is an item of its own."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from server.common.errors import Refusal
from server.geo.location import Location
from server.sources.feeds.items import MALFORMED, Document, Item, Unfit, check_count, digest
from server.sources.feeds.readers import shapes
from server.sources.feeds.readers.recurrence import check_rule
from server.sources.markup import one_line, plain_text, tidied, web_url

YEAR, LOOKING_BACK = timedelta(days=366), timedelta(days=30)
MOST_SECONDS = 30  # a series is worked out from its start, however long ago
_COMPONENT = re.compile(r"^BEGIN:(VEVENT|VTIMEZONE)[ \t]*$.*?(?:^END:\1|(?=^BEGIN:VEVENT)|\Z)", re.M | re.S | re.I)
_OF_A_SERIES_PLAN = re.compile(r"(DTSTART|RRULE|RDATE|STATUS|LOCATION)[;:]")
_HAS_MARKUP = re.compile(r"</\w+>|<br ?/?>")


def read(text: str, url: str) -> Document:
    """Components are parsed one by one, as the library gives up on a calendar over one broken line."""
    text = re.sub(r"\n[ \t]", "", re.sub(r"\r+\n?", "\n", text))
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    components = list(_COMPONENT.finditer(text))
    check_count(len(components))
    document = Document(
        title=_heading(text, "X-WR-CALNAME|NAME"),
        description=_heading(text, "X-WR-CALDESC"),
        type="events",
        is_whole=bool(re.search("END:VCALENDAR" if "VCALENDAR" in text[:20].upper() else "END:VEVENT", text, re.I)),
    )
    zone: tzinfo | None = None
    with suppress(*MALFORMED, OSError):
        zone = ZoneInfo(_heading(text, "X-WR-TIMEZONE"))
    by_id = defaultdict(list)
    for found in components:
        if found[1].upper() == "VTIMEZONE":
            with suppress(*MALFORMED):  # its name may be enough, and otherwise its times are taken as local
                icalendar.Component.from_ical(found[0])  # which registers it
    for number, found in enumerate((each for each in components if each[1].upper() == "VEVENT"), start=1):
        with document.reading(f"event {number}"):
            event: Any = icalendar.Component.from_ical(found[0])
            by_id[str(event.get("UID") or digest(_field(event, "SUMMARY"), event.start))].append(event)
    deadline = time.monotonic() + MOST_SECONDS
    for id, events in by_id.items():
        if time.monotonic() > deadline:
            raise Refusal(f"Its recurring events take more than the limit of {MOST_SECONDS} seconds to work out.")
        with document.reading(id):
            if any("RRULE" in event or "RDATE" in event for event in events):
                document.has_recurrence = True
                document.items += _occurrences(id, events, zone)
            else:
                document.items += [
                    _item(_id_of(id, event), event, zone)._replace(
                        tags={"series": id} if "RECURRENCE-ID" in event else {}
                    )
                    for event in _latest(events)
                ]
    return document


def _heading(text: str, names: str) -> str:
    found = re.search(rf"^(?:{names})(?:;[^:\n]*)?:(.*)", text.partition("BEGIN:VEVENT")[0], re.M)
    return one_line(re.sub(r"\\(.)", lambda each: each[1].replace("n", " "), found[1])) if found else ""


def _latest(events: list[Any]) -> list[Any]:
    """Some calendars give different events one id, and some keep an event's earlier versions."""
    newest = max(event.sequence for event in events)
    return [event for event in events if event.sequence == newest or "RECURRENCE-ID" in event]


def _id_of(id: str, event: Any) -> str:
    if "RECURRENCE-ID" not in event:
        return id
    planned = event["RECURRENCE-ID"].dt
    return f"{id}/{planned.astimezone(UTC) if getattr(planned, 'tzinfo', None) else planned:%Y%m%dT%H%M}"


def _occurrences(id: str, events: list[Any], zone: tzinfo | None) -> list[Item]:
    """Those of the series' first year, and of the years that begin now and when the calendar was written."""
    calendar = icalendar.Calendar()
    for event in events:
        rules = event.get("RRULE", [])
        for rule in rules if isinstance(rules, list) else [rules]:
            check_rule(rule, event.start)
        calendar.add_component(event)
    series = recurring_ical_events.of(calendar)
    stamps = [_day(event["DTSTAMP"].dt) for event in events if "DTSTAMP" in event]
    days = {min(_day(event.start) for event in events), datetime.now(UTC).date(), *sorted(stamps)[-1:]}
    found = {_id_of(id, each): each for day in sorted(days) for each in series.between(day - LOOKING_BACK, day + YEAR)}
    tags = {"series": id, "revision": _revision_of(events)}
    return [_item(own_id, each, zone)._replace(tags=tags) for own_id, each in found.items()]


def _revision_of(events: list[Any]) -> str:
    """It changes when the whole series is moved or called off, and not as new dates come into view."""
    rules = [event for event in _latest(events) if "RECURRENCE-ID" not in event]
    lines = [line for event in rules for line in event.content_lines() if _OF_A_SERIES_PLAN.match(line)]
    return digest(sorted(map(str, lines)))


def _item(id: str, event: Any, zone: tzinfo | None) -> Item:
    if _field(event, "CLASS").upper() in ("PRIVATE", "CONFIDENTIAL"):
        raise Unfit("that are marked private")
    text, starts = _field(event, "DESCRIPTION"), event["DTSTART"].dt
    ends = event["DTEND"].dt if "DTEND" in event else starts + event["DURATION"].dt if "DURATION" in event else None
    if not isinstance(starts, datetime) and (ends is None or ends == starts):
        ends = starts + timedelta(days=1)
    return Item(
        id=id,
        title=one_line(_field(event, "SUMMARY")),
        text=plain_text(text.replace("\n", "<br>")) if _HAS_MARKUP.search(text) else tidied(text),
        url=web_url(_field(event, "URL")),
        published=_created(event),
        labels=tuple(map(one_line, _categories(event))),
        locations=_position(event),
        is_event=True,
        starts=_moment(starts, zone),
        ends=_moment(ends, zone) if ends and ends != starts else None,
        venue=one_line(_field(event, "LOCATION").replace("\n", ", ")),
        cancelled=_field(event, "STATUS").upper() == "CANCELLED",
    )


def _field(event: Any, name: str) -> str:
    value = event.get(name, "")
    return str(value[0] if isinstance(value, list) else value)


def _created(event: Any) -> datetime | None:
    with suppress(*MALFORMED):
        return _moment(event["CREATED"].dt, UTC)
    return None


def _categories(event: Any) -> Iterator[str]:
    with suppress(*MALFORMED):
        yield from map(str, event.categories)


def _position(event: Any) -> tuple[Location, ...]:
    with suppress(*MALFORMED):
        return shapes.located(shapes.point_in(event["GEO"].to_ical()))
    with suppress(*MALFORMED):
        return shapes.located(shapes.point_in(_field(event, "X-APPLE-STRUCTURED-LOCATION").removeprefix("geo:")))
    return ()


def _moment(value: date, zone: tzinfo | None) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.combine(value, datetime.min.time())
    zone = moment.tzinfo or zone
    return moment.replace(tzinfo=zone).astimezone(UTC) if zone else moment


def _day(value: date) -> date:
    return value.date() if isinstance(value, datetime) else value
