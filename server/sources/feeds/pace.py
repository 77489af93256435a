"""How often a feed is asked for news."""

from collections.abc import Sequence
from datetime import datetime

from server.common.times import HOUR, MINUTE

FOR_WARNINGS = (MINUTE, 2 * MINUTE)  # a feed that has been quiet for a year may speak at any moment
FOR_OTHERS = (5 * MINUTE, 12 * HOUR)
FIRST_AT_MOST = 2 * HOUR
LONGEST_REST = HOUR  # that a feed's `ttl` is granted
QUICKER, SLOWER = 0.5, 1.25
ITEMS_JUDGED = 10


def first_interval(published: Sequence[datetime], now: datetime) -> float:
    """Half the recent time between items."""
    recent = sorted(published)[-ITEMS_JUDGED:]
    return min((now - recent[0]).total_seconds() / len(recent) / 2, FIRST_AT_MOST) if recent else HOUR


def next_interval(interval: float, *, has_news: bool) -> float:
    return interval * (QUICKER if has_news else SLOWER)


def bounded(interval: float, *, is_urgent: bool, rest_seconds: int) -> int:
    least, most = FOR_WARNINGS if is_urgent else FOR_OTHERS
    return MINUTE * round(min(max(interval, least, min(rest_seconds, LONGEST_REST)), most) / MINUTE + 0.25)
