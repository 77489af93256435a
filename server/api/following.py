"""Following areas without an account."""

import shapely
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from server.alerts import guests
from server.api.access import OpenView
from server.api.channels import PushKeys
from server.api.clients import address_of
from server.api.inputs import Body, checked
from server.api.subscriptions import AreaFields, named_areas
from server.common.errors import Refusal

MAX_AREAS = 20
MAX_VERTICES = 10_000  # of them all
VERTICES_PER_REQUEST = 100  # which cost about as much as a search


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
        vertices = sum(shapely.get_num_coordinates(each["area"]) for each in given["areas"])
        self.spend(vertices // VERTICES_PER_REQUEST)
        if vertices > MAX_VERTICES:
            raise Refusal(f"Without an account, areas can have at most {MAX_VERTICES:,} vertices in all.")
        areas = list(named_areas("match", given["areas"]))
        guests.follow(given["url"], given["keys"], areas, address_of(request), test=given["test"])
        return Response(status=204)
