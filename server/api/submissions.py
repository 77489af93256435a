"""Submitting feeds, pages and places."""

from typing import Any, get_args

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.api import schemas
from server.api.access import UserView
from server.api.inputs import Body, PageParameters, checked, page_of
from server.api.parameters import latitude, longitude
from server.catalog.models import Submission
from server.common.times import iso
from server.sources import addresses, submissions

LONGEST_URL = 2_000


class NewSubmission(Body):
    url = serializers.CharField(
        required=False, max_length=LONGEST_URL, help_text="A feed or a page, or a place's site."
    )
    name = serializers.CharField(required=False, max_length=200, help_text="Of a place.")
    lat = latitude(required=False)
    lon = longitude(required=False)
    category = serializers.CharField(required=False, allow_blank=True, max_length=100, help_text='As in "bakery".')
    text = serializers.CharField(required=False, allow_blank=True, max_length=2_000)
    opening_hours = serializers.CharField(required=False, allow_blank=True, max_length=255)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() != {"url"} and not attrs.keys() >= {"name", "lat", "lon"}:
            raise ValidationError("Give either a url, or a place's name, lat and lon.")
        if "url" in attrs and not addresses.is_web(attrs["url"]):
            raise ValidationError({"url": ["Give a web address that starts with https:// or http://."]})
        return attrs


class SubmissionState(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(list(get_args(submissions.State)))
    url = serializers.CharField(allow_null=True)
    place = serializers.DictField(allow_null=True)
    problem = serializers.CharField(allow_null=True, help_text="Why it failed.")
    source_name = serializers.CharField(allow_null=True, help_text="For search's `source`.")
    created = serializers.DateTimeField()


_LIST = inline_serializer(
    "SubmissionList", {"results": SubmissionState(many=True), "next": serializers.CharField(allow_null=True)}
)


class Submissions(UserView):
    @extend_schema(parameters=[PageParameters], responses={200: _LIST}, operation_id="list_submissions")
    def get(self, request: Request) -> Response:
        """Your own, oldest first."""
        return page_of(request, submissions.everybodys().filter(user=self.caller.user), describe)

    @extend_schema(request=NewSubmission, responses={201: SubmissionState, 200: SubmissionState, **schemas.REFUSED})
    def post(self, request: Request) -> Response:
        """Submitting the same again gives its state, and costs nothing."""
        given = checked(NewSubmission, request.data)
        if "name" in given:
            submission, is_new = submissions.submit_place(self.caller, submissions.Place(**given))
        else:
            submission, is_new = submissions.submit_url(self.caller, given["url"])
        return Response(describe(submission), 201 if is_new else 200)


class OneSubmission(UserView):
    @extend_schema(responses={200: SubmissionState})
    def get(self, request: Request, id: int) -> Response:
        return Response(describe(get_object_or_404(Submission, pk=id, user=self.caller.user)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Withdraws it, with whatever it brought."""
        submissions.withdraw(get_object_or_404(Submission, pk=id, user=self.caller.user))
        return Response(status=204)


def describe(submission: Submission) -> dict[str, Any]:
    return {
        "id": submission.pk,
        "state": submissions.state_of(submission),
        "url": submission.url or None,
        "place": submission.place,
        "problem": submissions.problem_of(submission) or None,
        "source_name": submission.source and submission.source.name,
        "created": iso(submission.created.timestamp()),
    }
