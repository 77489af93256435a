"""Trying the addresses that peers give, and checking that peers are still there."""

import asyncio
import time
from contextlib import suppress

from server.common.locks import writing
from server.community import calling, peers, running
from server.community.messages import HELLO, Nothing
from server.community.models import Peer

HELLO_SECONDS = 5
CHECKS_AT_ONCE = 50
TRIES_OF_A_CLAIM = 10


def check_due_peers() -> None:
    """Does not wait for the answers, so that a peer that stalls delays no other."""
    now = time.time()
    hopeless = Peer.objects.filter(address="", failures__gte=TRIES_OF_A_CLAIM, called_at__lt=now - peers.CHECK_SECONDS)
    waiting = peers.welcome().filter(due__lte=now).exclude(address="", claimed="").exclude(pk__in=hopeless)
    if due := list(waiting.order_by("-rule", "due")[:CHECKS_AT_ONCE]):
        with writing():
            Peer.objects.filter(pk__in=[peer.id for peer in due]).update(due=now + peers.CHECK_SECONDS)
        for peer in due:
            running.start(check(peer))


async def check(peer: Peer) -> None:
    await asyncio.gather(_try_claim(peer), _greet(peer))


async def _try_claim(peer: Peer) -> None:
    if peer.claimed and peer.claimed != peer.address:
        try:
            await calling.meet(peer.id, peer.claimed, peer.claimed_from, HELLO_SECONDS)
        except calling.Failed as failure:
            if not peer.address:
                await running.write(peers.note_failure, peer, str(failure))


async def _greet(peer: Peer) -> None:
    if peer.address:
        with suppress(calling.Failed):
            await calling.call(peer, HELLO, Nothing(), HELLO_SECONDS)
