"""Dates, however they are written."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

EARLIEST_YEAR, LATEST_YEAR = 1800, 2200
LONGEST_DATE = 80
_HOURS_AHEAD = {
    "UT": 0,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "HST": -10,
    "AKST": -9,
    "AKDT": -8,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "IST": 5.5,
    "JST": 9,
    "KST": 9,
    "AWST": 8,
    "ACST": 9.5,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}
_ZONES = {name: int(hours * 3_600) for name, hours in _HOURS_AHEAD.items()}
_BEFORE_AN_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)")  # which dateutil would read with the opposite sign
_EPOCH_SECONDS_END = 1e11  # a larger number counts milliseconds


def written_date(value: object, *, day_first: bool = False) -> datetime | None:
    """It has no zone if none is written."""
    text, found = str(value or "").strip(), None
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
            found = datetime.fromtimestamp(float(text) / (1 if float(text) < _EPOCH_SECONDS_END else 1_000), UTC)
        elif 0 < len(text) <= LONGEST_DATE:
            found = _parsed(text, day_first)
        if found and EARLIEST_YEAR < found.year < LATEST_YEAR:
            found.utcoffset()  # raises for an impossible one
            return found.replace(microsecond=0)
    return None


def instant(value: object, *, day_first: bool = False) -> datetime | None:
    """In UTC, which is also what a time without a zone is taken to be."""
    found = written_date(value, day_first=day_first)
    return found and found.replace(tzinfo=found.tzinfo or UTC).astimezone(UTC)


def _parsed(text: str, day_first: bool) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    day_first = (day_first or bool(re.match(r"\d\d?\.\d\d?\.", text))) and not re.match(r"\d{4}", text)
    with warnings.catch_warnings(action="ignore"):
        # Without a year it falls outside the years allowed, rather than in the current one.
        no_year = datetime(EARLIEST_YEAR, 1, 1)  # noqa: DTZ001
        return parser.parse(_BEFORE_AN_OFFSET.sub("", text), default=no_year, dayfirst=day_first, tzinfos=_ZONES)
