"""Search, reverse geocoding and single resources."""

from django.conf import settings
from django.http import Http404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from server.api import features, schemas
from server.api.access import viewer_of
from server.api.parameters import ReverseParameters, SearchParameters, ViewParameters
from server.geo.box import Point
from server.search.engine import look_up, search
from server.search.reverse import reverse


class Search(APIView):
    @extend_schema(parameters=[SearchParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """A kind of place gives the nearest first. A name gives the best by text, distance and prominence."""
        parameters = SearchParameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        page = search(parameters.request, viewer_of(request))
        return Response(features.collection(page, parameters.view, page.cursor and _with_cursor(request, page.cursor)))


class Reverse(APIView):
    @extend_schema(parameters=[ReverseParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """The address, street, town and country at a position, as far as they are known."""
        parameters = ReverseParameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        position = Point(parameters.validated_data["lon"], parameters.validated_data["lat"])
        return Response(features.collection(reverse(position, viewer_of(request)), parameters.view))


class ResourceDetail(APIView):
    @extend_schema(
        parameters=[ViewParameters], responses={200: schemas.FullFeature, **schemas.REFUSED, **schemas.NOT_FOUND}
    )
    def get(self, request: Request, id: str) -> Response:
        """One resource, with its full geometry."""
        parameters = ViewParameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        resource = features.internal_id(id)
        found = look_up(resource, viewer_of(request)) if resource else None
        if found is None:
            raise Http404
        return Response(features.full_feature(*found, timezone.now(), parameters.view))


def _with_cursor(request: Request, cursor: str) -> str:
    query = request.query_params.copy()
    query["cursor"] = cursor
    path = f"{request.path}?{query.urlencode()}"
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
