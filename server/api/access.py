"""Who is calling, and the four kinds of view: open, for users, for administrators and for devices."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

from django.conf import settings
from django.http import HttpRequest
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.views import APIView

from server.accounts.models import TokenKind
from server.accounts.profiles import BLANK, Profile, profile_of
from server.accounts.tokens import Caller, caller_with
from server.accounts.viewers import Viewer
from server.api import clients
from server.catalog.sensors import sensor_with

# A browser keeps one cookie of a name for all ports of a host, so nodes on one host would sign each other's users out.
_NODE = urlsplit(settings.PUBLIC_URL).port if settings.PUBLIC_URL else crc32(bytes(settings.DATA_FOLDER))
COOKIE = f"hereabouts_session_{_NODE}" if settings.COMMUNITY and _NODE else "hereabouts_session"


def identify(headers: Mapping[str, str], cookies: Mapping[str, str], *, acts: bool) -> Caller | None:
    """A browser adds its cookie to requests that other sites make too, so whatever `acts` must come from this one."""
    if (secret := bearer_of(headers)) is not None:
        caller = caller_with(secret)
        if caller is None and sensor_with(secret):
            raise PermissionDenied("This token can only report the status of its source's places.")
        if caller is None:
            raise AuthenticationFailed("This token is unknown or has been revoked.")
        return caller
    origin = headers.get("origin")
    if (
        acts
        and origin is not None
        and origin.partition("://")[2] not in (headers.get("host"), settings.PUBLIC_NETLOC or "?")
    ):
        raise PermissionDenied("Other sites can call this only with a token.")
    caller = caller_with(cookies[COOKIE]) if COOKIE in cookies else None
    return caller if caller and caller.kind == TokenKind.SESSION else None


def bearer_of(headers: Mapping[str, str]) -> str | None:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def caller_of(request: HttpRequest) -> Caller | None:
    return identify(request.headers, request.COOKIES, acts=request.method not in SAFE_METHODS)


def as_viewer(caller: Caller | None) -> Viewer:
    return as_user(caller).viewer if caller or settings.REQUIRE_SIGN_IN else Viewer.ANONYMOUS


def as_user(caller: Caller | None) -> Caller:
    if caller is None:
        raise NotAuthenticated("Sign in, or send a token as `Authorization: Bearer TOKEN`.")
    if caller.only_reports:
        raise PermissionDenied("This token can only report positions.")
    return caller


class CallerView(APIView):
    """Decides for itself what each caller may do."""

    maybe_caller: Caller | None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.maybe_caller = self.identify(request)
        self.admit()

    def identify(self, request: Request) -> Caller | None:
        return caller_of(request)

    def admit(self) -> None:
        pass

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"  # without one, DRF turns every 401 into a 403


class OpenView(CallerView):
    cost = 1  # in requests, of the allowance of those without a token

    def admit(self) -> None:
        self.viewer = as_viewer(self.maybe_caller)
        self.spend(self.cost)

    def spend(self, requests: int) -> None:
        if requests and self.maybe_caller is None:
            clients.count_without_token(self.request, requests)

    @property
    def profile(self) -> Profile:
        return profile_of(self.maybe_caller.user) if self.maybe_caller else BLANK


class UserView(CallerView):
    def admit(self) -> None:
        self.caller = as_user(self.maybe_caller)


class AdminView(UserView):
    def admit(self) -> None:
        super().admit()
        if not self.caller.admin:
            raise PermissionDenied("Only an administrator can do this.")
