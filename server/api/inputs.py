"""What the views share: checking input, and lists in pages."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar, cast

import msgspec
import shapely
from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.geo.intricacy import Intricacy
from server.geo.location import Location
from server.geo.tidying import tidied

LARGEST_ID = 2**53

Row = TypeVar("Row", bound=Model)
Json = dict[str, Any]


class Body(serializers.Serializer[Any]):
    """Refuses unknown fields: a misspelt `radius` or `until` must not pass for a default."""

    @cached_property
    def intricacy(self) -> Intricacy:
        return Intricacy()

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise ValidationError({unknown[0][:40]: [f"No such field. The fields are {', '.join(self.fields)}."]})
        return super().to_internal_value(data)


def checked(serializer: type[serializers.Serializer[Any]], data: Any, **options: Any) -> Json:
    instance = serializer(data=data, **options)
    instance.is_valid(raise_exception=True)
    valid: Json = instance.validated_data
    return valid


def an_id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=LARGEST_ID, **options)


@extend_schema_field(OpenApiTypes.OBJECT)
class Geometry(serializers.Field):  # type: ignore[type-arg]
    """GeoJSON, bare or in a Feature. Longitudes may run past ±180° to cross the antimeridian."""

    def to_internal_value(self, data: Any) -> shapely.Geometry:
        if not isinstance(data, dict):
            raise ValidationError("Give a GeoJSON geometry.")
        try:
            geometry = shapely.force_2d(shapely.from_geojson(msgspec.json.encode(data)))
        except (shapely.errors.ShapelyError, RecursionError):
            raise ValidationError("This is not valid GeoJSON. A polygon's ring must end where it starts.") from None
        if geometry.is_empty:
            raise ValidationError("A geometry needs at least one vertex.")
        west, south, east, north = geometry.bounds
        furthest = 180 if isinstance(geometry, shapely.Point) else 360
        if not (-furthest <= west <= east <= furthest and -90 <= south <= north <= 90):
            raise ValidationError("Coordinates are out of range. GeoJSON gives longitude first, then latitude.")
        cast(Body, self.root).intricacy.add(geometry)
        geometry = tidied(geometry)  # only now, as it takes seconds over too many parts
        if not Location.of(geometry):
            raise ValidationError("This geometry has no extent.")
        return geometry


class PageParameters(serializers.Serializer[Any]):
    after = an_id(default=0, help_text="Only those with a higher id. Set by `next`.")
    limit = serializers.IntegerField(default=1_000, min_value=1, max_value=10_000)


def absolute(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def with_parameter(request: Request, name: str, value: object) -> str:
    query = request.query_params.copy()
    query[name] = str(value)
    return absolute(request, f"{request.path}?{query.urlencode()}")


def listing(results: Iterable[Any], next_url: str | None = None, **more: Any) -> Response:
    return Response({"results": list(results), "next": next_url, **more})


def page_of(request: Request, rows: QuerySet[Row], describe: Callable[[Row], Json]) -> Response:
    given = checked(PageParameters, request.query_params)
    found = list(rows.filter(pk__gt=given["after"]).order_by("pk")[: given["limit"] + 1])
    shown = found[: given["limit"]]
    return listing(map(describe, shown), with_parameter(request, "after", shown[-1].pk) if found != shown else None)
