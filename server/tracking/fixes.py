"""A fix, and the checks that any message must pass to become one."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from server.common.times import iso
from server.geo.box import Point

# A draft has `lat` and `lon`, and may have `time`, `accuracy` and any other field, each as the device wrote it.
# Those with a meaning here: speed (m/s), altitude (m), course (degrees) and battery (percent).
Draft = Mapping[str, Any]

EARLIEST = datetime(1980, 1, 6, tzinfo=UTC).timestamp()  # where GPS time begins
CLOCK_TOLERANCE_SECONDS = 3_600
IN_THE_FUTURE = "dated in the future"
MILLISECONDS_FROM = 2**31
MAX_DETAILS_BYTES = 4_096
MAX_DETAILS_DEPTH = 32  # what could only just be read here could not be read back from deeper in the stack
_OWN_FIELDS = frozenset({"lat", "lon", "time", "accuracy"})
_NEVER_NEGATIVE = ("speed", "course", "battery")  # devices send -1 for "unknown"


class Fix(NamedTuple):
    time: float
    lon: float
    lat: float
    accuracy: float | None = None
    report: int = 0
    details: str = ""  # JSON

    @property
    def point(self) -> Point:
        return Point(self.lon, self.lat)

    def as_json(self) -> dict[str, Any]:
        details = msgspec.json.decode(self.details) if self.details else {}
        return {"lat": self.lat, "lon": self.lon, "time": iso(self.time), "accuracy": self.accuracy, **details}

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def decode(text: str) -> "Fix | None":
        return Fix(*msgspec.json.decode(text)) if text else None


class Unusable(Exception):
    """The message is a reason, which the device's owner sees. It never quotes the input."""


def checked(
    drafts: Iterable[Any], now: float, *, untimed_is_now: bool = True, possibly_now: float = 0
) -> tuple[list[Fix], Counter[str]]:
    """The usable fixes, and how many were refused for each reason. A draft may be a refusal already."""
    fixes, refused = [], Counter[str]()
    for draft in drafts:
        try:
            fixes.append(_fix(draft, now, untimed_is_now, possibly_now or now))
        except Unusable as reason:
            refused[str(reason)] += 1
    return fixes, refused


def number(value: Any) -> float | None:
    """None for anything that is not a finite number."""
    try:
        converted = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return converted if math.isfinite(converted) and not isinstance(value, bool) else None


def scaled(value: Any, factor: float) -> float | None:
    converted = number(value)
    return None if converted is None else round(converted * factor, 3)


def _fix(draft: Any, now: float, untimed_is_now: bool, possibly_now: float) -> Fix:
    if not isinstance(draft, dict):
        raise draft if isinstance(draft, Unusable) else Unusable("not a position")
    lat, lon = number(draft.get("lat")), number(draft.get("lon"))
    if lat is None or lon is None:
        raise Unusable("no usable coordinates")
    if abs(lat) > 90 or abs(lon) > 180:
        raise Unusable("coordinates out of range")
    stated = draft.get("time")
    if stated in (None, "") and not untimed_is_now:
        raise Unusable("no time")
    time = round(now if stated in (None, "") else _seconds(stated), 3)
    if time > possibly_now + CLOCK_TOLERANCE_SECONDS:
        raise Unusable(IN_THE_FUTURE)
    if time < EARLIEST:
        raise Unusable("dated before 1980")
    accuracy = number(draft.get("accuracy"))
    details = "" if draft.keys() <= _OWN_FIELDS else _details(draft)
    return Fix(time, lon, lat, accuracy if accuracy is None or accuracy >= 0 else None, 0, details)


def _seconds(value: Any) -> float:
    """Seconds or milliseconds since 1970, or ISO 8601. A time without an offset is UTC, wherever the server is."""
    if (seconds := number(value)) is not None:
        return seconds / 1000 if seconds >= MILLISECONDS_FROM else seconds
    try:
        text = value.strip()
        moment = datetime.fromisoformat(text.replace(" ", "+") if "T" in text else text)  # "+" arrives as a space
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (AttributeError, ValueError, OverflowError):
        raise Unusable("unreadable time") from None


def _details(draft: Draft) -> str:
    details = {key: value for key, value in draft.items() if key not in _OWN_FIELDS and value not in (None, "")}
    for key in (*_NEVER_NEGATIVE, "altitude"):
        if key in details:
            details[key] = value = number(details[key])
            if value is None or (value < 0 and key in _NEVER_NEGATIVE):
                del details[key]
    if _is_nested_deeper(details, MAX_DETAILS_DEPTH):
        raise Unusable("other fields nested too deeply")
    encoded = msgspec.json.encode(details)
    if len(encoded) > MAX_DETAILS_BYTES:
        raise Unusable(f"more than {MAX_DETAILS_BYTES:,} bytes of other fields")
    return encoded.decode() if details else ""


def _is_nested_deeper(value: Any, depth: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(depth == 0 or _is_nested_deeper(each, depth - 1) for each in inner)
