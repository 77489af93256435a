"""Setting a place's live status."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts.tokens import Caller
from server.accounts.viewers import Viewer
from server.api import schemas
from server.api.access import CallerView, as_user, bearer_of
from server.api.inputs import Body, checked
from server.api.searching import resource_for
from server.catalog import status
from server.catalog.models import Sensor
from server.catalog.records import Entry
from server.catalog.sensors import sensor_with
from server.search.features import status_properties
from server.sources.live import reporting


@extend_schema_field(OpenApiTypes.OBJECT)
class Values(serializers.Field):  # type: ignore[type-arg]
    def to_internal_value(self, data: Any) -> dict[str, status.Value | None]:
        if not isinstance(data, dict) or not 0 < len(data) <= status.MOST_KEYS:
            raise ValidationError(f'Give 1 to {status.MOST_KEYS} values, as in {{"wait_minutes": 4}}.')
        for key, value in data.items():
            if not status.is_a_key(key):
                raise ValidationError(f"A key needs 1 to {status.LONGEST_KEY} characters, with a letter or a digit.")
            if value is not None and not status.is_a_value(value):
                raise ValidationError(
                    f"{key} must be a number, true, false, a text of up to {status.LONGEST_TEXT} characters, or null."
                )
        return data


class NewStatus(Body):
    values = Values(help_text="Numbers, true, false or short texts. Null withdraws a value, and other keys stay.")
    ttl = serializers.FloatField(
        default=reporting.USUAL_SECONDS, max_value=reporting.LONGEST_SECONDS, help_text="Seconds for which they hold."
    )

    def validate_ttl(self, ttl: float) -> float:
        if not ttl > 0:
            raise ValidationError("Give a number of seconds above 0.")
        return ttl


class ResourceStatus(CallerView):
    sensor: Sensor | None

    def identify(self, request: Request) -> Caller | None:
        secret = bearer_of(request.headers)
        self.sensor = sensor_with(secret) if secret else None
        return None if self.sensor else as_user(super().identify(request))

    @extend_schema(request=NewStatus, responses={200: schemas.StatusReply, **schemas.REFUSED, **schemas.NOT_FOUND})
    def post(self, request: Request, id: str) -> Response:
        """Sets live values for a time, with a sensor's token or as a person. A person never overrides a sensor."""
        given = checked(NewStatus, request.data)
        if self.sensor:
            outcome = reporting.by_sensor(self.sensor, _own(id, self.sensor), given["values"], given["ttl"])
        else:
            person = as_user(self.maybe_caller)
            outcome = reporting.by_person(person, *resource_for(id, person.viewer), given["values"], given["ttl"])
        return Response({**status_properties(outcome.status), "ignored": outcome.ignored})


def _own(id: str, sensor: Sensor) -> Entry:
    entry, _ = resource_for(id, Viewer.OPERATOR)
    if entry.source != sensor.source_id:
        resource_for(id, Viewer.ANONYMOUS)  # that anything else exists is not its business
        raise PermissionDenied("This sensor can only report on the places of its own source.")
    return entry
