"""Whom a limit counts by address, and the allowance of those who come without a token."""

import math
import time
from collections import Counter
from functools import lru_cache

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest

from server.accounts.limits import Limit
from server.common.errors import TooOften
from server.outbound.zones import PUBLIC, network_of, zone_of

IPV6_PREFIX = 64  # a phone or a home chooses freely among that many addresses
# The shared count is a write to disk, so each process spends it a block of requests at a time.
BLOCK = 100
BLOCKS_FROM_A_STRANGER = Limit("requests from here without a token", 30, 60)
MOST_STRANGERS = 10_000

_requests_from: Counter[str] = Counter()
_refused_until: dict[str, float] = {}


def address_of(request: HttpRequest) -> str:
    """Uvicorn has taken it from `X-Forwarded-For` if the connection is a trusted proxy's. No other header counts."""
    return network_of(request.META["REMOTE_ADDR"], IPV6_PREFIX)


@lru_cache(maxsize=1_024)
def stranger_at(ip: str) -> str:
    """Empty for the operator's own machines."""
    return network_of(ip, IPV6_PREFIX) if zone_of(ip) == PUBLIC else ""


def count_without_token(request: HttpRequest, requests: int = 1) -> None:
    """A costly one counts as several."""
    if not (settings.RATE_LIMITS and (stranger := stranger_at(request.META["REMOTE_ADDR"]))):
        return
    if len(_requests_from) > MOST_STRANGERS:
        _requests_from.clear()
        _refused_until.clear()
    if _requests_from[stranger] >= BLOCK:
        # Asking again would take the write lock, for every request of a flood.
        if (seconds := _refused_until.get(stranger, 0) - time.monotonic()) > 0:
            raise TooOften(BLOCKS_FROM_A_STRANGER.what, math.ceil(seconds))
        try:
            BLOCKS_FROM_A_STRANGER.spend(stranger)
        except TooOften as error:
            _refused_until[stranger] = time.monotonic() + error.seconds
            raise
        except OperationalError:  # reading goes on when the disk is full
            pass
        _requests_from[stranger] -= BLOCK
    _requests_from[stranger] += requests
