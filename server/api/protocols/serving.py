"""What the protocols' views share: who may call, how often, from which sites, and how a failure is told."""

import ipaddress
import math
import time
from collections import Counter
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

import msgspec
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from rest_framework.exceptions import APIException

from server.accounts.limits import Limit
from server.accounts.viewers import Viewer
from server.api.access import as_viewer, identify
from server.api.protocols.parameters import Parameters
from server.catalog.reading import Sources, sources_for
from server.common.errors import Refusal, TooOften
from server.index.current import IndexUnavailable

JSON = "application/json; charset=utf-8"
KEY_PARAMETERS = ("key", "api_key")
# The shared count is a write to disk, so each process spends it a block of requests at a time.
BLOCK = 100
BLOCKS_FROM_A_STRANGER = Limit("requests from here without a token", 30, 60)
MOST_STRANGERS = 10_000

Json = dict[str, Any]
View = Callable[..., HttpResponse]
Complaint = Callable[[int, str, Parameters], HttpResponse]

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD",
    "Access-Control-Allow-Headers": "Authorization, *",
    "Access-Control-Max-Age": "86400",
    "Allow": "GET, HEAD, OPTIONS",
}
_requests_from: Counter[str] = Counter()
_refused_until: dict[str, float] = {}


class NotFound(Refusal):
    pass


def public_read(complain: Complaint) -> Callable[[View], View]:
    """The view takes the request's parameters and the caller's sources. Any site may read it, so no cookie counts."""

    def decorate(view: View) -> View:
        @wraps(view)
        def serve(request: HttpRequest, **in_path: str) -> HttpResponse:
            given = Parameters(request)
            if request.method == "OPTIONS":
                response = HttpResponse(status=204, headers=_PREFLIGHT)
            elif request.method not in ("GET", "HEAD"):
                response = complain(405, "Only GET is answered here.", given)
                response["Allow"] = _PREFLIGHT["Allow"]
            else:
                try:
                    response = view(given, _sources_of_caller(given), **in_path)
                except (Refusal, APIException) as error:
                    response = _told(error, complain, given)
            response["Access-Control-Allow-Origin"] = "*"
            return response

        return serve

    return decorate


def as_json(body: Any, content_type: str = JSON, status: int = 200) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(body), content_type=content_type, status=status)


def _sources_of_caller(given: Parameters) -> Sources:
    headers = given.request.META
    stated = headers.get("HTTP_AUTHORIZATION", "")
    if key := headers.get("HTTP_X_API_KEY") or given.text("key") or given.text("api_key"):
        stated = f"Bearer {key}"
    viewer = as_viewer(identify({"authorization": stated}, {}, acts=False) if stated else None)
    if viewer is Viewer.ANONYMOUS and settings.RATE_LIMITS and _is_a_stranger(address := headers["REMOTE_ADDR"]):
        _count(address)
    return sources_for(viewer)


@lru_cache(maxsize=1_024)
def _is_a_stranger(address: str) -> bool:
    """The operator's own machines are not."""
    try:
        return ipaddress.ip_address(address).is_global
    except ValueError:
        return False


def _count(address: str) -> None:
    if len(_requests_from) > MOST_STRANGERS:
        _requests_from.clear()
        _refused_until.clear()
    if _requests_from[address] >= BLOCK:
        # Asking again would take the write lock, for every request of a flood.
        if (seconds := _refused_until.get(address, 0) - time.time()) > 0:
            raise TooOften(BLOCKS_FROM_A_STRANGER.what, math.ceil(seconds))
        try:
            BLOCKS_FROM_A_STRANGER.spend(address)
        except TooOften as error:
            _refused_until[address] = time.time() + error.seconds
            raise
        _requests_from[address] = 0
    _requests_from[address] += 1


def _told(error: Refusal | APIException, complain: Complaint, given: Parameters) -> HttpResponse:
    statuses = {TooOften: 429, IndexUnavailable: 503, NotFound: 404}
    status = error.status_code if isinstance(error, APIException) else statuses.get(type(error), 400)
    response = complain(status, str(error), given)
    if isinstance(error, TooOften):
        response["Retry-After"] = str(error.seconds)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response
