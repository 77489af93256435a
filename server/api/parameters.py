"""Query parameters, checked once for the API and the shell."""

import math
import re
from datetime import UTC, datetime
from functools import cache
from typing import Any, Self, get_args

from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.fields import empty

from server.accounts.profiles import Profile
from server.catalog.records import KINDS, FeedType, Kind
from server.geo.box import Box, Point
from server.search.features import View
from server.search.parse import MAX_CHARACTERS
from server.search.query import Filters, Request

EARLIEST, LATEST = datetime(1900, 1, 2, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
TRENDING_METRES = 50_000
MOST_DAYS = 100_000
_LANGUAGE = r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$"


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if not math.isfinite(number):
            self.fail("invalid")
        return number


def latitude(**options: Any) -> Number:
    return Number(min_value=-90, max_value=90, help_text="Latitude, in degrees.", **options)


def longitude(**options: Any) -> Number:
    return Number(min_value=-180, max_value=180, help_text="Longitude, in degrees.", **options)


def kinds_in(text: str) -> frozenset[Kind]:
    given = {kind.strip() for kind in text.split(",")}
    if not given.issubset(KINDS):
        raise ValidationError(f"The kinds are {', '.join(KINDS)}.")
    return frozenset(kind for kind in KINDS if kind in given)


class Moment(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> datetime:
        if isinstance(value, str) and "T" in value:
            value = value.replace(" ", "+")  # an offset's plus sign, left unescaped in a URL
        moment = super().to_internal_value(value)
        if not EARLIEST <= moment <= LATEST:
            raise ValidationError("The year is out of range.")
        return moment


class BoundingBox(serializers.CharField):
    def run_validation(self, data: Any = empty) -> Box | None:
        if not (text := super().run_validation(data)):
            return None
        try:
            box = Box(*map(float, text.split(",")))
        except (TypeError, ValueError):
            raise ValidationError("Give four numbers: west,south,east,north.") from None
        if not (-180 <= box.west <= 180 and -180 <= box.east <= 180 and -90 <= box.south <= box.north <= 90):
            raise ValidationError("Give west,south,east,north, within ±180 and ±90, with south not above north.")
        return box


def language(**options: Any) -> serializers.RegexField:
    return serializers.RegexField(
        _LANGUAGE,
        required=False,
        max_length=35,
        help_text="Show names in this language where they have one, as in `sv`.",
        error_messages={"invalid": "Give a language code, such as sv or zh-Hant."},
        **options,
    )


class Parameters(serializers.Serializer[Any]):
    """Its instances share their fields. Copying them for each, as DRF does, takes about as long as a search."""

    @classmethod
    def of(cls, given: Any) -> Self:
        parameters = cls(data=given)
        parameters.is_valid(raise_exception=True)
        return parameters

    @property
    def fields(self) -> Any:
        shared = _fields_of(type(self))
        if (given := getattr(self, "initial_data", None)) is None:
            return shared
        return {
            name: each for name, each in shared.items() if name in given or each.required or each.default is not empty
        }


@cache
def _fields_of(parameters: type[Parameters]) -> dict[str, Any]:
    return dict(super(Parameters, parameters()).fields)


class ViewParameters(Parameters):
    lang = language()

    @property
    def view(self) -> View:
        given = self.validated_data
        return View(given.get("lang", ""), with_distance="lat" in given, explain=given.get("explain", False))


class ReverseParameters(ViewParameters):
    lat = latitude()
    lon = longitude()


class PositionParameters(Parameters):
    lat = latitude(required=False)
    lon = longitude(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("lat" in attrs) != ("lon" in attrs):
            raise ValidationError("Give both lat and lon, or neither.")
        if "radius" in attrs and "lat" not in attrs:
            raise ValidationError("A radius needs a position to measure from.")
        return attrs

    @property
    def position(self) -> Point | None:
        given = self.validated_data
        return Point(given["lon"], given["lat"]) if "lat" in given else None


class NearbyParameters(PositionParameters, ViewParameters):
    limit = serializers.IntegerField(default=20, min_value=1, max_value=100, help_text="Results on a page, 1 to 100.")
    explain = serializers.BooleanField(default=False, help_text="Add each result's score, part by part.")


class TrendingParameters(PositionParameters):
    radius = Number(required=False, min_value=0, help_text=f"In metres, {TRENDING_METRES:,} by default.")
    bbox = BoundingBox(required=False, help_text="In place of a circle: west,south,east,north.")
    at = Moment(required=False, help_text='The moment meant by "now". Without an offset it is UTC.')

    def request(self, profile: Profile) -> Request:
        given = self.validated_data
        radius = given.get("radius", TRENDING_METRES if self.position and not given.get("bbox") else None)
        return Request(near=self.position, radius=radius, box=given.get("bbox"), at=given.get("at"), profile=profile)


class SearchParameters(NearbyParameters):
    q = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=MAX_CHARACTERS,
        help_text="A need, a kind of place, a name or an address. Empty lists whatever the other parameters select.",
    )
    radius = Number(required=False, min_value=0, help_text="Only results within this many metres of the position.")
    bbox = BoundingBox(required=False, help_text="Only results that touch the box west,south,east,north.")
    kind = serializers.CharField(
        required=False, help_text=f"Only these kinds, with commas between: {', '.join(KINDS)}."
    )
    source = serializers.CharField(required=False, help_text="Only results from the source of this name.")  # type: ignore[assignment]
    at = Moment(required=False, help_text='The moment meant by "now". Without an offset it is UTC.')
    cursor = serializers.CharField(required=False, max_length=200, help_text="Set by `next`.")
    language = serializers.RegexField(
        _LANGUAGE,
        required=False,
        max_length=35,
        help_text="Only feeds and items written in this language, as in `it`.",
        error_messages={"invalid": "Give a language code, such as it."},
    )
    country = serializers.RegexField(
        r"^[A-Za-z]{2}$",
        required=False,
        help_text="Only feeds from this country, as in `IT`, and their items.",
        error_messages={"invalid": "Give a country's two-letter code."},
    )
    fresh = Number(
        required=False, min_value=0, max_value=MOST_DAYS, help_text="Only what was published within this many days."
    )
    podcast = serializers.BooleanField(
        default=None, allow_null=True, help_text="Only podcasts and their episodes, or with `false` only other feeds."
    )
    feed_type = serializers.ChoiceField(
        get_args(FeedType), required=False, help_text="Only feeds of this type, and their items."
    )
    site = serializers.RegexField(
        r"^[^\s/]+$",
        required=False,
        max_length=253,
        help_text="Only feeds and items of this site, as in `example.org`.",
        error_messages={"invalid": "Give a host name, such as example.org."},
    )
    group = serializers.ChoiceField(["site"], required=False, help_text="`site` gives one result for each site.")
    local = serializers.BooleanField(required=False, help_text="Ask no other node.")
    heard = serializers.IntegerField(
        required=False, min_value=0, help_text="Reply once this many of the other nodes have answered or failed."
    )

    def validate_kind(self, text: str) -> frozenset[Kind]:
        return kinds_in(text)

    @property
    def request(self) -> Request:
        given = self.validated_data
        return Request(
            text=given["q"],
            near=self.position,
            radius=given.get("radius"),
            box=given.get("bbox"),
            kinds=given.get("kind", frozenset()),
            source=given.get("source", ""),
            filters=Filters(
                language=re.split("[-_]", given.get("language", ""))[0],
                country=given.get("country", ""),
                fresh=given.get("fresh"),
                podcast=given["podcast"],
                feed_type=given.get("feed_type", ""),
                site=given.get("site", "").lower().removeprefix("www."),
            ),
            by_site="group" in given,
            at=given.get("at"),
            limit=given["limit"],
            cursor=given.get("cursor", ""),
            language=given.get("lang", ""),
        )
