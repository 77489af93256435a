"""Suggestions for the page that someone is reading."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotAuthenticated, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from geonames import Referent
from server.accounts.limits import Limit
from server.accounts.tokens import Caller
from server.api import schemas
from server.api.access import OpenView, identify
from server.api.clients import address_of
from server.api.inputs import Body, Json
from server.api.parameters import NearbyParameters, Number
from server.catalog.reading import sources_for
from server.common.errors import Refusal
from server.enrich.reading_matter import matter_of
from server.geo.box import Point
from server.index.prose import host_of
from server.search import features
from server.search.engine import Page as Results
from server.search.relating import Surroundings
from server.sources.shared_pages import Page, fetched, known_copy

METRES = 25_000
MOST_METRES = 500_000
REACH_OF_AN_AREA = 2  # times its radius, as few are round
LONGEST_URL, LONGEST_TITLE, LONGEST_TEXT = 4_000, 1_000, 50_000
REQUESTS = Limit("requests for suggestions", 600, 3_600)
FETCHES = Limit("pages to fetch", 60, 3_600)
EXTENSIONS = ("chrome-extension://", "moz-extension://")

ONLY_THE_TITLE = "Only the title was read. Sign in to have the page fetched."
ABOUT_NOWHERE = "This page is about no place in particular."
FROM_THE_REGION = "Distances are from the middle of the loaded region."


class PageBeingRead(Body, NearbyParameters):
    url = serializers.CharField(default="", allow_blank=True, max_length=LONGEST_URL)
    title = serializers.CharField(default="", allow_blank=True, max_length=LONGEST_TITLE)
    text = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=LONGEST_TEXT,
        help_text="Its main text, or a selection. Without it, the page at `url` is looked up or fetched.",
    )
    around = serializers.ChoiceField(
        ["position", "page"], default="position", help_text="`page` looks around the place that the page is about."
    )
    radius = Number(required=False, min_value=1, max_value=MOST_METRES, help_text=f"In metres, {METRES:,} by default.")

    def validate_url(self, url: str) -> str:
        if url and not (re.match("https?://", url, re.IGNORECASE) and host_of(url)):
            raise ValidationError("Give a web address that starts with https:// or http://.")
        return url

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (attrs["url"] or attrs["title"] or attrs["text"]):
            raise ValidationError("Give the page's url, its title or its text.")
        super().validate({name: value for name, value in attrs.items() if name != "radius"})  # the page has a place
        return attrs


class Related(OpenView):
    def identify(self, request: Request) -> Caller | None:
        """An extension without a token is anyone, whoever is signed in to the browser."""
        if request.headers.get("origin", "").startswith(EXTENSIONS):
            return identify(request.headers, {}, acts=False)
        return super().identify(request)

    @extend_schema(request=PageBeingRead, responses={200: schemas.Suggestions, **schemas.REFUSED})
    def post(self, request: Request) -> Response:
        """Places, events and pages nearby that go with a page. Nothing of the page is stored."""
        parameters = PageBeingRead.of(request.data)
        REQUESTS.spend(self.maybe_caller.user if self.maybe_caller else address_of(request))
        given, profile, now = parameters.validated_data, self.profile, timezone.now()
        page, notes = self._read(Page(given["url"], given["title"], given["text"]))

        subject, names, about = matter_of(page.title, page.text, self.viewer)
        around, centre, reach = self._centre(parameters.position, about, given["around"])
        notes += [ABOUT_NOWHERE] * (given["around"] == "page" and not about) + [FROM_THE_REGION] * (around == "region")
        suggestions = []
        if centre:
            surroundings = Surroundings(centre, given.get("radius", reach), self.viewer, profile, now)
            suggestions = surroundings.related_to(subject, names, page.is_same_as, given["limit"])

        view = parameters.view._replace(with_distance=True, lang=parameters.view.lang or profile.language)
        found = features.collection(Results([each.result for each in suggestions], now), view)
        for feature, suggestion in zip(found["features"], suggestions, strict=True):
            feature["properties"]["because"] = suggestion.because
        found["understood"] = {
            "title": page.title,
            "words": [word.written for word in subject.words],
            "topics": subject.topics,
            "kinds": list(subject.kinds),
            "about": about and _described(about),
            "around": around,
            "notes": notes,
        }
        return Response(found)

    def _read(self, page: Page) -> tuple[Page, list[str]]:
        """With notes on what could not be read."""
        if page.text or not page.url:
            return page, []
        if copy := known_copy(page.url, self.viewer):
            return copy, []
        if self.maybe_caller is None:
            if page.title:
                return page, [ONLY_THE_TITLE]
            raise NotAuthenticated("Sign in to have this page fetched, or paste some of its text.")
        FETCHES.spend(self.maybe_caller.user)
        try:
            whole = fetched(page.url)
        except Refusal as refusal:
            if not page.title:
                raise
            return page, [f"Only the title was read. {refusal}"]
        return Page(page.url, (whole.title or page.title)[:LONGEST_TITLE], whole.text[:LONGEST_TEXT]), []

    def _centre(
        self, position: Point | None, about: Referent | None, wish: str
    ) -> tuple[str | None, Point | None, float]:
        """What is looked around, where that is, and how far it reaches."""
        if about and (wish == "page" or position is None):
            return "page", Point(about.lon, about.lat), min(max(REACH_OF_AN_AREA * about.radius, METRES), MOST_METRES)
        centre = position or sources_for(self.viewer).home
        return "position" if position else centre and "region", centre, METRES


def _described(place: Referent) -> Json:
    return {"name": place.name, "kind": place.kind, "point": [place.lon, place.lat]}


@require_POST
def shared(request: HttpRequest) -> HttpResponse:
    """The service worker takes a share. One that comes before it runs is not read, and the user can paste it."""
    return HttpResponseRedirect("/#/related", status=303)
