"""Downloads a page for another node's crawl. It takes that node's word for nothing."""

import re
import threading
import time
from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet, Sum

from server.common.errors import Refusal
from server.common.locks import delete_any, writing
from server.common.times import DAY
from server.community.crawling import errands
from server.community.crawling.errands import DOWNLOAD_SECONDS, PAGE_BYTES, Errand, Fetched
from server.community.directory import publishing
from server.community.models import Errands, Peer
from server.community.models.peers import Rule
from server.outbound.download import REDIRECTS, Version, seconds_to_wait
from server.outbound.glance import Glance, glance
from server.outbound.policy import checked_url, is_listed
from server.sources import robots

SITES_PER_NODE = 20  # in a day
LEAST_REST_SECONDS = 600  # after a site has asked for one
_hands = threading.BoundedSemaphore(3)  # of a web process's few threads


def announce() -> None:
    """For as long as the day's quota lasts."""
    publishing.publish("crawling", {errands.VOLUNTEERS: True} if _has_quota() else {})
    delete_any(Errands.objects.filter(day__lt=_today() - 1))


def fetch(peer: Peer, errand: Errand) -> Fetched:
    url = checked_url(errand.url)
    # The private hosts that the operator has listed are for this node's own use, and for nodes that are allowed.
    is_open = peer.rule == Rule.ALLOWED if is_listed(url) else url.port is None
    if not (is_open and errands.may_be_handed_out(errand.url) and len(url.netloc) < 280):
        raise Refusal("This node does not fetch such addresses for others.")
    if not _hands.acquire(blocking=False):
        return Fetched()
    try:
        return _Visit(peer, f"{url.scheme}://{url.netloc.lower()}").fetch(errand)
    finally:
        _hands.release()


class _Visit:
    """One request at most, since the node that asks spaces the requests of all its helpers."""

    def __init__(self, peer: Peer, site: str) -> None:
        self._peer, self._site, self._delay = peer, site, settings.CRAWL_DELAY
        self._row = Errands.objects.filter(site=site, day=_today())

    def fetch(self, errand: Errand) -> Fetched:
        text = self._row.values_list("rules", flat=True).first()
        rules = None if text is None else robots.Rules(text)
        if rules and not rules.allow(errand.url):
            raise Refusal("The site's robots.txt does not allow it.")
        self._delay = max(self._delay, rules.delay if rules else 0)
        if not self._takes_turn(alone=rules is None or self._delay > 0):
            return Fetched()
        if rules is None:
            self._read_rules()
            return Fetched()
        reply = self._get(errand.url, Version(errand.etag, errand.modified).conditions, PAGE_BYTES)
        if reply.status != 200:
            return Fetched(reply.status)
        if reply.content_type not in errands.HTML:
            return Fetched(415)
        relayed = (each for each in reply.headers if each[0] in errands.RELAYED_HEADERS)
        return Fetched(200, tuple(each for each in relayed if re.fullmatch("[ -~]{0,500}", each[1]))[:20], reply.body)

    def _takes_turn(self, *, alone: bool) -> bool:
        now = time.time()
        with writing():
            if not _has_quota():
                raise Refusal("This node fetches no more pages for others today.")
            if not self._row.exists():
                if _of_today().filter(first_for=self._peer.pk).count() >= SITES_PER_NODE:
                    raise Refusal(f"This node helps another with {SITES_PER_NODE} sites a day.")
                Errands.objects.create(site=self._site, day=_today(), first_for=self._peer.pk)
            lease = now + DOWNLOAD_SECONDS + self._delay if alone else F("not_before")
            return bool(self._row.filter(not_before__lte=now).update(requests=F("requests") + 1, not_before=lease))

    def _read_rules(self) -> None:
        reply = self._get(self._site + robots.PATH, {}, robots.MOST_BYTES)
        if reply.status in REDIRECTS or robots.rules_in(reply.status) is None:
            self._note(not_before=time.time() + LEAST_REST_SECONDS)
            raise Refusal("The site's robots.txt could not be read.")
        text = robots.text_of(reply.status, reply.body).replace("\0", "")
        self._note(rules=text, not_before=time.time() + max(self._delay, robots.Rules(text).delay))

    def _get(self, url: str, headers: dict[str, str], most_bytes: int) -> Glance:
        pause = self._delay
        try:
            reply = glance(url, headers, most_bytes, DOWNLOAD_SECONDS)
            if reply.status in robots.ASKS_FOR_PEACE:
                asked = dict(reply.headers).get("retry-after", "")
                pause = max(min(seconds_to_wait(asked), DAY), LEAST_REST_SECONDS)
            return reply
        finally:
            if pause:
                self._note(not_before=time.time() + pause)

    def _note(self, **fields: Any) -> None:
        with writing():
            self._row.update(**fields)


def _has_quota() -> bool:
    return bool((_of_today().aggregate(sum=Sum("requests"))["sum"] or 0) < settings.CRAWL_QUOTA)


def _of_today() -> QuerySet[Errands]:
    return Errands.objects.filter(day=_today())


def _today() -> int:
    return int(time.time() // DAY)
