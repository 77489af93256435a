"""Joining, signing in, one's own account and its tokens."""

import time

from django.conf import settings
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts import tokens, users
from server.accounts.models import Token, TokenKind, User
from server.alerts import guests, lifecycle
from server.api.access import COOKIE, CallerView, UserView, as_user
from server.api.addresses import address_for_others
from server.api.clients import address_of
from server.api.inputs import Body, Json, PageParameters, checked, page_of
from server.api.schemas import OBJECT
from server.common.erasing import overwrite_deleted
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.times import iso
from server.sources import events, submissions
from server.sources.site import demands

MAX_PASSWORD = 1_000


def password(**options: bool) -> serializers.CharField:
    return serializers.CharField(max_length=MAX_PASSWORD, trim_whitespace=False, **options)  # type: ignore[arg-type]


class Credentials(Body):
    name = serializers.CharField(max_length=100)
    password = password()


class Joining(Credentials):
    link = serializers.CharField(default="", allow_blank=True, max_length=100, help_text="The link's secret.")


class Resetting(Body):
    link = serializers.CharField(max_length=100, help_text="The link's secret.")
    password = password()


class AccountChange(Body):
    keep_days = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=36_500, help_text="Null keeps positions until deleted."
    )
    new_password = password(required=False)
    password = password(required=False)


class NewToken(Body):
    name = serializers.CharField(max_length=100)
    kind = serializers.ChoiceField(["api", "forwarder"], default="api", help_text="A forwarder can only report.")


def describe_user(user: User) -> Json:
    return {"name": user.name, "admin": user.admin, "official": user.official, "keep_days": user.keep_days}


def delete_account(user: User) -> None:
    if user.admin and User.objects.filter(admin=True).count() == 1 < guests.with_accounts().count():
        raise Refusal("This is the only administrator. Make someone else one first.")
    events.remove_all_by(user.pk)
    lifecycle.delete_user(user)
    submissions.remove_orphans()
    overwrite_deleted()


def signed_out() -> Response:
    response = Response(status=204, headers={"Clear-Site-Data": '"cache"'})  # cached map tiles tell where they looked
    response.delete_cookie(COOKIE)
    return response


class _WayIn(CallerView):
    def admit(self) -> None:
        if self.maybe_caller:
            as_user(self.maybe_caller)

    def signed_in(self, user: User, status: int = 200) -> Response:
        _, secret = tokens.issue(user.pk, TokenKind.SESSION, "A browser")
        response = Response(describe_user(user), status)
        secure = self.request.is_secure() or self.request.headers.get("origin", "").startswith("https:")
        response.set_cookie(COOKIE, secret, tokens.SESSION_SECONDS, secure=secure, httponly=True, samesite="Lax")
        return response


class Session(_WayIn):
    @extend_schema(responses=OBJECT)
    def get(self, request: Request) -> Response:
        """Who is signed in, whether they can start `crawls`, what is asked of others, and the server's `address`."""
        caller = self.maybe_caller
        user = caller and describe_user(User.objects.get(pk=caller.user))
        asks = {"open_sign_up": settings.OPEN_SIGN_UP, "required": settings.REQUIRE_SIGN_IN}
        asks["crawls"] = bool(caller and demands.open_sites(caller.viewer).exists())
        return Response({"user": user, **asks, "address": address_for_others()})

    @extend_schema(request=Credentials, responses=OBJECT)
    def post(self, request: Request) -> Response:
        """Signs a browser in."""
        given = checked(Credentials, request.data)
        return self.signed_in(users.verified(given["name"], given["password"], address_of(request)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Signs out."""
        if self.maybe_caller:
            tokens.revoke(Token.objects.filter(pk=self.maybe_caller.token, kind=TokenKind.SESSION))
        return signed_out()


class Accounts(_WayIn):
    @extend_schema(request=Joining, responses={201: OBJECT})
    def post(self, request: Request) -> Response:
        """Makes an account, by a link or by open sign-up, and signs it in."""
        given = checked(Joining, request.data)
        return self.signed_in(users.join(given["name"], given["password"], given["link"], address_of(request)), 201)


class PasswordReset(_WayIn):
    @extend_schema(request=Resetting, responses=OBJECT)
    def post(self, request: Request) -> Response:
        """Sets a password by a reset link, and signs in."""
        given = checked(Resetting, request.data)
        return self.signed_in(users.reset_password(given["link"], given["password"]))


class Account(UserView):
    @extend_schema(responses=OBJECT)
    def get(self, request: Request) -> Response:
        return Response(describe_user(User.objects.get(pk=self.caller.user)))

    @extend_schema(request=AccountChange, responses=OBJECT)
    def patch(self, request: Request) -> Response:
        """`new_password` needs the current `password`. `keep_days` deletes older positions at once."""
        given = checked(AccountChange, request.data)
        if "new_password" in given:
            try:
                user = users.verified(self.caller.name, given.get("password", ""), address_of(request))
            except users.WrongPassword:
                raise PermissionDenied("The current password is wrong.") from None
            users.set_password(user, users.hashed(given["new_password"]), keep_token=self.caller.token)
        if "keep_days" in given:
            with writing():
                User.objects.filter(pk=self.caller.user).update(keep_days=given["keep_days"])
            lifecycle.forget_what_is_too_old(self.caller.user)
        return self.get(request)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Deletes the account with its devices, positions, subscriptions, alerts and events."""
        delete_account(User.objects.get(pk=self.caller.user))
        return signed_out()


class Tokens(UserView):
    @extend_schema(parameters=[PageParameters], responses=OBJECT)
    def get(self, request: Request) -> Response:
        """Signed-in browsers and devices' tokens too."""
        return page_of(
            request, Token.objects.filter(user=self.caller.user).exclude(expires__lt=time.time()), describe_token
        )

    @extend_schema(request=NewToken, responses={201: OBJECT})
    def post(self, request: Request) -> Response:
        """The `token` is shown only now."""
        given = checked(NewToken, request.data)
        token, secret = tokens.issue(self.caller.user, TokenKind(given["kind"]), given["name"])
        return Response({**describe_token(token), "token": secret}, 201)


class OneToken(UserView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        if not tokens.revoke(Token.objects.filter(pk=id, user=self.caller.user)):
            raise Http404
        return Response(status=204)


def describe_token(token: Token) -> Json:
    return {
        "id": token.pk,
        "kind": token.kind,
        "name": token.name,
        "device": token.device,
        "created": iso(token.created),
    }
