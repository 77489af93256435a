"""A sensor or a person sets values on one place."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from django.utils import timezone

from server.accounts.limits import Limit
from server.accounts.tokens import Caller
from server.catalog import status_reading, status_writing
from server.catalog.models import Sensor
from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.catalog.status import Status, Value, current
from server.catalog.status_writing import Update
from server.common.errors import Refusal
from server.common.locks import writing
from server.language.status_words import KINDS_OF_TOPIC, key_meaning
from server.search.engine import in_full

USUAL_SECONDS = 900
LONGEST_SECONDS = 30 * 86_400
LONGEST_SECONDS_OF_A_PERSON = 7 * 86_400
PEOPLES_REPORTS = Limit("status reports", 120, 3_600)

Values = Mapping[str, Value | None]


class Outcome(NamedTuple):
    status: Status
    ignored: list[str]


def by_sensor(sensor: Sensor, entry: Entry, values: Values, seconds: float) -> Outcome:
    with writing():
        status_writing.put(entry.source, "sensor", [Update(entry.id, values, seconds)])
        Sensor.objects.filter(pk=sensor.pk).update(last_report=timezone.now())
    return Outcome(current(status_reading.statuses([entry.id]).values(), time.time()), [])


def by_person(person: Caller, entry: Entry, source: SourceInfo, values: Values, seconds: float) -> Outcome:
    if entry.id < 0:
        raise Refusal("Only what has been loaded can have a status, and this is from the built-in gazetteer.")
    if seconds > LONGEST_SECONDS_OF_A_PERSON:
        raise Refusal(f"ttl: What a person reports can hold for at most {LONGEST_SECONDS_OF_A_PERSON:,} seconds.")
    sensed = [key for key, report in in_full(entry, source, person.viewer).status.items() if report.by == "sensor"]
    ignored = [key for key in values if any(_mean_the_same(key, other) for other in sensed)]
    with writing():
        if not (person.official or person.admin):
            PEOPLES_REPORTS.spend(person.user)
        kept = {key: value for key, value in values.items() if key not in ignored}
        status_writing.put(entry.source, "person", [Update(entry.id, kept, seconds)])
    return Outcome(in_full(entry, source, person.viewer).status, ignored)


def _mean_the_same(key: str, other: str) -> bool:
    """As `wait` and `wait_minutes` do."""
    one, another = key_meaning(key), key_meaning(other)
    is_one_topic = one.topic is not None and one.topic == another.topic and not (one.is_loose or another.is_loose)
    is_one_topic |= one.topic in KINDS_OF_TOPIC and another.is_explicit and not another.spellings  # a bare `free`
    return key == other or is_one_topic or not one.spellings.isdisjoint(another.spellings)
