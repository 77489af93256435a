"""Tells the operators when a source needs them."""

import shlex
import time

from server.alerts.notices import notify_operators
from server.catalog.models import MIRROR, Origin, Source, Wrapper
from server.common.locks import writing
from server.common.times import duration
from server.sources import schedule

# A source is stale once it has been failing for as long as two of its runs take to come round, within these bounds.
MISSED_RUNS = 2
LONGEST_PATIENCE = 86_400
PATIENCE_BEFORE_A_FIRST_LOAD = 3_600


def is_stale(source: Source) -> bool:
    if source.failing_since is None or source.interval == 0 or not (source.error or source.failures > 1):
        return False
    patience = MISSED_RUNS * source.interval if source.interval else PATIENCE_BEFORE_A_FIRST_LOAD
    return time.time() - source.failing_since >= min(patience, LONGEST_PATIENCE)


def report_stale_sources() -> None:
    """Once for each spell. A source that is held has been reported as that."""
    unreported = Source.objects.filter(failures__gt=0, reported_stale=False, held=False, origin=Origin.OPERATOR)
    for source in filter(is_stale, unreported):
        age = f"was last up to date {duration(time.time() - source.succeeded_at)} ago" if source.succeeded_at else ""
        with writing():
            if unreported.filter(pk=source.pk).update(reported_stale=True):
                text = f"It {age or 'has never loaded'}. {source.error or 'Its runs were interrupted.'}"
                notify_operators(f'The source "{source.name}" is stale', text)


def report_held(source: Source, question: str) -> None:
    notify_operators(f'The source "{source.name}" is waiting for you', f"A refresh was stopped. {question}")


def report_unplaced(source: Source, count: int) -> None:
    advice = f"`hereabouts source show {shlex.quote(source.name)}` lists them. Load boundaries for their codes."
    text = f"{count:,} may miss those they are meant for, or reach others. {advice}"
    notify_operators(f'Warnings from "{source.name}" could not be placed', text)


def report_wrapper(source: Source, number: int, problem: str) -> None:
    advice = f"If the site's design has changed, teach it again, and then `hereabouts wrapper remove {number}`."
    notify_operators(f'A wrapper for "{source.name}" has stopped matching', f"{problem} {advice}")


def problem_of(source: Source) -> str:
    if source.error:
        return source.error
    if wrapper := source.type == "site" and Wrapper.objects.filter(source=source).exclude(problem="").first():
        return f"Wrapper {wrapper.pk} has stopped matching. {wrapper.problem}"
    unplaced = source.memory.get("unplaced")
    return f"Warnings that could not be placed: {unplaced:,}." if unplaced else ""


def state_of(source: Source) -> str:
    """In a word or two."""
    if source.request == schedule.Request.REMOVE:
        return "being removed"
    if schedule.is_running(source):
        return f"running ({source.activity})" if source.activity else "running"
    if source.request:
        return "waiting"
    if source.type == MIRROR:
        return "origin away" if source.error else "copied" if source.succeeded_at else "being copied"
    if source.held:
        return "held"
    if source.failures:
        return "stale" if is_stale(source) else "failed" if source.error else "interrupted"
    return "ok" if source.loaded_at else "waiting" if source.due else "not finished"
