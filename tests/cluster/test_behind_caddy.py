"""The cluster's Caddyfile before two servers, whose Redis and database fail."""

import signal
import ssl
from contextlib import ExitStack

import httpx
import psycopg
import pytest

from tests.support.caddy import caddy
from tests.support.installation import free_port, wait_until
from tests.support.redis import running_redis
from tests.support.scrapes import Scrape

pytestmark = pytest.mark.cluster


def test_a_server_stays_in_rotation_until_it_or_the_database_is_gone(installation, tmp_path):
    with ExitStack() as stack:
        redis, port = stack.enter_context(running_redis()), free_port()
        settings = {"REDIS_URL": redis.url, "METRICS_TOKEN": "scraper", "WORKERS": "1"}
        installation.environment |= {f"HEREABOUTS_{name}": value for name, value in settings.items()}
        first, second = (
            stack.enter_context(installation.on_another_machine(tmp_path / name).serve("--no-demo"))
            for name in ("first", "second")
        )
        upstreams = " ".join(server.url.removeprefix("http://") for server in (first, second))
        root, log = stack.enter_context(caddy("cluster/Caddyfile", tmp_path, port, UPSTREAMS=upstreams))
        trusting = ssl.create_default_context(cafile=root)
        proxy = httpx.Client(base_url=f"https://localhost:{port}", verify=trusting, trust_env=False, timeout=30)
        scraper = {"authorization": "Bearer scraper"}

        def finds():
            return proxy.get("/api/v1/search?q=Lisbon").raise_for_status().json()["features"]

        wait_until(lambda: finds() and all("/api/v1/search" in server.log.read_text() for server in (first, second)))
        assert proxy.get("/metrics", headers=scraper).status_code == 404
        wait_until(lambda: Scrape(first.http.get("/metrics", headers=scraper).text)("workers") == 2)
        first.installation.run("health", "--worker")

        redis.process.send_signal(signal.SIGSTOP)
        parts = {"database": "up", "index": "up", "redis": "down", "workers": "up"}
        wait_until(lambda: proxy.get("/readyz").raise_for_status().json() == {"status": "degraded", "parts": parts})
        redis.process.send_signal(signal.SIGCONT)

        first.process.kill()
        first.process.wait()
        assert all(finds() for _ in range(10))

        server, _, name = installation.environment["HEREABOUTS_DATABASE_URL"].rpartition("/")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as postgres:
            postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            postgres.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
            wait_until(lambda: second.http.get("/readyz").status_code == 503)
            assert Scrape(second.http.get("/metrics", headers=scraper).text)("part_up", part="database") == 0
            postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        wait_until(lambda: proxy.get("/readyz").status_code == 200)
    assert "Lisbon" not in log.read_text()
