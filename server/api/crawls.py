"""Crawls that a member's thin results start, and the socket on which their finds arrive."""

from dataclasses import replace
from typing import Any

import msgspec
from django.http import QueryDict
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts.profiles import profile_of
from server.accounts.tokens import Caller
from server.api import schemas
from server.api.access import UserView, as_user
from server.api.parameters import SearchParameters
from server.api.sockets import Socket
from server.catalog.models import Demand
from server.search import features
from server.search.engine import Page, search
from server.sources.site import demands


class CrawlState(serializers.Serializer[Any]):
    id = serializers.IntegerField(allow_null=True)
    state = serializers.ChoiceField(["crawling", "done", "not needed", "no sites"])


class Crawls(UserView):
    @extend_schema(
        parameters=[SearchParameters], request=None, responses={202: CrawlState, 200: CrawlState, **schemas.REFUSED}
    )
    def post(self, request: Request) -> Response:
        """Takes a search's parameters. If it finds little, the sites that are open for that are crawled for more."""
        parameters = _checked(request.query_params)
        if not demands.open_sites(self.caller.viewer).exists():
            return Response({"id": None, "state": "no sites"})
        page = _searched(parameters, self.caller)
        if not (page.understanding and demands.is_thin(page)):
            return Response({"id": None, "state": "not needed"})
        if demand := demands.start(self.caller, page.understanding):
            return Response(_state_of(demand.pk), 202)
        return Response({"id": None, "state": "no sites"})


class OneCrawl(UserView):
    @extend_schema(responses={200: CrawlState, **schemas.NOT_FOUND})
    def get(self, request: Request, id: int) -> Response:
        return Response(_state_of(get_object_or_404(Demand, pk=id, user=self.caller.user).pk))


class CrawlSocket(Socket):
    """Takes the search's parameters again. Sends each of its results once, as it is found, and then the state."""

    def admit(self, caller: Caller | None, parameters: QueryDict) -> list[str]:
        self.caller, self._parameters = as_user(caller), _checked(parameters)
        self._demand = get_object_or_404(Demand, pk=self.scope["url_route"]["kwargs"]["id"], user=self.caller.user).pk
        self._sent: set[int] = set()
        self._is_done = False
        return [demands.topic_of(self._demand)]

    def unsent(self) -> list[str]:
        if self._is_done:
            return []
        state, page = _state_of(self._demand), _searched(self._parameters, self.caller)  # so that no find comes later
        new = [each for each in page.results if each.match.entry.id not in self._sent]
        self._sent.update(each.match.entry.id for each in new)
        self._is_done = state["state"] == "done"
        found = [features.result_feature(each, page.at, self._parameters.view) for each in new]
        return [msgspec.json.encode(message).decode() for message in [*found, *[state] * self._is_done]]


def _checked(given: QueryDict) -> SearchParameters:
    parameters = SearchParameters.of(given)
    if not parameters.request.text.strip():
        raise ValidationError({"q": ["Say what to look for."]})
    return parameters


def _searched(parameters: SearchParameters, caller: Caller) -> Page:
    return search(replace(parameters.request, profile=profile_of(caller.user)), caller.viewer)


def _state_of(demand: int) -> dict[str, Any]:
    return {"id": demand, "state": "crawling" if demands.is_going_on(demand) else "done"}
