"""Subscriptions, between the API's flat form and the stored definition."""

import time
import zoneinfo
from typing import Any

import msgspec
import shapely
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.alerts import subscriptions
from server.alerts.definitions import FENCES, ONS, Definition, NamedArea, QuietHours, Target, decode
from server.alerts.models import Subscription
from server.api.access import UserView
from server.api.inputs import Body, Geometry, Json, PageParameters, an_id, checked, page_of
from server.api.parameters import Moment, Number, kinds_in
from server.api.schemas import OBJECT
from server.common.times import iso
from server.geo.intricacy import check_widening
from server.search.parse import MAX_CHARACTERS, parse

MAX_AREAS = 5_000
MAX_DEVICES = 1_000
MAX_RADIUS = 1_000_000
MAX_FOLLOWING_RADIUS = 100_000
MAX_SECONDS = 366 * 86_400


def radius(**options: Any) -> Number:
    return Number(min_value=0, max_value=MAX_RADIUS, required=False, **options)


class AreaFields(Body):
    name = serializers.CharField(max_length=100)
    area = Geometry()
    radius = radius()


class QuietFields(Body):
    start = serializers.TimeField()
    end = serializers.TimeField()
    time_zone = serializers.CharField(max_length=64, help_text="Such as Europe/Helsinki.")

    def validate(self, attrs: Json) -> Json:
        try:
            zoneinfo.ZoneInfo(attrs["time_zone"])
        except (KeyError, ValueError, OSError):
            raise ValidationError({"time_zone": "Give a name such as Europe/Helsinki."}) from None
        if attrs["start"] == attrs["end"]:
            raise ValidationError("They start and end at the same time. To be quiet all day, pause the subscription.")
        return attrs


class SubscriptionFields(Body):
    on = serializers.ChoiceField(ONS)
    name = serializers.CharField(required=False, allow_blank=True, max_length=100, help_text="Of it, and of its area.")
    q = serializers.CharField(required=False, allow_blank=True, max_length=MAX_CHARACTERS, help_text="As in search.")
    kind = serializers.CharField(required=False, allow_blank=True, help_text="As in search.")
    source = serializers.CharField(required=False, allow_blank=True, max_length=100, help_text="As in search.")  # type: ignore[assignment]
    area = Geometry(required=False, help_text="GeoJSON.")
    radius = radius(help_text="Widens `area`. Without an area, the circle that follows the device.")
    areas = AreaFields(many=True, required=False, max_length=MAX_AREAS)  # type: ignore[call-arg]
    device = an_id(required=False)
    devices = serializers.ListField(child=an_id(), required=False, max_length=MAX_DEVICES)
    group = serializers.CharField(required=False, allow_blank=True, max_length=100, help_text="Your devices in it.")
    seconds = Number(required=False, min_value=0, max_value=MAX_SECONDS, help_text="For `dwell` and `silent`.")
    paused = serializers.BooleanField(required=False)
    expires = Moment(required=False)
    quiet_hours = QuietFields(required=False)


def definition_from(fields: Any) -> Definition:
    """A null is the same as leaving the field out."""
    if isinstance(fields, dict):
        fields = {name: value for name, value in fields.items() if value is not None}
    given = checked(SubscriptionFields, fields)
    if "area" in given and given.get("areas"):
        raise ValidationError("Give either area or areas.")
    areas = [{"area": given["area"]}] if "area" in given else given.get("areas", [])
    target = Target(
        on=given["on"],
        q=given.get("q", ""),
        kinds=tuple(sorted(kinds_in(given["kind"]))) if given.get("kind") else (),
        source=given.get("source", ""),
        areas=named_areas(given["on"], areas, given.get("radius", 0)),
        radius=0 if areas else given.get("radius", 0),
        devices=tuple(sorted({*given.get("devices", ()), *([given["device"]] if "device" in given else ())})),
        group=given.get("group", ""),
        seconds=given.get("seconds", 0),
    )
    if fault := _fault_of(target):
        raise ValidationError(fault)
    quiet = QuietHours(**given["quiet_hours"]) if "quiet_hours" in given else None
    expires = given["expires"].timestamp() if "expires" in given else None
    return Definition(target, given.get("name", ""), given.get("paused", False), expires, quiet)


def named_areas(on: str, areas: list[Json], radius: float = 0) -> tuple[NamedArea, ...]:
    """`radius` is for those without their own."""
    check_widening((each["area"], each.get("radius", radius)) for each in areas)
    return tuple(_named_area(on, **{"radius": radius, **each}) for each in areas)


def _named_area(on: str, area: shapely.Geometry, radius: float, name: str = "") -> NamedArea:
    # A warning can cover a bare point, but no device ever stands exactly on one.
    needs_extent = on != "match" or not isinstance(area, shapely.Point)
    if needs_extent and not radius and shapely.get_dimensions(area) < 2:
        raise ValidationError("A point or a line needs a radius.")
    return NamedArea(msgspec.json.decode(shapely.to_geojson(area)), radius, name)


