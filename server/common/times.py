"""Time is kept in seconds, and a moment as seconds since 1970."""

from datetime import UTC, datetime

MINUTE, HOUR, DAY = 60, 3_600, 86_400


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def iso(seconds: float) -> str:
    return moment(seconds).isoformat(timespec="milliseconds").removesuffix("+00:00").removesuffix(".000") + "Z"


def minute(seconds: float | None) -> str:
    """For people. Empty for no time at all."""
    return f"{moment(seconds):%Y-%m-%d %H:%M} UTC" if seconds else ""


def duration(seconds: float) -> str:
    """For people."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds >= 10 * 86_400:
        return f"{seconds / 86_400:,.0f} days"
    return f"{seconds / 60:.0f} min" if seconds < 7_200 else f"{seconds / 3_600:.0f} h"
