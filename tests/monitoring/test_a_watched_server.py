"""Checks, metrics and JSON logs of real processes."""

import json
import logging
import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from server.config.logs import JsonFormatter
from tests.support.installation import Installation, wait_until
from tests.support.scrapes import Scrape

ROOT = Path(__file__).parents[2]
ANEW = {"connection": "close"}  # so that every process gets requests


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("watched") / "data")
    installation.environment |= {"HEREABOUTS_JSON_LOGS": "on", "HEREABOUTS_METRICS_TOKEN": "scraper"}
    installation.environment["HEREABOUTS_WORKERS"] = "2"
    with installation.serve("--no-demo", "--web-only") as server:
        yield server


def scrape(server):
    return Scrape(server.http.get("/metrics", headers={"authorization": "Bearer scraper", **ANEW}).text)


def entries(server):
    return [json.loads(line) for line in server.log.read_text().split("\n")[:-1]]


def test_durations_add_up_over_processes_and_outlast_one(server):
    def askers():
        server.http.get("/photon/status", headers=ANEW)
        return [entry["pid"] for entry in entries(server) if entry.get("route") == "/photon/status"]

    asked = wait_until(lambda: len(set(pids := askers())) == 2 and pids)
    os.kill(asked[0], signal.SIGKILL)

    def counted():
        with suppress(httpx.TransportError):
            return scrape(server)("request_duration_seconds_count", route="/photon/status", method="GET", status="200")

    assert wait_until(counted) == len(asked)


def test_nothing_that_a_caller_sent_is_in_a_label_or_the_log(server):
    for path in (
        "/api/v1/search?q=needle&lat=needle",
        "/needle",
        "/api/v1/resources/needle",
        "/ogc/collections/needle",
    ):
        server.http.get(path, headers={"authorization": "Bearer needle"})
    server.http.request("PROPFIND", "/api/v1/search")
    now = scrape(server)
    assert now("request_duration_seconds_count", route="other", status="404") == 1
    assert now("request_duration_seconds_count", route="/ogc/collections/<name>") == 1
    assert not re.search("needle|PROPFIND|scraper", now.text + server.log.read_text())
    entry = next(entry for entry in entries(server) if entry.get("route") == "/api/v1/resources/<str:id>")
    assert (entry["level"], entry["role"], entry["method"], entry["status"]) == ("info", "web", "GET", 401)
    assert entry["milliseconds"] > 0


def test_a_server_without_workers_stays_in_rotation_and_says_so(server):
    installation = server.installation
    degraded = {"status": "degraded", "parts": {"database": "up", "index": "up", "workers": "down"}}
    wait_until(lambda: server.http.get("/readyz").json() == degraded)
    assert server.http.get("/readyz").status_code == 200
    assert json.loads(installation.run("health", "--worker", succeeds=False).stderr)["level"] == "error"
    with installation.worker():
        wait_until(lambda: server.http.get("/readyz").json()["status"] == "ready")
        assert installation.run("health", "--worker").stdout.split() == ["worker", "up"]
    assert json.loads(installation.data.with_name("worker.log").read_text().splitlines()[0])["role"] == "worker"
    wait_until(lambda: scrape(server)("part_up", part="workers") == 0)


def test_the_rules_and_the_docs_name_the_metrics_that_there_are(server):
    server.http.get("/api/v1/search")
    offered = set(re.findall(r"^# TYPE hereabouts_(\w+)", scrape(server).text, re.MULTILINE))
    in_rules = re.findall(r"hereabouts_(\w+?)(?:_bucket|_count)?\b", (ROOT / "deploy/alerting-rules.yaml").read_text())
    assert set(in_rules) <= offered
    assert offered <= set(re.findall(r"`(\w+)`", (ROOT / "docs/monitoring.md").read_text()))


def test_a_failure_is_one_line_without_the_exceptions_message():
    typed = "need" + "le"
    with pytest.raises(ValueError) as caught:
        float(typed)
    failure = (caught.type, caught.value, caught.tb)
    line = JsonFormatter().format(logging.makeLogRecord({"msg": "Failed", "exc_info": failure}))
    assert typed not in line
    assert "\n" not in line
    assert json.loads(line)["exception"] == "builtins.ValueError"
    assert "float(typed)" in json.loads(line)["stack"]