def _fault_of(target: Target) -> str | None:
    on, has_devices = target.on, bool(target.devices or target.group)
    faults = [
        (on != "match" and not has_devices, f"`{on}` needs a device, devices or a group."),
        (on in FENCES and not target.areas, f"`{on}` needs an area."),
        (on == "silent" and (target.areas or target.radius), "`silent` takes no area or radius."),
        (on != "match" and (target.q or target.kinds or target.source), "Only `match` takes q, kind or source."),
        (on in ("dwell", "silent") and not target.seconds, f"`{on}` needs seconds."),
        (on not in ("dwell", "silent") and target.seconds, "Only `dwell` and `silent` take seconds."),
        (on == "match" and has_devices == bool(target.areas), "`match` needs either an area or a device to follow."),
        (
            target.follows and not 0 < target.radius <= MAX_FOLLOWING_RADIUS,
            f"Following a device needs a radius, of at most {MAX_FOLLOWING_RADIUS:,} m.",
        ),
        (on == "match" and not parse(target.q), "q has no word to look for."),
    ]
    return next((message for is_wrong, message in faults if is_wrong), None)


def fields_of(definition: Definition) -> Json:
    target = definition.target
    fields: Json = {
        "on": target.on,
        "name": definition.name,
        "q": target.q,
        "kind": ",".join(target.kinds),
        "source": target.source,
        "area": None,
        "radius": target.radius or None,
        "areas": None,
        "device": target.devices[0] if len(target.devices) == 1 else None,
        "devices": list(target.devices) if len(target.devices) > 1 else None,
        "group": target.group,
        "seconds": target.seconds or None,
        "paused": definition.paused,
        "expires": definition.expires and iso(definition.expires),
        "quiet_hours": msgspec.to_builtins(definition.quiet),
    }
    if target.areas and not target.areas[0].name:
        return fields | {"area": target.areas[0].area, "radius": target.areas[0].radius}
    areas = [{"name": named.name, "area": named.area, "radius": named.radius} for named in target.areas]
    return fields | {"areas": areas or None}


def _changed(definition: Definition, changes: Json) -> Definition:
    fields = fields_of(definition)
    for alternatives in ({"area", "areas"}, {"device", "devices"}):
        if alternatives & changes.keys():
            fields |= dict.fromkeys(alternatives)
    if fields["areas"] and changes.get("radius") is not None:
        raise ValidationError("Each of these areas has its own radius. Change it in areas.")
    changed = definition_from(fields | {name: value for name, value in changes.items() if name not in ("id", "active")})
    if changed.target.q != definition.target.q:
        _check_understood(changed.target.q)
    return changed


def _check_understood(q: str) -> None:
    """A search would say so in a note. A subscription would alert for the very thing that was denied."""
    if unmet := [each for reading in parse(q)[:1] for each in reading.unmet if not each.what]:
        raise ValidationError({"q": f"“{' '.join(unmet[0].said)}” is not understood. Leave it out."})


def describe(subscription: Subscription) -> Json:
    definition = decode(subscription.definition)
    return {"id": subscription.pk, **fields_of(definition), "active": definition.is_active(time.time())}


class Subscriptions(UserView):
    @extend_schema(parameters=[PageParameters], responses=OBJECT, operation_id="subscriptions_list")
    def get(self, request: Request) -> Response:
        return page_of(request, Subscription.objects.filter(owner=self.caller.user), describe)

    @extend_schema(request=SubscriptionFields, responses={201: OBJECT})
    def post(self, request: Request) -> Response:
        definition = definition_from(request.data)
        if definition.expires is not None and definition.expires <= time.time():
            raise ValidationError({"expires": "This has passed."})
        _check_understood(definition.target.q)
        return Response(describe(subscriptions.create(self.caller.user, definition)), 201)


class OneSubscription(UserView):
    @extend_schema(responses=OBJECT)
    def get(self, request: Request, id: int) -> Response:
        return Response(describe(self._own(id)))

    @extend_schema(request=SubscriptionFields, responses=OBJECT)
    def patch(self, request: Request, id: int) -> Response:
        """Changes the fields given. Null clears one."""
        if not isinstance(changes := request.data, dict):
            raise ValidationError("Send an object with the fields to change.")
        while True:
            subscription = self._own(id)
            if subscriptions.update(subscription, _changed(decode(subscription.definition), changes)):
                return Response(describe(subscription))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        subscriptions.delete([self._own(id).pk])
        return Response(status=204)

    def _own(self, id: int) -> Subscription:
        return get_object_or_404(Subscription, pk=id, owner=self.caller.user)
