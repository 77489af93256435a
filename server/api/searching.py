"""Search, reverse geocoding and single resources."""

from dataclasses import replace

from django.http import Http404
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts.profiles import Profile, learn
from server.api import schemas
from server.api.access import OpenView, as_user
from server.api.inputs import with_parameter
from server.api.parameters import NearbyParameters, ReverseParameters, SearchParameters, ViewParameters
from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.geo.box import Point
from server.search import features
from server.search.engine import look_up, search
from server.search.query import Request as SearchRequest
from server.search.recommending import for_you
from server.search.reverse import reverse
from server.sources import events

SUGGESTIONS = 8


class Search(OpenView):
    @extend_schema(parameters=[SearchParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """A kind of place gives the nearest first. A name gives the best by text, distance and prominence."""
        parameters = SearchParameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        profile = self.profile
        page = search(self.adapted(replace(parameters.request, profile=profile)), self.viewer)
        following = page.cursor and with_parameter(request, "cursor", page.cursor)
        return Response(features.collection(page, _in_own_language(parameters.view, profile), following))

    def adapted(self, request: SearchRequest) -> SearchRequest:
        return request


@extend_schema_view(get=extend_schema(description="The same as search, for a query whose last word may be half typed."))
class Suggest(Search):
    def adapted(self, request: SearchRequest) -> SearchRequest:
        return replace(request, unfinished=True, limit=request.limit if "limit" in self.request.GET else SUGGESTIONS)


class ForYou(OpenView):
    @extend_schema(parameters=[NearbyParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """Places and events nearby that suit the caller's profile, or that suit most people."""
        parameters = NearbyParameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        profile = self.profile
        page = for_you(parameters.position, self.viewer, profile, parameters.validated_data["limit"])
        return Response(features.collection(page, _in_own_language(parameters.view, profile)))


def _in_own_language(view: features.View, profile: Profile) -> features.View:
    return view._replace(lang=view.lang or profile.language)


class Reverse(OpenView):
    @extend_schema(parameters=[ReverseParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """The address, street, town and country at a position, as far as they are known."""
        parameters = ReverseParameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        position = Point(parameters.validated_data["lon"], parameters.validated_data["lat"])
        return Response(features.collection(reverse(position, self.viewer), parameters.view))


class ResourceDetail(OpenView):
    @extend_schema(
        parameters=[ViewParameters], responses={200: schemas.FullFeature, **schemas.REFUSED, **schemas.NOT_FOUND}
    )
    def get(self, request: Request, id: str) -> Response:
        """One resource, with its full geometry."""
        parameters = ViewParameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        entry, source = self._found(id)
        if self.maybe_caller and entry.record.kind == "place":
            learn(self.maybe_caller.user, entry.record.categories[:1])
        return Response(
            features.full_feature(entry, source, timezone.now(), _in_own_language(parameters.view, self.profile))
        )

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Removes a published event: your own or, for an administrator, anyone's."""
        caller = as_user(self.maybe_caller)
        entry, source = self._found(id)
        if not events.may_remove(caller, entry, source.name):
            raise PermissionDenied("Only a published event can be removed, by its author or an administrator.")
        events.remove([entry.record.source_id])
        return Response(status=204)

    def _found(self, id: str) -> tuple[Entry, SourceInfo]:
        resource = features.internal_id(id)
        found = look_up(resource, self.viewer) if resource else None
        if found is None:
            raise Http404
        return found
