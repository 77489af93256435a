import time
from collections import Counter

import pytest

from server.alerts import outbox
from server.alerts.outbox import Outcome
from server.api import metrics
from server.catalog.models import Origin, Source
from server.index import indexer
from server.monitoring import probes
from tests.support.people import Caller, circle, decider, fix
from tests.support.scrapes import Scrape
from tests.support.worlds import place, store


@pytest.fixture
def scrape(person, monkeypatch):
    monkeypatch.setattr(probes, "PATIENCE_SECONDS", 60)
    admin = person("admin", admin=True)
    return lambda: Scrape(admin.request("GET", "/metrics").content.decode())


def test_the_scrapers_token_opens_the_metrics_and_nothing_else(monkeypatch):
    def status(token, path="/metrics"):
        return Caller(token).request("GET", path).status_code

    assert [status(token) for token in (None, " ", "scraper")] == [401, 401, 401]
    monkeypatch.setattr(metrics.settings, "METRICS_TOKEN", "scraper")
    assert [status(token) for token in (None, " ", "scrape", "scräper", "scraper")] == [401, 401, 401, 401, 200]
    assert status("scraper", "users") == 401


def test_queues_show_their_depth_and_their_oldest_row(scrape, owner, van, clock, monkeypatch):
    def waiting(queue):
        now = scrape()
        return now("queue_depth", queue=queue), now("queue_lag_seconds", queue=queue) // 1_000

    owner.post("channels", type="webhook", url="https://hooks.example/in")
    owner.subscribe("match", **circle())
    store([place("First")])
    decider.catch_up()
    van.report(fix(0))
    store([place("Second"), place("Third", 5_000)], index=False)
    clock(1_000)
    van.report(fix(10))
    assert [waiting(queue) for queue in ("reports", "index", "alerts")] == [(2, 1), (3, 1), (2, 1)]
    with monkeypatch.context() as patched:
        patched.setattr(metrics, "DEEPEST", 2)
        assert waiting("index") == (2, 1)

    indexer.catch_up()
    decider.catch_up()
    clock(2_000)
    assert [waiting(queue) for queue in ("reports", "index", "alerts")] == [(0, 0)] * 3
    assert waiting("deliveries")[0] == 1
    assert waiting("deliveries")[1] >= 1
    (message,) = outbox.claim(time.time(), 10, Counter(), 10)
    outbox.settle([(message, Outcome("It answered 503.", retry=True, retry_after=600))], time.time())
    assert waiting("deliveries") == (1, 0)


def test_attempts_are_counted_by_outcome(scrape, owner, clock):
    channel = owner.post("channels", type="webhook", url="https://hooks.example/in")["id"]
    before = scrape()
    for outcome in (Outcome(), Outcome(), Outcome("No."), Outcome("Later.", retry=True), Outcome("Gone.", gone=True)):
        outbox.post_test(channel, time.time())
        (message,) = outbox.claim(time.time(), 10, Counter(), 10)
        outbox.settle([(message, outcome)], time.time())
        clock(60)
    after = scrape()
    for outcome, more in {"delivered": 2, "refused": 1, "failed": 1, "gone": 1}.items():
        labels = {"type": "webhook", "outcome": outcome}
        assert after("deliveries_total", **labels) - before("deliveries_total", **labels) == more


def test_only_the_operators_sources_are_named(scrape):
    failing = {"type": "feed", "failures": 3, "failing_since": 1, "error": "It answered 500.", "succeeded_at": 1_000}
    Source.objects.create(name='town "hall"', **failing)
    Source.objects.create(name="my-secret-blog", origin=Origin.SUBMISSION, **failing)
    Source.objects.create(name="fine", type="feed")
    now = scrape()
    assert [now("sources", type="feed", state=state) for state in ("ok", "failing", "held")] == [1, 2, 0]
    assert [now("source_stale", source=name) for name in ('town "hall"', "fine")] == [1, 0]
    assert now("source_failures", source='town "hall"') == 3
    assert now("source_last_success_timestamp_seconds", source='town "hall"') == 1_000
    assert "secret" not in now.text
