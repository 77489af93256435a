"""Tracking apps, unchanged. Whatever a known device sends is acknowledged, or it would block the app's queue."""

import base64
from collections.abc import Callable
from functools import wraps

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST

from server.accounts.models import TokenKind
from server.accounts.tokens import Caller, caller_with
from server.api.problems import problem
from server.common.batches import batches
from server.common.errors import Refusal
from server.tracking import devices, recording
from server.tracking.protocols import osmand, overland, owntracks, traccar
from server.tracking.protocols.messages import json_object, unless_null_island
from server.tracking.sharing import shared_with

View = Callable[[HttpRequest], HttpResponse]


class UnknownToken(Refusal):
    pass


def _answering_refusals(view: View) -> View:
    @csrf_exempt  # a device's token counts, and no cookie
    @wraps(view)
    def wrapped(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except UnknownToken as refusal:
            return problem(401, str(refusal), {"WWW-Authenticate": 'Basic realm="Hereabouts"'})
        except Refusal as refusal:
            return problem(400, str(refusal))
        except RequestDataTooBig:
            return problem(413, "The message is too large.")

    return wrapped


@require_POST
@_answering_refusals
def owntracks_app(request: HttpRequest) -> HttpResponse:
    """The reply shows the devices that are shared with this one's owner as friends."""
    caller = _report(_header_secret(request), owntracks.drafts(request.body))
    friends = [
        message
        for sight in shared_with(caller.user)
        if (fix := sight.latest)
        for message in owntracks.friend(sight.device.pk, sight.device.owner.name, sight.device.name, fix)
    ]
    return JsonResponse(friends, safe=False)


@require_http_methods(["GET", "POST"])
@_answering_refusals
def osmand_app(request: HttpRequest) -> HttpResponse:
    message = json_object(request.body)
    parameters = {**request.GET.dict(), **({} if message else request.POST.dict())}
    secret = osmand.credential(parameters) or osmand.credential(message or {}) or _header_secret(request)
    _report(secret, [osmand.from_json(message) if message else osmand.from_parameters(parameters)])
    return HttpResponse()


@require_POST
@_answering_refusals
def overland_app(request: HttpRequest) -> HttpResponse:
    _report(_header_secret(request), overland.drafts(request.body))
    return JsonResponse({"result": "ok"})


@require_POST
@_answering_refusals
def traccar_server(request: HttpRequest) -> HttpResponse:
    caller = _caller(_header_secret(request), TokenKind.FORWARDER)
    message = json_object(request.body) or {}
    unique_id, name = traccar.device_of(message)
    if not unique_id:
        raise Refusal("This names no device. Set Traccar's forward.type to json.")
    recording.record(
        devices.forwarded(caller.user, unique_id, name), list(map(unless_null_island, traccar.drafts(message)))
    )
    return HttpResponse()


def _report(secret: str, drafts: list[object]) -> Caller:
    caller = _caller(secret, TokenKind.DEVICE)
    for batch in list(batches(map(unless_null_island, drafts), recording.MAX_BATCH)) or [[]]:
        recording.record(caller.device or 0, batch)
    return caller


def _caller(secret: str, kind: TokenKind) -> Caller:
    caller = caller_with(secret.strip())
    if caller is None or caller.kind != kind:
        raise UnknownToken(f"This needs a {kind} token.")
    return caller


def _header_secret(request: HttpRequest) -> str:
    """A bearer token, or a Basic password. The user name is the app's own affair."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value
    try:
        return base64.b64decode(value).decode(errors="replace").rpartition(":")[2]
    except ValueError:
        return ""
