"""Feeds, pages and places that users put forward. Nothing in them is official, and the operator has the last word."""

import time
from typing import Literal, NamedTuple
from urllib.parse import urldefrag

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from tzfpy import get_tz

from server.accounts import limits
from server.accounts.tokens import Caller
from server.accounts.viewers import Viewer, Visibility
from server.catalog import reading, writing
from server.catalog.models import Origin, Source, Submission
from server.catalog.records import Record
from server.common import locks
from server.common.errors import Refusal
from server.enrich.categories import kinds_called
from server.enrich.surroundings import guessed_address
from server.geo.box import Point
from server.geo.location import Location
from server.index import indexer
from server.outbound.policy import NotPublic, checked_url, is_listed, leads_to_private_host
from server.sources import schedule
from server.sources.names import SUBMITTED, unused_name

State = Literal["pending", "queued", "listed", "failed", "removed"]

MOST_FOR_ONE_USER = 100
ACCEPTED, REMOVED = "accepted", "removed"


class Place(NamedTuple):
    name: str
    lat: float
    lon: float
    category: str = ""
    text: str = ""
    url: str = ""
    opening_hours: str = ""


def submit_url(user: Caller, url: str) -> tuple[Submission, bool]:
    """Also says whether it is new. Nothing is fetched until the submission is accepted."""
    url = urldefrag(checked_url(url.strip()).geturl()).url
    if not is_listed(checked_url(url)) and leads_to_private_host(url):
        raise Refusal(f"No such site was found on the internet. {NotPublic()}")
    if Submission.objects.filter(url=url, verdict=REMOVED).exists():
        raise Refusal("The operator has removed that address.")
    return _submit(user, url=url)


def submit_place(user: Caller, place: Place) -> tuple[Submission, bool]:
    if place.category and not kinds_called(place.category):
        raise Refusal(f'No kind of place is called "{place.category}".')
    return _submit(user, place=place._asdict())


def accept(submission: Submission) -> None:
    """A place is searchable at once. An address is left to the processes that refresh sources."""
    is_inside = bool(submission.url) and leads_to_private_host(submission.url)
    record = _record(submission.pk, Place(**submission.place)) if submission.place else None
    with locks.writing():
        if record:
            submission.source = _source_of_places()
            writing.put(submission.source, [writing.Encoded.of(record)])
        else:
            twins = Source.objects.filter(address=submission.url).exclude(request=schedule.Request.REMOVE)
            known = (
                twins.filter(origin=Origin.SUBMISSION).first()
                or twins.filter(visibility__in=Viewer.MEMBER.value).first()
            )
            submission.source = known or Source.objects.create(
                name=unused_name(submission.url),
                type="feed",
                address=submission.url,
                visibility=Visibility.PRIVATE if is_inside else Visibility.PUBLIC,
                origin=Origin.SUBMISSION,
                due=time.time(),
            )
        submission.verdict = ACCEPTED
        submission.save()
    if record and (entry := reading.entry_by_own_id(submission.source.pk, record.source_id)):
        indexer.index_now([entry.id])


def remove(submission: Submission) -> None:
    """The operator's word, which also stops the address from being submitted again."""
    same = (
        Submission.objects.filter(url=submission.url) if submission.url else Submission.objects.filter(pk=submission.pk)
    )
    with locks.writing():
        same.update(verdict=REMOVED, source=None)
    remove_orphans()


def withdraw(submission: Submission) -> None:
    if submission.verdict == REMOVED:
        raise Refusal("The operator has removed it already.")
    with locks.writing():
        submission.delete()
    remove_orphans()


def remove_orphans() -> None:
    """Whatever no submission stands for any more, as after an account is deleted. It is hidden at once."""
    with locks.writing():
        orphans = Source.objects.filter(origin=Origin.SUBMISSION, submission=None).exclude(name=SUBMITTED)
        schedule.ask(Source.objects.filter(pk__in=list(orphans.values_list("pk", flat=True))), schedule.Request.REMOVE)
        removed = []
        for places in Source.objects.filter(name=SUBMITTED):
            standing = set(map(str, Submission.objects.filter(source=places).values_list("pk", flat=True)))
            removed = writing.remove(places, sorted(set(places.resources.values_list("own_id", flat=True)) - standing))
    indexer.index_now(removed)


def everybodys() -> QuerySet[Submission]:
    return Submission.objects.select_related("source", "user").order_by("pk")


def state_of(submission: Submission) -> State:
    source = submission.source
    if not submission.verdict:
        return "pending"
    if source is None or source.request == schedule.Request.REMOVE:
        return "removed"
    return "listed" if source.loaded_at else "failed" if source.error else "queued"


def problem_of(submission: Submission) -> str:
    return submission.source.error if submission.source and state_of(submission) == "failed" else ""


def in_words(submission: Submission) -> str:
    """All that a reviewer needs to see."""
    return (
        " | ".join(str(value) for value in submission.place.values() if value != "")
        if submission.place
        else submission.url
    )


def _submit(user: Caller, **what: object) -> tuple[Submission, bool]:
    with locks.writing():
        own = Submission.objects.filter(user=user.user)
        if earlier := own.filter(**what).first():
            return earlier, False
        if not user.admin:
            if own.count() >= MOST_FOR_ONE_USER:
                raise Refusal(f"You have made the limit of {MOST_FOR_ONE_USER} submissions. Withdraw one first.")
            limits.SUBMISSIONS.spend(user.user)
        submission = Submission.objects.create(user_id=user.user, **what)
    if user.admin or not settings.REVIEW_SUBMISSIONS:
        accept(submission)
    return submission, True


def _record(id: int, place: Place) -> Record:
    address = guessed_address(Point(place.lon, place.lat))
    return Record(
        source_id=str(id),
        kind="place",
        name=place.name,
        text=place.text,
        categories=tuple(kinds_called(place.category)) if place.category else (),
        tags={"opening_hours": place.opening_hours} if place.opening_hours else {},
        address=address,
        url=place.url,
        locations=(Location(place.lon, place.lat),),
        time_zone=get_tz(place.lon, place.lat),
    )


def _source_of_places() -> Source:
    defaults = {
        "type": "file",
        "visibility": Visibility.PUBLIC,
        "origin": Origin.SUBMISSION,
        "credit": "Submitted by a user",
        "loaded_at": timezone.now(),
    }
    return Source.objects.get_or_create(name=SUBMITTED, defaults=defaults)[0]
