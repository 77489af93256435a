"""Errors, as RFC 9457 problem details."""

import logging
import sys
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from django.db import OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from rest_framework import serializers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.settings import api_settings

from server.accounts.users import SignUpClosed, WrongPassword
from server.common.errors import Refusal, TooOften
from server.common.outages import Outage, explained

MEDIA_TYPE = "application/problem+json"
_TRY_AGAIN = {"Retry-After": "5"}

logger = logging.getLogger(__name__)


class Problem(serializers.Serializer[Any]):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    detail = serializers.CharField(help_text="What is wrong, in a sentence.")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JsonResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    headers = headers or ({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    return JsonResponse(body, status=status, content_type=MEDIA_TYPE, headers=dict(headers))


def describe(errors: Any) -> str:
    """A serializer's nested errors in one line."""
    if isinstance(errors, Mapping):
        return " ".join(
            describe(inner) if field == api_settings.NON_FIELD_ERRORS_KEY else f"{field}: {describe(inner)}"
            for field, inner in errors.items()
        )
    return " ".join(filter(None, map(describe, errors))) if isinstance(errors, list) else str(errors)


def handle_exception(error: Exception, context: Mapping[str, Any]) -> JsonResponse | None:
    match error:
        case Outage():
            return problem(503, str(error), _TRY_AGAIN)
        case TooOften():
            return problem(429, str(error), {"Retry-After": str(error.seconds)})
        case WrongPassword():
            return problem(401, str(error))
        case SignUpClosed():
            return problem(403, str(error))
        case Refusal():
            return problem(400, str(error))
        case ValidationError():
            return problem(400, describe(error.detail))
        case APIException():
            return problem(error.status_code, describe(error.detail))
        case Http404():
            return problem(404, "There is no such thing here.")
    return None


def bad_request(request: HttpRequest, exception: Exception) -> JsonResponse:
    return problem(400, "The request is malformed or too large.")


def not_found(request: HttpRequest, exception: Exception) -> JsonResponse:
    return problem(404, "Nothing is at this address. The API is described at /api/v1/docs.")


def server_error(request: HttpRequest) -> JsonResponse:
    logger.exception("A request failed")
    if cause := explained(sys.exception()):
        return problem(503, cause, _TRY_AGAIN)
    if isinstance(sys.exception(), OperationalError):
        return problem(503, "The database cannot be used just now. Try again.", _TRY_AGAIN)
    return problem(500, "The server failed. Its log says where.")
