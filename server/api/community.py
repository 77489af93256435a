"""Where other nodes' messages arrive."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from server.api.problems import problem
from server.common.errors import Refusal, TooOften


@csrf_exempt  # a node's signature counts, and no cookie
@require_POST
def message(request: HttpRequest, name: str) -> HttpResponse:
    if not settings.COMMUNITY:
        return problem(404, "This server is not part of a community.")
    from server.community import answering, calling, messages, signing

    if not (kind := answering.kind_named(name)):
        return problem(calling.DECLINED, "This node does not know that kind of message.")
    signed = request.read(kind.request_bytes + 1)
    if len(signed) > kind.request_bytes:
        return problem(413, f"This kind of message can be at most {kind.request_bytes:,} bytes.")
    statuses = {messages.Malformed: 400, signing.Forged: 401, answering.Unwelcome: 403, messages.Untimely: 409}
    try:
        reply = answering.answer(kind, signed, request.META.get("REMOTE_ADDR", ""))
    except TooOften as refusal:
        return problem(429, str(refusal), {"Retry-After": str(refusal.seconds)})
    except Refusal as refusal:
        return problem(statuses.get(type(refusal), calling.DECLINED), str(refusal))
    return HttpResponse(reply, content_type="application/octet-stream")
