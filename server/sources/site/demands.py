"""A member's thin results start a focused crawl of the sites that the operator has opened for that."""

import math
import time
from collections.abc import Collection, Iterable

import msgspec
from django.db.models import QuerySet

from server.accounts.limits import Limit
from server.accounts.tokens import Caller
from server.accounts.viewers import Viewer
from server.catalog.models import Demand, Source
from server.common.locks import writing
from server.common.wakeups import wake
from server.enrich.surroundings import guessed_address
from server.geo.box import Point
from server.search.engine import Page
from server.search.understanding import NOTES, Understanding
from server.sources import schedule
from server.sources.feeds.choices import home_of
from server.sources.options import Options

LASTS_SECONDS = 300
MOST_SITES = 3
FARTHEST_METRES = 100_000
ENOUGH_RESULTS, NEAR_METRES = 3, 25_000
CRAWLS = Limit("crawls", 20, 3_600)


def open_sites(viewer: Viewer) -> QuerySet[Source]:
    sites = Source.objects.filter(type="site", options__on_demand="on", visibility__in=viewer.value)
    return sites.exclude(request=schedule.Request.REMOVE)


def is_thin(page: Page) -> bool:
    """What is far away, or was only guessed at, is no answer. The one thing of that name is."""
    near = [each for each in page.results if not NEAR_METRES < each.match.distance < math.inf]
    is_a_guess = page.understanding is not None and not set(NOTES.values()).isdisjoint(page.understanding.notes)
    is_named = bool(near and near[0].score and near[0].score.manner == "name")
    return is_a_guess or (len(near) < ENOUGH_RESULTS and not is_named)


def start(user: Caller, search: Understanding) -> Demand | None:
    """None if no site is open for it. The same again, while it goes on, is the same demand."""
    topic = " ".join(word for subject in search.reading.subjects for word in subject)
    town = search.reference.name if search.reference else guessed_address(search.origin).town
    by_distance = sorted((_metres_to(site, search.origin), site.pk) for site in open_sites(user.viewer))
    sites = [site for metres, site in by_distance if metres <= FARTHEST_METRES][:MOST_SITES]
    if not (sites and topic):
        return None
    with writing():
        forget_old_ones()
        if same := Demand.objects.filter(user=user.user, topic=topic, town=town).first():
            return same
        CRAWLS.spend(user.user)
        demand = Demand.objects.create(user_id=user.user, created=time.time(), topic=topic, town=town)
        demand.waiting_for.set(sites)
        schedule.ask(Source.objects.filter(pk__in=sites), schedule.Request.DUE)
    return demand


def is_going_on(demand: int) -> bool:
    return _current().filter(pk=demand, waiting_for__isnull=False).exists()


def waiting_for(source: Source) -> list[Demand]:
    return list(_current().filter(waiting_for=source))


def topic_of(demand: int) -> str:
    """For wake-ups."""
    return f"demand-{demand}"


def announce(demands: Iterable[int]) -> None:
    wake("sockets", map(topic_of, demands))


def finish(source: Source, demands: Collection[int]) -> None:
    """What somebody searched for is kept no longer than it is needed."""
    with writing():
        Demand.waiting_for.through.objects.filter(source=source, demand__in=demands).delete()
        Demand.objects.filter(waiting_for=None).update(topic="", town="")
        forget_old_ones()
        announce(demands)


def forget_old_ones() -> None:
    with writing():
        Demand.objects.exclude(pk__in=_current()).delete()


def _current() -> QuerySet[Demand]:
    return Demand.objects.filter(created__gt=time.time() - LASTS_SECONDS)


def _metres_to(site: Source, near: Point) -> float:
    """A site without a home may be about anywhere, and comes after those that are near."""
    area = home_of(msgspec.convert(site.options, Options)).area
    return min((each.distance_from(near) for each in area), default=FARTHEST_METRES)
