"""Opens the data folder in HEREABOUTS_DATA, asks what a release's record asks, and prints the answers as JSON.

    python -m tests.releases.visit RECORD [BACKUP]

It is a process of its own, as a process has one data folder. Its clock stands at the moment when the folder was
written, so nothing ever expires. It sends nothing: the ports in the folder are long since somebody else's.
"""

import json
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path

import django
import mapbox_vector_tile
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone

# Worked out anew at each request, and free to improve.
DERIVED = {"label", "snippet", "understood", "related", "similar", "command"}
LONGEST_RETRY_SECONDS = 1_800


def visit(record, backup=None):
    time.time = lambda: record["moment"]
    timezone.now = lambda: datetime.fromtimestamp(record["moment"], UTC)
    django.setup()
    from server.community import identity

    with redirect_stdout(StringIO()):
        call_command(*["restore", backup] if backup else ["source", "list"])
    return {
        "rows": rows(),
        "node": identity.own().id,
        "replies": {question: reply_to(question, record) for question in record["questions"]},
        "names on the map": names_on_the_map(record),
        "deliveries": deliveries(),
        "crossings": crossings(record),
    }


def rows():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return {table: cursor.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables}


def send(question, record):
    """A question is "WHO METHOD PATH", and then any body."""
    who, method, path, *body = question.split(" ", 3)
    headers = {"host": "localhost", **record["credentials"][who]}
    response = Client().generic(method, path, "".join(body), "application/json", headers=headers)
    assert response.status_code < 300, (question, response.content)
    return response


def reply_to(question, record):
    response = send(question, record)
    return json.loads(response.content, object_hook=lasting) if response.content else None


def lasting(fields):
    if "features" in fields:  # and ranking may improve too
        fields["features"].sort(key=lambda feature: feature["properties"]["id"])
    if "bbox" in fields:
        fields["tiles"] = bool(fields.get("tiles"))  # their address changes when they are drawn again
    return {name: value for name, value in fields.items() if name not in DERIVED}


def names_on_the_map(record):
    regions = send("nobody GET /api/v1/map", record).json()["regions"]
    (address,) = (region["tiles"] for region in regions if region["tiles"])
    layers = mapbox_vector_tile.decode(send(f"nobody GET {address.format(**record['tile'])}", record).content)
    return sorted({each["properties"].get("name") for layer in layers.values() for each in layer["features"]} - {None})


def deliveries():
    from server.alerts import outbox
    from server.alerts.deliverer import REQUEST_FOR

    return {
        message.type: {
            "key": message.key,
            "alerts": [alert["id"] for alert in message.alerts],
            "secrets": message.options,
            "url": REQUEST_FOR[message.type](message).url,  # which takes its keys to make
        }
        for message in outbox.claim(time.time() + LONGEST_RETRY_SECONDS, 100, Counter(), 100)
    }


def crossings(record):
    """The new alerts of fences: from what was left in the queue, and then after each step of the drive."""
    from server.alerts.decider import Decider

    decider, found = Decider(), []
    for step in [None, *record["drive"]]:
        last = send("owner GET /api/v1/alerts", record).json()["last"]
        if step:
            send(step, record)
        decider.catch_up()
        alerts = send(f"owner GET /api/v1/alerts?after={last}", record).json()["results"]
        found.append([alert["title"] for alert in alerts if alert["on"] in ("enter", "leave")])
    return found


if __name__ == "__main__":
    print(json.dumps(visit(json.loads(Path(sys.argv[1]).read_text()), *sys.argv[2:])))
