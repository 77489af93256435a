"""Search, reverse geocoding and single resources."""

from dataclasses import replace

from django.conf import settings
from django.http import Http404, HttpResponse, HttpResponseBase
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.exceptions import APIException, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts.profiles import Profile, learn
from server.accounts.viewers import Viewer
from server.api import schemas
from server.api.access import OpenView, as_user
from server.api.formats import FORMATS
from server.api.formats.found import Found
from server.api.inputs import absolute, with_parameter
from server.api.parameters import NearbyParameters, ReverseParameters, SearchParameters, ViewParameters
from server.api.postponing import earlier_state, wait_for
from server.api.problems import MEDIA_TYPE, Problem
from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.geo.box import Point
from server.search import features
from server.search.engine import Page, Result, in_full, look_up, result_from_elsewhere, search
from server.search.parts import parts_of
from server.search.query import Request as SearchRequest
from server.search.recommending import for_you
from server.search.reverse import reverse
from server.search.similar import similar_feeds
from server.search.week import week_of
from server.sources import events

SUGGESTIONS = 8


class BadGateway(APIException):
    status_code = 502


class Search(OpenView):
    @extend_schema(parameters=[SearchParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> HttpResponseBase:
        """A kind of place gives the nearest first. A name gives the best by text, distance and prominence."""
        return Response(self.results())

    def results(self) -> features.Json:
        parameters = SearchParameters.of(self.request.query_params)
        profile, view = self.profile, parameters.view
        asked = self.adapted(replace(parameters.request, profile=profile))
        page, about_nodes = self._page(asked, parameters)
        following = page.cursor and with_parameter(self.request, "cursor", page.cursor)
        found = features.collection(page, _in_own_language(view, profile), following)
        if view.explain and page.understanding:
            leading = page.results[0].match.entry.record.categories if page.results else ()
            parts = parts_of(asked.text, page.understanding, leading)
            found["understood"]["parts"] = [part._asdict() for part in parts]
        return found | about_nodes

    def _page(self, asked: SearchRequest, parameters: SearchParameters) -> tuple[Page, features.Json]:
        if not settings.COMMUNITY or asked.unfinished:
            return search(asked, self.viewer), {}
        if parameters.validated_data.get("local"):
            return search(asked, self.viewer), {"partial": False, "nodes": []}
        from server.community.search.federated import FederatedSearch

        heard = parameters.validated_data.get("heard")
        federated = earlier_state(self.request) or FederatedSearch(asked, self.viewer, heard)
        while until := federated.advance():
            wait_for(self.request, until, federated)
        return federated.outcome()

    def adapted(self, request: SearchRequest) -> SearchRequest:
        return request


class SearchAsFile(Search):
    @extend_schema(parameters=[SearchParameters], responses={200: OpenApiTypes.BINARY}, operation_id="search_as_file")
    def get(self, request: Request, ending: str = "") -> HttpResponseBase:
        """The same results as a file: `ending` is `geojson`, `gpx`, `csv`, `atom` or `x3d`."""
        if ending not in FORMATS:
            raise ValidationError(f"The endings are {', '.join(FORMATS)}.")
        addresses = absolute(request, request.get_full_path()), absolute(request, "/").rstrip("/")
        found = Found(self.results(), request.query_params.get("q", ""), timezone.now(), *addresses)
        media_type, write, is_download = FORMATS[ending]
        headers = {"Content-Disposition": f'attachment; filename="hereabouts.{ending}"'} if is_download else {}
        if following := found.collection["next"]:
            headers["Link"] = f'<{following}>; rel="next"'
        if found.collection.get("partial"):
            headers["Hereabouts-Partial"] = "true"
        return HttpResponse(write(found), content_type=media_type, headers=headers)


@extend_schema_view(get=extend_schema(description="The same as search, for a query whose last word may be half typed."))
class Suggest(Search):
    def adapted(self, request: SearchRequest) -> SearchRequest:
        return replace(request, unfinished=True, limit=request.limit if "limit" in self.request.GET else SUGGESTIONS)


class ForYou(OpenView):
    @extend_schema(parameters=[NearbyParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """Places and events nearby that suit the caller's profile, or that suit most people."""
        parameters = NearbyParameters.of(request.query_params)
        profile = self.profile
        page = for_you(parameters.position, self.viewer, profile, parameters.validated_data["limit"])
        return Response(features.collection(page, _in_own_language(parameters.view, profile)))


def _in_own_language(view: features.View, profile: Profile) -> features.View:
    return view._replace(lang=view.lang or profile.language)


class Reverse(OpenView):
    @extend_schema(parameters=[ReverseParameters], responses={200: schemas.FeatureCollection, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """The address, street, town and country at a position, as far as they are known."""
        parameters = ReverseParameters.of(request.query_params)
        position = Point(parameters.validated_data["lon"], parameters.validated_data["lat"])
        return Response(features.collection(reverse(position, self.viewer), parameters.view))


class ResourceDetail(OpenView):
    @extend_schema(parameters=[ViewParameters], responses={200: schemas.FullFeature, (502, MEDIA_TYPE): Problem})
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """One resource, with its full geometry and text, its `week` of opening hours, and `similar` feeds."""
        return Response(self.feature(id))

    def feature(self, id: str) -> features.Json:
        parameters = ViewParameters.of(self.request.query_params)
        is_remote = settings.COMMUNITY and id.startswith("n")
        result = self._from_elsewhere(id) if is_remote else in_full(*resource_for(id, self.viewer), self.viewer)
        now, entry = timezone.now(), result.match.entry
        if self.maybe_caller and entry.record.kind == "place":
            learn(self.maybe_caller.user, entry.record.categories[:1])
        feature = features.full_feature(result, now, _in_own_language(parameters.view, self.profile))
        week = week_of(result.match.listing.with_hours(entry.record), now)
        days = week and [{"date": day, "hours": [span._asdict() for span in spans]} for day, spans in week.items()]
        feature["properties"]["week"] = days
        if entry.record.kind == "feed" and not is_remote:
            similar = similar_feeds(entry, self.viewer, self.profile, now)
            feature["properties"]["similar"] = [features.result_feature(each, now, parameters.view) for each in similar]
        return feature

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Removes a published event: your own or, for an administrator, anyone's."""
        caller = as_user(self.maybe_caller)
        entry, source = resource_for(id, self.viewer)
        if not events.may_remove(caller, entry, source.name):
            raise PermissionDenied("Only a published event can be removed, by its author or an administrator.")
        events.remove([entry.record.source_id])
        return Response(status=204)

    def _from_elsewhere(self, id: str) -> Result:
        from server.community.search import opening

        finding = earlier_state(self.request) or opening.find(id)
        wait_for(self.request, finding, finding)
        try:
            found = finding.result()
        except opening.NodeUnavailable as refusal:
            raise BadGateway(str(refusal)) from None
        if found is None:
            raise Http404
        return result_from_elsewhere(found)


def resource_for(id: str, viewer: Viewer) -> tuple[Entry, SourceInfo]:
    resource = features.internal_id(id)
    found = look_up(resource, viewer) if resource else None
    if found is None:
        raise Http404
    return found
