"""schema.org's opening hours in OpenStreetMap's syntax."""

import re
from collections.abc import Sequence

from opening_hours import validate

DAYS = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")
_DAY = re.compile(r"\b(Mo|Tu|We|Th|Fr|Sa|Su)[a-z]*")
_TIME = re.compile(r"(\d\d?):(\d\d)")

Period = tuple[Sequence[str], str, str]  # days, opens, closes


def opening_hours(lines: Sequence[str], periods: Sequence[Period]) -> str:
    """Empty unless it can be evaluated. Rules are joined by commas, as a later one adds to a day's hours."""
    rules = [_DAY.sub(r"\1", " ".join(line.split())) for line in lines[:30]]
    for days, opens, closes in () if rules else periods[:30]:
        named = [day for day in DAYS if any(day in _DAY.findall(each) for each in days)]
        times = [f"{found[1]:0>2}:{found[2]}" for each in (opens, closes) if (found := _TIME.match(each))]
        if named and len(times) == 2 and times != ["00:00", "00:00"]:
            rules.append(f"{','.join(named)} {'-'.join(times)}")
    text = ", ".join(rules)
    return text if 0 < len(text) <= 500 and validate(text) else ""
