"""When each source runs next. A run holds an expiring lease, and its outcome is recorded afterwards."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any

from django.db import OperationalError, connection
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Coalesce, Least

from server.accounts.viewers import Visibility
from server.catalog.models import Origin, Source
from server.common.locks import writing
from server.common.progress import Progress

LEASE_SECONDS = 30
HEARTBEAT_SECONDS = 3
FIRST_RETRY_SECONDS = 60
LONGEST_RETRY_SECONDS = 6 * 3_600
LONGEST_URGENT_RETRY_SECONDS = 300
LONGEST_RETRY_AFTER = 86_400


class Request(StrEnum):
    """What an operator has asked of the next run."""

    DUE = "due"  # only what is due, of a source that keeps a schedule for its parts
    RUN = "run"
    FORCE = "force"
    REMOVE = "remove"


def ask(sources: QuerySet[Source], request: Request) -> int:
    """Returns how many were asked. One that is to be removed is hidden at once, and takes no further request."""
    with writing():
        sources = sources.exclude(request=Request.REMOVE)
        if request is Request.REMOVE:
            Source.objects.filter(found_by__in=sources).update(visibility=Visibility.PRIVATE)
            return sources.update(request=request, due=time.time(), visibility=Visibility.PRIVATE)
        if request is Request.DUE:
            sources = sources.filter(request="")
        return sources.exclude(address="").update(request=request, due=time.time())


def waiting(since: float, *, urgent_only: bool = False) -> QuerySet[Source]:
    """Warnings go first, and last what the operator did not choose. A failing feed of warnings loses its urgency."""
    is_urgent = Q(urgent=True, failures=0)
    due = Source.objects.filter(is_urgent if urgent_only else Q(), due__lte=since, leased_until__lte=time.time())
    return due.order_by(Case(When(is_urgent, then=0), When(origin=Origin.OPERATOR, then=1), default=2), "due")


def claim(*, urgent_only: bool = False) -> Source | None:
    if not waiting(time.time(), urgent_only=urgent_only).exists():
        return None
    with writing():
        if source := waiting(time.time(), urgent_only=urgent_only).first():
            _update(source, leased_until=time.time() + LEASE_SECONDS, request=source.request or Request.DUE)
    return source


def is_routine(source: Source) -> bool:
    """Whether the run that has begun is the schedule's own, and not one that the operator asked for."""
    return source.request == Request.DUE


def is_running(source: Source) -> bool:
    return source.leased_until > time.time()


def next_due(source: Source) -> float | None:
    if source.failures or not source.succeeded_at:
        return source.due if source.interval == 0 and not source.loaded_at else _after(time.time(), source.interval, 0)
    return _after(source.succeeded_at, source.interval, source.interval or 0)


def adapt(source: Source, interval: int, *, urgent: bool) -> None:
    """An interval that the operator chose stays."""
    with writing():
        Source.objects.filter(pk=source.pk, interval_is_fixed=False).exclude(interval=0).update(interval=interval)
        _update(source, urgent=urgent)


def begin(source: Source) -> None:
    """Counts the run as failed until it has succeeded, so that one that kills its process backs off too."""
    now = time.time()
    with writing():
        source.refresh_from_db(fields=["request", "failures"])
        if source.request != Request.REMOVE:
            wait = _back_off(source.failures, source)
            due = now + wait if source.interval != 0 or not source.failures else None
            since = Coalesce("failing_since", now)
            _update(source, request="", ran_at=now, failures=F("failures") + 1, failing_since=since, due=due)


def put_back(source: Source) -> None:
    """Undoes `begin` for a run that was told to stop, which is no fault of the source. `source` is as it was before."""
    with writing():
        stored = Source.objects.filter(pk=source.pk, request="")
        _update(source, failures=source.failures, failing_since=source.failing_since)
        stored.update(due=source.due, request=source.request)


def rewind(now: float) -> None:
    """After the clock was set back. What ran by the old time runs again, as it may have dropped what seemed over."""
    Source.objects.update(leased_until=Least("leased_until", now + LEASE_SECONDS))
    Source.objects.filter(Q(ran_at=None) | ~Q(request="") | Q(ran_at__gt=now), due__gt=now).update(due=now)
    Source.objects.filter(ran_at__gt=now).update(memory={})
    for field in ("ran_at", "succeeded_at", "failing_since"):
        Source.objects.filter(**{f"{field}__gt": now}).update(**{field: now})


def succeed(source: Source, memory: dict[str, Any], summary: str | None) -> None:
    now = time.time()
    with writing():
        stored = Source.objects.get(pk=source.pk)
        is_as_read = (stored.address, stored.options, stored.live) == (source.address, source.options, source.live)
        stored.due = now if stored.request or not is_as_read else _after(now, stored.interval, stored.interval or 0)
        stored.memory, stored.summary = memory if is_as_read else {}, summary or stored.summary
        stored.ran_at = stored.succeeded_at = now
        stored.failures, stored.failing_since, stored.error = 0, None, ""
        stored.held = stored.reported_stale = False
        stored.save()
    source.refresh_from_db()


def fail(source: Source, error: str, *, held: bool = False, retry_after: float = 0) -> None:
    now = time.time()
    with writing():
        stored = Source.objects.get(pk=source.pk)
        # A file that was fetched and held back will be no different in a minute.
        wait = (stored.interval or 0) if held else _back_off(stored.failures - 1, stored)
        due = _after(now, stored.interval, max(wait, min(retry_after, LONGEST_RETRY_AFTER)))
        _update(source, error=error, held=held or stored.held, due=now if stored.request else due)


@contextmanager
def leased(source: Source, progress: Progress) -> Iterator[Progress]:
    """Renews the lease for as long as the block lasts, and notes with it how far the work has come."""
    activity, ended = _Activity(progress), threading.Event()

    def keep_renewing() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(OperationalError):  # the run meets that too, and says so
                _update(source, leased_until=time.time() + LEASE_SECONDS, activity=str(activity))
        connection.close()

    _update(source, leased_until=time.time() + LEASE_SECONDS)
    heartbeat = threading.Thread(target=keep_renewing, daemon=True)
    heartbeat.start()
    try:
        yield activity
    finally:
        ended.set()
        heartbeat.join()
        _update(source, leased_until=0, activity="")


class _Activity(Progress):
    def __init__(self, shown: Progress) -> None:
        self._shown, self._step, self._done = shown, "Starting", 0
        self._total: int | None = None

    def start(self, step: str, total: int | None = None) -> None:
        self._step, self._total, self._done = step, total, 0
        self._shown.start(step, total)

    def advance(self, count: int = 1) -> None:
        self._done += count
        self._shown.advance(count)

    def __str__(self) -> str:
        return f"{self._step}: {self._done:,}" + (f" of {self._total:,}" if self._total else "")


def _after(moment: float, interval: int | None, wait: float) -> float | None:
    return None if interval == 0 else moment + wait


def _back_off(earlier_failures: int, source: Source) -> float:
    first = min(source.interval or FIRST_RETRY_SECONDS, FIRST_RETRY_SECONDS)
    longest = LONGEST_URGENT_RETRY_SECONDS if source.urgent else LONGEST_RETRY_SECONDS
    return float(min(first * 2 ** min(max(earlier_failures, 0), 20), longest))


def _update(source: Source, **fields: Any) -> None:
    with writing():
        Source.objects.filter(pk=source.pk).update(**fields)
