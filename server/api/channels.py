"""Where alerts are sent: Web Push, webhooks and ntfy. Their libraries load only once somebody uses them."""

import time

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts import limits
from server.alerts import outbox
from server.alerts.models import Channel, ChannelType, Delivery
from server.api.access import OpenView, UserView
from server.api.inputs import Body, Json, PageParameters, checked, page_of
from server.api.schemas import OBJECT
from server.common.locks import writing
from server.common.times import iso

OPTIONS_OF = {"push": {"keys"}, "webhook": set(), "ntfy": {"token", "coordinates"}}


class PushKeys(Body):
    p256dh = serializers.CharField(max_length=200)
    auth = serializers.CharField(max_length=200)


class NewChannel(Body):
    type = serializers.ChoiceField(ChannelType.values)
    url = serializers.CharField(max_length=2_000, help_text="The webhook, the ntfy topic or the push endpoint.")
    keys = PushKeys(required=False, help_text="For push: those of the browser's subscription.")
    token = serializers.RegexField(r"^[!-~]*$", required=False, max_length=200, help_text="For a protected ntfy topic.")
    coordinates = serializers.BooleanField(required=False, help_text="For ntfy: link to the resource's position.")


def describe(channel: Channel) -> Json:
    return {
        "id": channel.pk,
        "type": channel.type,
        "url": channel.url,
        "waiting": Delivery.objects.filter(channel=channel).count(),
        "failures": channel.failures,
        "last_error": channel.last_error or None,
        "last_error_at": channel.last_error_at and iso(channel.last_error_at),
        "last_success_at": channel.last_success_at and iso(channel.last_success_at),
    }


class Channels(UserView):
    @extend_schema(parameters=[PageParameters], responses=OBJECT)
    def get(self, request: Request) -> Response:
        """With how their deliveries are going."""
        return page_of(request, Channel.objects.filter(user=self.caller.user), describe)

    @extend_schema(request=NewChannel, responses={201: OBJECT})
    def post(self, request: Request) -> Response:
        """For a webhook, the reply has the `secret` that signs its requests."""
        from server.alerts.channels.registration import register

        options = checked(NewChannel, request.data)
        kind, url = options.pop("type"), options.pop("url")
        if needless := options.keys() - OPTIONS_OF[kind]:
            raise ValidationError({min(needless): f"A {kind} channel does not take this."})
        if kind == ChannelType.PUSH and "keys" not in options:
            raise ValidationError({"keys": "Push needs the subscription's keys."})
        channel = register(self.caller.user, kind, url, options.get("keys", options))
        secret = {"secret": channel.options["secret"]} if kind == ChannelType.WEBHOOK else {}
        return Response(describe(channel) | secret, 201)


class OneChannel(UserView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        with writing():
            get_object_or_404(Channel, pk=id, user=self.caller.user).delete()
        return Response(status=204)


class ChannelTest(UserView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, id: int) -> Response:
        """Sends a test message, and tries at once whatever has been waiting."""
        with writing():
            channel = get_object_or_404(Channel, pk=id, user=self.caller.user)
            limits.TEST_MESSAGES.spend(self.caller.user)
            outbox.post_test(channel.pk, time.time())
        return Response(status=202)


class PushKey(OpenView):
    @extend_schema(responses=OBJECT)
    def get(self, request: Request) -> Response:
        """The `key` that a browser subscribes with, as its `applicationServerKey`."""
        from server.alerts.channels.push import public_key

        return Response({"key": public_key()})
