"""Following areas without an account."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from server.alerts import guests
from server.api.access import OpenView
from server.api.channels import PushKeys
from server.api.inputs import Body, checked
from server.api.subscriptions import AreaFields, named_area

MAX_AREAS = 20


class FollowedAreas(Body):
    url = serializers.CharField(max_length=2_000, help_text="The endpoint of the browser's push subscription.")
    keys = PushKeys()
    areas = AreaFields(many=True, max_length=MAX_AREAS, help_text="None stops following.")  # type: ignore[call-arg]
    test = serializers.BooleanField(default=False, help_text="Also send a test message.")


class Following(OpenView):
    @extend_schema(request=FollowedAreas, responses={204: None})
    def put(self, request: Request) -> Response:
        """Pushes these areas' public events to a browser, in place of those that it followed before."""
        given = checked(FollowedAreas, request.data)
        areas = [named_area("match", **{"radius": 0, **area}) for area in given["areas"]]
        guests.follow(given["url"], given["keys"], areas, request.META.get("REMOTE_ADDR", ""), test=given["test"])
        return Response(status=204)
