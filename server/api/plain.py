"""Search as plain HTML, for browsers without JavaScript."""

from typing import Any

import msgspec
from django.http import HttpResponse
from rest_framework.request import Request

from server.api import problems
from server.api.access import OpenView
from server.api.formats import FORMATS
from server.api.rendering import counts_in_miles, page
from server.api.searching import ResourceDetail, Search


class _Page(OpenView):
    schema = None
    http_method_names = ["get", "head"]

    def show(self, template: str, **context: Any) -> HttpResponse:
        in_miles = self.profile.units == "imperial" if self.maybe_caller else counts_in_miles(self.request)
        return page(self.request, template, in_miles=in_miles, **context)

    def handle_exception(self, exc: Exception) -> Any:
        if (problem := problems.handle_exception(exc, {})) is None:
            raise exc
        detail, text = msgspec.json.decode(problem.content)["detail"], self.request.GET.get("q", "")
        return page(
            self.request, "plain/problem.html", problem.status_code, detail=detail, code=problem.status_code, q=text
        )


class SearchPage(_Page, Search):
    def get(self, request: Request) -> HttpResponse:
        given = request.query_params
        kept = [(name, value) for name, value in given.items() if name not in ("q", "cursor")]
        found = self.results() if any(given.values()) else None
        files = {ending: f"/api/v1/search.{ending}?{given.urlencode()}" for ending in FORMATS}
        return self.show("plain/search.html", q=given.get("q", ""), kept=kept, found=found, files=files)


class PlacePage(_Page, ResourceDetail):
    def get(self, request: Request, id: str) -> HttpResponse:
        return self.show("plain/place.html", place=self.feature(id)["properties"])
