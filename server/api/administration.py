"""What administrators do to other accounts. None of it shows them anybody's positions."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts import users
from server.accounts.models import Purpose, User
from server.alerts.guests import with_accounts
from server.api.access import AdminView
from server.api.accounts import delete_account, describe_user
from server.api.inputs import Body, PageParameters, absolute, checked, page_of
from server.api.schemas import OBJECT


class Roles(Body):
    admin = serializers.BooleanField(required=False)
    official = serializers.BooleanField(required=False, help_text="Whether their events are official.")


def _user(name: str) -> User:
    return get_object_or_404(with_accounts(), name=users.normal_name(name))


class Users(AdminView):
    @extend_schema(parameters=[PageParameters], responses=OBJECT, operation_id="users_list")
    def get(self, request: Request) -> Response:
        return page_of(request, with_accounts(), describe_user)


class OneUser(AdminView):
    @extend_schema(request=Roles, responses=OBJECT)
    def patch(self, request: Request, name: str) -> Response:
        return Response(describe_user(users.set_roles(_user(name), **checked(Roles, request.data))))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        delete_account(_user(name))
        return Response(status=204)


class Invitations(AdminView):
    @extend_schema(request=None, responses={201: OBJECT})
    def post(self, request: Request) -> Response:
        """A `url` with which one person can join, for seven days."""
        return Response({"url": absolute(request, users.new_link(Purpose.JOIN))}, 201)


class ResetLink(AdminView):
    @extend_schema(request=None, responses={201: OBJECT})
    def post(self, request: Request, name: str) -> Response:
        """A `url` with which this user can set a new password, once, for a day."""
        return Response({"url": absolute(request, users.new_link(Purpose.RESET, _user(name)))}, 201)
