"""Events that people and sensors publish. They are resources of one source, each under its author's own key."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

import shapely
from django.utils import timezone
from tzfpy import get_tz

from server.accounts import limits
from server.accounts.tokens import Caller
from server.accounts.viewers import Visibility
from server.alerts import inbox
from server.catalog import reading, writing
from server.catalog.models import Change, Consumer, Resource, Source
from server.catalog.records import Entry, Record, Severity, decode
from server.common import locks
from server.common.errors import Refusal
from server.common.times import moment
from server.enrich.surroundings import guessed_address
from server.geo.box import Box
from server.geo.location import Location
from server.index import indexer
from server.language.categoriser import categorise
from server.language.topics import TOPIC
from server.monitoring import clock
from server.sources.names import EVENTS

USUAL_LENGTH = timedelta(days=1)
KEPT_AFTER_ENDING = timedelta(days=30)
UNOFFICIAL_REACH_METRES = 10_000


class Announcement(NamedTuple):
    name: str
    geometry: shapely.Geometry
    text: str = ""
    key: str = ""
    starts: datetime | None = None
    ends: datetime | None = None
    severity: Severity = ""


def publish(author: Caller, event: Announcement) -> tuple[Entry, bool]:
    """Returns the event, which is searchable, and whether it is new. One with the same key is replaced."""
    locations = Location.of(event.geometry)
    if not author.official and Box.enclosing(each.box for each in locations).radius > UNOFFICIAL_REACH_METRES:
        raise Refusal(f"Only official publishers' events can reach more than {UNOFFICIAL_REACH_METRES // 1000} km.")
    own_id, now = _own_id(author.user, event.key or secrets.token_hex(8)), timezone.now().replace(microsecond=0)
    address, time_zone = guessed_address(locations[0].point), get_tz(*locations[0].point)
    categories = tuple(TOPIC + topic for topic in categorise(event.name, event.text))
    with locks.writing():
        source = built_in_source()
        earlier = reading.entry_by_own_id(source.pk, own_id)
        still_on = earlier.record if earlier and earlier.record.ends and earlier.record.ends > now else None
        starts = event.starts or min((still_on and still_on.starts) or now, event.ends or now)
        record = Record(
            source_id=own_id,
            kind="event",
            name=event.name,
            text=event.text,
            categories=categories,
            address=address,
            locations=locations,
            starts=starts,
            ends=event.ends or max(starts, now) + USUAL_LENGTH,
            time_zone=time_zone,
            author=author.name,
            official=bool(author.official),
            severity=event.severity,
        )
        if not author.official and (earlier is None or earlier.record != record):
            limits.UNOFFICIAL_EVENTS.spend(author.user)
        writing.put(source, [writing.Encoded.of(record)])
        entry = reading.entry_by_own_id(source.pk, own_id)
    assert entry
    indexer.index_now([entry.id])
    return entry, earlier is None


def withdraw(author: int, key: str) -> bool:
    return bool(remove([_own_id(author, key)]))


def may_remove(caller: Caller, entry: Entry, source_name: str) -> bool:
    return source_name == EVENTS and (caller.admin or entry.record.source_id.startswith(_own_id(caller.user, "")))


def remove(own_ids: list[str]) -> list[int]:
    source = Source.objects.filter(name=EVENTS).first()
    removed = writing.remove(source, own_ids) if source else []
    indexer.index_now(removed)
    return removed


def published_by(author: int) -> list[Entry]:
    own = Resource.objects.filter(source__name=EVENTS, own_id__startswith=_own_id(author, ""))
    return reading.entries(list(own.values_list("id", flat=True)))


def remove_all_by(author: int) -> None:
    """With other people's alerts about them, which name the author and outlive the events."""
    remove([entry.record.source_id for entry in published_by(author)])
    with locks.writing():
        undecided = Change.objects.filter(consumer=Consumer.EVENT_ALERTS, source__in=Source.objects.filter(name=EVENTS))
        undecided.filter(after__contains=f'"source_id":"{_own_id(author, "")}').delete()
    inbox.forget_those_about(EVENTS, _own_id(author, ""))


def forget_long_ended() -> None:
    cutoff = moment(clock.surely_past()) - KEPT_AFTER_ENDING
    for source in Source.objects.filter(name=EVENTS):
        records = map(decode, source.resources.values_list("record", flat=True).iterator())
        remove([record.source_id for record in records if record.ends and record.ends < cutoff])


def _own_id(author: int, key: str) -> str:
    return f"{author}/{key}"


def built_in_source() -> Source:
    defaults = {"type": EVENTS, "visibility": Visibility.PUBLIC, "loaded_at": timezone.now()}
    return Source.objects.get_or_create(name=EVENTS, defaults=defaults)[0]
