"""A resource's live status as a typed value, and which of two reports counts."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import msgspec

Value = bool | int | float | str
Reporter = Literal["sensor", "person"]

MOST_KEYS = 50  # of one resource
LONGEST_KEY = 64
LONGEST_TEXT = 200
LARGEST_NUMBER = 2**53


class Report(NamedTuple):
    value: Value
    by: Reporter
    time: float
    expires: float

    @property
    def standing(self) -> tuple[bool, float]:
        """The greater counts: a sensor's before a person's, and then the later."""
        return self.by == "sensor", self.time


Status = Mapping[str, Report]

decode_value = msgspec.json.Decoder(Value).decode
decode_status = msgspec.json.Decoder(dict[str, Report]).decode


def current(statuses: Iterable[Status], now: float) -> dict[str, Report]:
    """What several sources say of one place, without what has expired."""
    found: dict[str, Report] = {}
    for status in statuses:
        for key, report in status.items():
            if report.expires > now and (key not in found or report.standing > found[key].standing):
                found[key] = report
    return found


def is_a_key(key: str) -> bool:
    return 0 < len(key) <= LONGEST_KEY and key.isprintable() and any(map(str.isalnum, key))


def is_a_value(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_TEXT
    return isinstance(value, int | float) and abs(value) <= LARGEST_NUMBER
