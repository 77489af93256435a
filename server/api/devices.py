"""Devices, and sharing them."""

import time

from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts import users
from server.alerts import lifecycle
from server.api.access import UserView
from server.api.inputs import Body, Json, checked, listing
from server.api.parameters import Moment
from server.api.schemas import OBJECT
from server.common.locks import writing
from server.common.times import iso
from server.common.wakeups import wake
from server.tracking import devices, sharing
from server.tracking.models import Device, Share
from server.tracking.sharing import EVERYTHING, Sight


class DeviceFields(Body):
    name = serializers.CharField(max_length=100)
    group = serializers.CharField(required=False, allow_blank=True, max_length=100, help_text="Such as `vans`.")


class NewShare(Body):
    user = serializers.CharField(max_length=100, help_text="Their name.")
    until = Moment(required=False, allow_null=True, help_text="Without it, until revoked.")


class DeviceView(UserView):
    def sight(self, id: int) -> Sight:
        for sight in sharing.sights_of(self.caller.user, [id]):
            return sight
        raise Http404

    def owned(self, id: int) -> Device:
        sight = self.sight(id)
        if not sight.is_owner:
            raise PermissionDenied("Only the device's owner can do this.")
        return sight.device


def describe(sight: Sight) -> Json:
    device, latest = sight.device, sight.latest
    shown = {
        "id": device.pk,
        "name": device.name,
        "owner": device.owner.name,
        "position": latest and sight.window.tell(latest),
    }
    if not sight.is_owner:
        return shown
    last_heard = device.last_heard and iso(device.last_heard)
    return {**shown, "group": device.group, "last_heard": last_heard, "dropped": device.dropped}


class Devices(DeviceView):
    @extend_schema(parameters=[OpenApiParameter("group")], responses=OBJECT, operation_id="devices_list")
    def get(self, request: Request) -> Response:
        """Your devices and those shared with you, each with its latest `position`. `group` selects among yours."""
        group = request.query_params.get("group")
        sights = sharing.sights_of(self.caller.user)
        return listing(describe(each) for each in sights if not group or (each.is_owner and each.device.group == group))

    @extend_schema(request=DeviceFields, responses={201: OBJECT})
    def post(self, request: Request) -> Response:
        """The `token`, which can only report for this device, is shown only now."""
        given = checked(DeviceFields, request.data)
        with writing():
            device = devices.add(self.caller.user, given["name"])
            lifecycle.set_group(device, given.get("group", ""))
            token = devices.new_token(device)
        return Response({**describe(Sight(device, EVERYTHING)), "token": token}, 201)


class OneDevice(DeviceView):
    @extend_schema(responses=OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """`dropped` lists the latest messages that could not be used, and why."""
        return Response(describe(self.sight(id)))

    @extend_schema(request=DeviceFields, responses=OBJECT)
    def patch(self, request: Request, id: int) -> Response:
        before, given = self.owned(id), checked(DeviceFields, request.data, partial=True)
        is_regrouped = given.get("group") not in (None, "", before.group)
        areas = lifecycle.areas_of_group(before.owner_id, given["group"]) if is_regrouped else None
        with writing():
            device = self.owned(id)
            device.name = given.get("name", device.name)
            device.save(update_fields=["name"])
            lifecycle.set_group(device, given.get("group", device.group), areas)
        return self.get(request, id)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """With its positions, its alerts and the subscriptions that watch only it."""
        lifecycle.delete_device(self.owned(id))
        return Response(status=204)


class DeviceToken(DeviceView):
    @extend_schema(request=None, responses={201: OBJECT})
    def post(self, request: Request, id: int) -> Response:
        """A new `token`. The old one stops working."""
        return Response({"token": devices.new_token(self.owned(id))}, 201)


class Shares(DeviceView):
    @extend_schema(responses=OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """Who is watching."""
        shares = sharing.current_shares().filter(device=self.owned(id)).select_related("user")
        return listing(map(describe_share, shares.order_by("pk")))

    @extend_schema(request=NewShare, responses={201: OBJECT})
    def post(self, request: Request, id: int) -> Response:
        """They see positions from now on, never earlier ones."""
        device, given = self.owned(id), checked(NewShare, request.data)
        until = given["until"].timestamp() if given.get("until") else None
        if until is not None and until <= time.time():
            raise ValidationError({"until": "This has passed."})
        lifecycle.end_expired_shares()
        share = sharing.share(device, users.named(given["user"]), until)
        wake("sockets", [sharing.live_topic(share.user_id)])
        return Response(describe_share(share), 201)


class OneShare(DeviceView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int, name: str) -> Response:
        """Either side can end it. Their subscriptions to the device end too."""
        name = users.normal_name(name)
        device = self.sight(id).device if name == self.caller.name else self.owned(id)
        if not lifecycle.end_shares(Share.objects.filter(device=device, user__name=name)):
            raise Http404
        return Response(status=204)


def describe_share(share: Share) -> Json:
    return {"user": share.user.name, "since": iso(share.since), "until": share.until and iso(share.until)}
