"""Whether a place is open."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from opening_hours import OpeningHours, ParserError, State, UnknownCountryError  # type: ignore[attr-defined]

from server.catalog.records import Record


def is_open(record: Record, at: datetime) -> bool | None:
    """None when the hours are missing, unreadable or hedged, as in "by appointment"."""
    text = record.tags.get("opening_hours")
    if not text or not record.time_zone or not record.locations:
        return None
    # The position decides sunrise and sunset.
    position = (round(record.locations[0].lat, 1), round(record.locations[0].lon, 1))
    hours = _parsed(text, record.time_zone, record.address.country_code, position)
    if hours is None:
        return None
    state, comment = hours.state(at.astimezone(ZoneInfo(record.time_zone)))
    if state == State.CLOSED:
        return False
    return True if state == State.OPEN and not comment else None


@lru_cache(maxsize=4_096)
def _parsed(text: str, time_zone: str, country_code: str, position: tuple[float, float]) -> OpeningHours | None:
    try:
        return OpeningHours(text, ZoneInfo(time_zone), country_code or None, position, auto_country=False)
    except UnknownCountryError:  # one whose holidays the library does not know
        return _parsed(text, time_zone, "", position)
    except ParserError:
        return None
