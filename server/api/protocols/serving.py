"""What the protocols' views share: who may call, how often, from which sites, and how a failure is told."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import msgspec
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException

from server.accounts.viewers import Viewer
from server.api import clients
from server.api.access import as_viewer, identify
from server.api.protocols.parameters import Parameters
from server.catalog.reading import Sources, sources_for
from server.common.errors import Refusal, TooOften
from server.common.outages import Outage

JSON = "application/json; charset=utf-8"
KEY_PARAMETERS = ("key", "api_key")

View = Callable[..., HttpResponse]
Complaint = Callable[[int, str, Parameters], HttpResponse]

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD",
    "Access-Control-Allow-Headers": "Authorization, *",
    "Access-Control-Max-Age": "86400",
    "Allow": "GET, HEAD, OPTIONS",
}


class NotFound(Refusal):
    pass


def public_read(complain: Complaint) -> Callable[[View], View]:
    """The view takes the request's parameters and the caller's sources. Any site may read it, so no cookie counts."""

    def decorate(view: View) -> View:
        @csrf_exempt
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
    if viewer is Viewer.ANONYMOUS:
        clients.count_without_token(given.request)
    return sources_for(viewer)


def _told(error: Refusal | APIException, complain: Complaint, given: Parameters) -> HttpResponse:
    statuses = {TooOften: 429, Outage: 503, NotFound: 404}
    stated = next((status for kind, status in statuses.items() if isinstance(error, kind)), 400)
    status = error.status_code if isinstance(error, APIException) else stated
    response = complain(status, str(error), given)
    if isinstance(error, TooOften):
        response["Retry-After"] = str(error.seconds)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response
