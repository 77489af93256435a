"""Asks for parcels, of the node itself or of its mirrors."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from server.common.batches import batches
from server.common.errors import Refusal
from server.community import calling
from server.community.copies import parcels
from server.community.copies.parcels import ParcelsWanted
from server.community.copies.wants import Want
from server.community.models import Peer
from server.community.signing import id_of

MESSAGE_SECONDS = 20


def bodies(wants: Sequence[Want], suppliers: Sequence[Peer], deadline: float) -> Iterator[tuple[Want, bytes]]:
    """In order, until the deadline has passed or some are to be had from nobody."""
    for rest in batches(wants, parcels.PARCELS_AT_ONCE):
        for peer in suppliers:
            while rest and (arrived := _fetch(peer, rest)):
                yield from arrived
                rest = [want for want in rest if all(want is not each for each, _ in arrived)]
                if time.monotonic() > deadline:
                    return
        if rest:
            return


def _fetch(peer: Peer, wants: list[Want]) -> list[tuple[Want, bytes]]:
    with suppress(Refusal):
        request = ParcelsWanted([want.label.digest for want in wants])
        by_digest = {id_of(body): body for body in calling.ask(peer, parcels.PARCELS, request, MESSAGE_SECONDS).bodies}
        found = ((want, by_digest.get(want.label.digest, b"")) for want in wants)
        return [(want, body) for want, body in found if parcels.is_as_labelled(want.label, body)]
    return []
