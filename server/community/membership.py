"""Taking part: this node's own address, and joining through another."""

import logging
import re
import time
from urllib.parse import urlsplit

from django.conf import settings

from server.common.errors import Refusal
from server.community import calling, identity, peers, running
from server.community.messages import ORIGIN
from server.community.models.peers import CHOSEN, Peer, Rule
from server.outbound import zones

JOIN_SECONDS = 10
LONGEST_PAUSE_SECONDS = 300

logger = logging.getLogger(__name__)


def open_at(url: str) -> None:
    """Before the server starts to listen there."""
    address = origin(url)
    zone = zones.zone_of(running.start(zones.ip_of(address)).result())
    joined = Peer.objects.filter(rule__in=CHOSEN).values_list("zone", flat=True)
    # A name that does not resolve here may still be public.
    is_public = zone in (zones.PUBLIC, zones.NOWHERE)
    identity.change(address=address, is_public=is_public, zones=_private([zone, *joined]))


def join(url: str) -> Peer:
    """The operator chose that node, so others in the private network that it may be in can be reached too."""
    address = origin(url)
    try:
        peer = running.start(calling.meet("", address, None, JOIN_SECONDS)).result()
    except calling.Failed as failure:
        raise Refusal(f"Could not join through {address}. {failure}") from None
    if peer.rule == Rule.BLOCKED:
        raise Refusal(f"Could not join through {address}. The operator has blocked it.")
    peers.set_rule(peer, Rule(peer.rule) or Rule.JOINED)
    peer = peers.note_meeting(peer)  # it now has a row even if there was no room
    identity.change(zones=_private([peer.zone, *identity.own().zones]))
    return peer


def origin(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        address = f"{parts.scheme}://{parts.netloc.encode('idna').decode()}".lower()
        if re.fullmatch(ORIGIN, address) and parts.port != 0:
            return address
    except ValueError:
        pass
    raise Refusal("Give a node's web address, which starts with https:// or http://.")


class Joiner:
    """Joins through each address of HEREABOUTS_JOIN once after a start, however long that node takes to appear."""

    def __init__(self) -> None:
        self._joined: set[str] = set()
        self._began, self._due = time.monotonic(), 0.0
        self._told: set[str] = set()

    def __call__(self) -> None:
        if time.monotonic() < self._due:
            return
        for url in set(settings.JOIN) - self._joined:
            try:
                logger.info("Joined the community through %s", join(url).address)
                self._joined.add(url)
            except Refusal as refusal:
                if str(refusal) not in self._told:
                    self._told.add(str(refusal))
                    logger.warning("%s It will be tried again.", refusal)
        now = time.monotonic()
        self._due = now + min((now - self._began) / 10, LONGEST_PAUSE_SECONDS)


def _private(found: list[str]) -> list[str]:
    return sorted(set(found) - {zones.PUBLIC, zones.NOWHERE})
