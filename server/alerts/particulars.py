"""How severe an event is, where and when, in a few words."""

import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tzfpy import get_tz

LONGEST_PLACE = 80
YEAR_GOES_WITHOUT_SAYING = timedelta(days=180)
_NO_NAME = re.compile(r"://|\d\.\d+\D{1,5}\d+\.\d|\d°")  # a link, or coordinates


def where(event: dict[str, Any], otherwise: str) -> str:
    tags = event["tags"]
    name = next((each for each in (tags.get("area"), tags.get("venue")) if each and not _NO_NAME.search(each)), "")
    if len(name) > LONGEST_PLACE:
        name = f"{name[:LONGEST_PLACE].rpartition(' ')[0].rstrip(',;')}…"
    if tags.get("located_by") == "home" and event["official"]:
        return f"For {name or 'an unnamed area'}, which may not be near you"
    if name and ("area" in tags or event["address"].partition(",")[0] in name):
        return name
    return ", ".join(filter(None, (name, event["address"]))) or otherwise


def when(event: dict[str, Any], point: Sequence[float] | None, now: datetime) -> str:
    """By the clocks of the place itself."""
    zone_name = get_tz(*point[:2]) if point else ""
    zone, suffix = ZoneInfo(zone_name or "UTC"), "" if zone_name else " UTC"
    starts, ends = (event[key] and datetime.fromisoformat(event[key]).astimezone(zone) for key in ("starts", "ends"))

    def day(moment: datetime) -> str:
        return f"{moment:%a} {moment.day} {moment:%b}" + f" {moment.year}" * (
            abs(moment - now) > YEAR_GOES_WITHOUT_SAYING
        )

    if starts and ends and starts < ends and starts.time() == ends.time() == time.min:
        return " to ".join(dict.fromkeys((day(starts), day(ends - timedelta(days=1)))))
    if ends and (not starts or starts <= now):
        return f"Until {day(ends)} {ends:%H:%M}{suffix}"
    if not ends:
        return f"{'Since' if starts <= now else 'From'} {day(starts)} {starts:%H:%M}{suffix}" if starts else ""
    if ends.date() == starts.date() and not event["severity"]:  # its end may be a guess
        return f"{day(starts)} {starts:%H:%M}{suffix}"
    last_day = "" if ends.date() == starts.date() else f"{day(ends)} "
    return f"{day(starts)} {starts:%H:%M} to {last_day}{ends:%H:%M}{suffix}"
