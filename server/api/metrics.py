"""What Prometheus scrapes. No label holds a user, a query or a place."""

import hmac
import time
from collections.abc import Iterator, Mapping
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request

from server.accounts.tokens import digest_of
from server.alerts import outbox
from server.alerts.models import ChannelType, Delivery
from server.api.access import AdminView, bearer_of
from server.api.health import parts_up
from server.catalog.models import Change, Consumer, Origin, Source
from server.common import presence
from server.monitoring import deliveries, latency
from server.monitoring.models import DeliveryCount
from server.sources.staleness import is_stale
from server.tracking.models import Report

DEEPEST = 100_000  # counting further would make a scrape slow just when the server is busiest


class Metrics(AdminView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """The scraper's token needs no database, so it can learn that the database is down."""
        secret = bearer_of(request.headers)
        if not secret:
            raise NotAuthenticated("Send an administrator's token or HEREABOUTS_METRICS_TOKEN as the bearer.")
        if not hmac.compare_digest(digest_of(secret), digest_of(settings.METRICS_TOKEN)):
            super().initial(request, *args, **kwargs)

    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(_Everything()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        up = parts_up()
        yield from latency.collect()
        yield _gauge("part_up", "Whether a part answers.", "part", {name: int(works) for name, works in up.items()})
        if up["database"]:
            yield GaugeMetricFamily("hereabouts_workers", "Workers that are alive.", presence.workers())
            yield from _queues()
            yield _deliveries()
            yield from _sources()


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"hereabouts_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _queues() -> Iterator[Metric]:
    queues: dict[str, tuple[QuerySet[Any], float | None]] = {
        "reports": (Report.objects.all(), _first(Report.objects.order_by("id"), "received")),
        # A message that is held for a digest, or whose receiver is failing, is not late.
        "deliveries": (Delivery.objects.all(), outbox.next_due()),
    }
    for consumer in Consumer.values:
        # As a range, or PostgreSQL may go by id alone, through all that waits for the other consumers.
        changes = Change.objects.filter(consumer__range=(consumer, consumer)).order_by("consumer", "id")
        queues[consumer] = changes, _first(changes, "at")
    now = time.time()
    depths = {name: rows.values("id")[:DEEPEST].count() for name, (rows, _) in queues.items()}
    lags = {name: max(now - (since or now), 0) for name, (_, since) in queues.items()}
    yield _gauge("queue_depth", f"Rows that wait, counted up to {DEEPEST}.", "queue", depths)
    yield _gauge("queue_lag_seconds", "How long the oldest row has been due.", "queue", lags)


def _first(queue: QuerySet[Any], field: str) -> float | None:
    return queue.values_list(field, flat=True).first()


def _deliveries() -> Metric:
    """With zeros, or Prometheus would miss the first failure."""
    counts = {(kind, outcome): 0 for kind in ChannelType.values for outcome in deliveries.OUTCOMES}
    counts |= {(row.channel_type, row.outcome): row.attempts for row in DeliveryCount.objects.all()}
    family = CounterMetricFamily("hereabouts_deliveries", "Attempts to send a message.", labels=["type", "outcome"])
    for labels, attempts in counts.items():
        family.add_metric(labels, attempts)
    return family


def _sources() -> Iterator[Metric]:
    """By name only those that the operator added. The rest can be thousands, and users chose their names."""
    family = GaugeMetricFamily("hereabouts_sources", "Sources, by how their last run went.", labels=["type", "state"])
    for kind, *counts in Source.objects.values_list("type").annotate(
        all_well=Count("id", filter=Q(held=False, failures=0)),
        all_failing=Count("id", filter=Q(held=False, failures__gt=0)),
        all_held=Count("id", filter=Q(held=True)),
    ):
        for state, count in zip(("ok", "failing", "held"), counts, strict=True):
            family.add_metric([kind, state], count)
    yield family
    own = Source.objects.filter(origin=Origin.OPERATOR, found_by=None).defer("memory", "options", "summary", "counts")
    stale = {source.name: int(is_stale(source)) for source in own}
    failures = {source.name: source.failures for source in own}
    successes = {source.name: source.succeeded_at for source in own if source.succeeded_at}
    yield _gauge("source_stale", "Whether a source has been failing for too long.", "source", stale)
    yield _gauge("source_failures", "Runs in a row that failed.", "source", failures)
    yield _gauge("source_last_success_timestamp_seconds", "When it was last up to date.", "source", successes)
