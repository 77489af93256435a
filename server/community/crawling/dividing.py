"""Divides the downloads of a shared site between this node and the volunteers, by rendezvous hashing."""

import time
from collections import Counter

from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.times import DAY
from server.community import calling, identity, offer
from server.community.crawling import errands
from server.community.crawling.errands import DOWNLOAD_SECONDS, Errand, Fetched
from server.community.directory import reading
from server.community.models import Peer
from server.community.models.peers import Rule
from server.community.signing import id_of
from server.outbound.download import Version
from server.sources import robots
from server.sources.site.messages import Relayed

ERRAND_SECONDS = DOWNLOAD_SECONDS + 5  # by then a volunteer has left the site alone
MISSES_IN_A_ROW = 10
FORGIVEN_FAILURES = 2  # a crawl is long, and a moment's silence before it says little
LOOK_UP_SECONDS = 2


def division_of(source: Source) -> "Division | None":
    if not offer.offered().filter(pk=source.pk).exists():
        return None
    listed = reading.published(errands.VOLUNTEERS, bool, LOOK_UP_SECONDS)
    volunteers = [peer for peer, _ in listed if peer.failures <= FORGIVEN_FAILURES]
    return Division(source, volunteers) if volunteers else None


class Division:
    """For one run. Whatever a volunteer does not bring as a web page, this node fetches itself."""

    def __init__(self, source: Source, volunteers: list[Peer]) -> None:
        self._start, self._own_id = source.address, identity.own().id
        self._volunteers, self._misses = {peer.pk: peer for peer in volunteers}, Counter[str]()
        self._day = int(time.time() // DAY)  # so that no volunteer has the same pages for good

    def __call__(self, url: str, known: Version) -> Relayed | None:
        if url == self._start or not errands.may_be_handed_out(url):
            return None
        volunteers = dict(self._volunteers)
        chosen = max([self._own_id, *volunteers], key=lambda id: id_of(f"{id} {self._day} {url}".encode()))
        if not (peer := volunteers.get(chosen)):
            return None
        try:
            fetched = calling.ask(peer, errands.FETCH, Errand(url, *known), ERRAND_SECONDS)
        except Refusal:
            self._volunteers.pop(chosen, None)
            return Relayed()
        is_a_page = fetched.status == 200 or (fetched.status == 304 and any(known))
        self._misses[chosen] = 0 if is_a_page else self._misses[chosen] + 1
        if fetched.status in robots.ASKS_FOR_PEACE:  # other nodes are no way around that
            self._volunteers = {}
        elif self._misses[chosen] >= MISSES_IN_A_ROW:
            self._volunteers.pop(chosen, None)
        return _believed(fetched, peer) if is_a_page else Relayed()


def _believed(fetched: Fetched, peer: Peer) -> Relayed:
    """A false page with the true one's version would be taken for unchanged for ever."""
    believed = errands.RELAYED_HEADERS if peer.rule == Rule.ALLOWED else ("content-type", "x-robots-tag")
    return Relayed(fetched.status, tuple(each for each in fetched.headers if each[0].lower() in believed), fetched.body)
