"""Publishing and withdrawing events."""

from typing import Any, get_args

import shapely
from django.http import Http404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.api import schemas
from server.api.access import UserView
from server.api.inputs import Body, Geometry, checked
from server.api.parameters import Moment, latitude, longitude
from server.catalog.reading import sources_for
from server.catalog.records import Severity
from server.search.engine import in_full
from server.search.features import View, full_feature
from server.sources import events

LONGEST_NAME, LONGEST_TEXT = 200, 10_000


class NewEvent(Body):
    name = serializers.CharField(max_length=LONGEST_NAME)
    text = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_TEXT)
    lat = latitude(required=False)
    lon = longitude(required=False)
    geometry = Geometry(required=False, help_text="GeoJSON, in place of `lat` and `lon`.")
    starts = Moment(required=False, allow_null=True, help_text="By default, now.")
    ends = Moment(required=False, allow_null=True, help_text="By default, a day after it starts.")
    key = serializers.CharField(required=False, max_length=200, help_text="Your own id. Posting it again updates.")
    severity = serializers.ChoiceField(list(filter(None, get_args(Severity))), required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() & {"lat", "lon", "geometry"} not in ({"lat", "lon"}, {"geometry"}):
            raise ValidationError("Give either lat and lon, or a geometry.")
        if attrs.get("starts") and attrs.get("ends") and attrs["ends"] < attrs["starts"]:
            raise ValidationError("It ends before it starts.")
        if "lat" in attrs:
            attrs["geometry"] = shapely.Point(attrs.pop("lon"), attrs.pop("lat"))
        return attrs


class Events(UserView):
    @extend_schema(request=NewEvent, responses={201: schemas.FullFeature, 200: schemas.FullFeature, **schemas.REFUSED})
    def post(self, request: Request) -> Response:
        """It is searchable at once, and until it ends."""
        entry, is_new = events.publish(self.caller, events.Announcement(**checked(NewEvent, request.data)))
        source = sources_for(self.caller.viewer).by_id[entry.source]
        return Response(full_feature(in_full(entry, source), timezone.now(), View()), 201 if is_new else 200)


class OneEvent(UserView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, key: str) -> Response:
        """Withdraws your event with this key."""
        if not events.withdraw(self.caller.user, key):
            raise Http404
        return Response(status=204)
