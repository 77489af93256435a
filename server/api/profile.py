"""The user's profile."""

from urllib.parse import urlsplit

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts import profiles
from server.api.access import UserView
from server.api.inputs import Body, checked
from server.api.parameters import language, latitude, longitude
from server.common.locks import writing
from server.language.needs import ACCESS, DIETS

MAX_INTERESTS, MAX_SAVED_PLACES, MAX_HIDDEN_SITES = 30, 200, 200


def listed(child: serializers.Field, most: int, help_text: str | None = None) -> serializers.ListField:  # type: ignore[type-arg]
    return serializers.ListField(child=child, max_length=most, required=False, help_text=help_text)


class SavedPlace(Body):
    name = serializers.CharField(max_length=100)
    lat = latitude()
    lon = longitude()
    resource = serializers.CharField(required=False, max_length=40, help_text="The id of the resource that it is.")


class ProfileFields(Body):
    language = language(allow_blank=True)
    units = serializers.ChoiceField(["metric", "imperial"], required=False)
    interests = listed(serializers.CharField(max_length=100), MAX_INTERESTS, "In your own words: `sushi`, `museums`.")
    diet = listed(serializers.ChoiceField(DIETS), len(DIETS))
    access = listed(serializers.ChoiceField(ACCESS), len(ACCESS))
    saved_places = listed(SavedPlace(), MAX_SAVED_PLACES, "To search from: `parking near home`.")
    hidden_sites = listed(
        serializers.CharField(max_length=300), MAX_HIDDEN_SITES, "Nothing that links to these is shown."
    )
    learn = serializers.BooleanField(required=False, help_text="Count the kinds of place that you open.")
    learned = serializers.DictField(child=serializers.IntegerField(min_value=1, max_value=10**6), required=False)

    def validate_hidden_sites(self, sites: list[str]) -> list[str]:
        try:
            hosts = [urlsplit(site if "//" in site else f"//{site}").hostname for site in sites]
        except ValueError:
            hosts = [None]
        if not all(hosts):
            raise ValidationError("Give sites such as example.org.")
        return [host.removeprefix("www.") for host in hosts if host]

    def validate_learned(self, learned: dict[str, int]) -> dict[str, int]:
        if len(learned) > profiles.MOST_LEARNED or any(len(category) > 100 for category in learned):
            raise ValidationError(f"At most {profiles.MOST_LEARNED} categories.")
        return learned


class Profile(UserView):
    @extend_schema(responses=ProfileFields)
    def get(self, request: Request) -> Response:
        return Response(profiles.profile_of(self.caller.user))

    @extend_schema(request=ProfileFields, responses=ProfileFields)
    def patch(self, request: Request) -> Response:
        """Replaces the fields given."""
        given = checked(ProfileFields, request.data)
        with writing():
            fields = msgspec.to_builtins(profiles.profile_of(self.caller.user)) | given
            return Response(profiles.save(self.caller.user, msgspec.convert(fields, profiles.Profile)))
