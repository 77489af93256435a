"""Finding the places in a text."""

from typing import Any, get_args

import shapely.geometry
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from geonames import MAX_CHARACTERS, Focus, Mention, Referent, ReferentKind
from server.api import schemas
from server.api.access import OpenView
from server.api.inputs import Body, Json, checked
from server.api.parameters import language, latitude, longitude
from server.catalog.reading import sources_for
from server.enrich.locating import Geoparsed, geoparse
from server.geo.location import Location
from server.search import features
from server.search.world import GEONAMES

CHARACTERS_PER_REQUEST = 500  # which cost about as much as a search


class Text(Body):
    text = serializers.CharField(
        max_length=MAX_CHARACTERS, allow_blank=True, trim_whitespace=False, help_text="Its first line is its title."
    )
    lat = latitude(required=False)
    lon = longitude(required=False)
    country = serializers.CharField(
        required=False, max_length=2, help_text="The source's home as a country code, in place of `lat` and `lon`."
    )
    lang = language()
    lang.help_text = "The text's language. By default it is detected."

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() & {"lat", "lon", "country"} not in (set(), {"lat", "lon"}, {"country"}):
            raise ValidationError("Give the source's home either as lat and lon, or as a country.")
        return attrs


class FoundPlace(serializers.Serializer[Any]):
    name = serializers.CharField()
    kind = serializers.ChoiceField(get_args(ReferentKind))
    country_code = serializers.CharField(allow_null=True)
    geonames_id = serializers.IntegerField(allow_null=True, help_text="Null for what GeoNames does not supply.")
    resource = serializers.CharField(allow_null=True, help_text="The id of a loaded street, landmark or locality.")
    precision = serializers.FloatField(help_text="The place's radius, in metres.")
    confidence = serializers.FloatField(help_text="From 0 to 1.")


class MentionedPlace(FoundPlace):
    start = serializers.IntegerField(help_text="In Unicode code points.")
    end = serializers.IntegerField(help_text="Exclusive.")
    phrase = serializers.CharField(help_text="As the text has it.")


class MentionFeature(serializers.Serializer[Any]):
    type = serializers.CharField(help_text='"Feature"')
    geometry = serializers.DictField(help_text="A GeoJSON point.")
    properties = MentionedPlace()


class FocusFeature(serializers.Serializer[Any]):
    type = serializers.CharField(help_text='"Feature"')
    geometry = serializers.DictField(help_text="GeoJSON: a point, a street's line or an area.")
    properties = FoundPlace()


class Places(serializers.Serializer[Any]):
    type = serializers.CharField(help_text='"FeatureCollection"')
    features = MentionFeature(many=True)
    focus = FocusFeature(many=True, help_text="Where the text is about, the main place first. It may be empty.")
    credits = schemas.Credit(many=True)


class Geoparse(OpenView):
    @extend_schema(request=Text, responses={200: Places, **schemas.REFUSED})
    def post(self, request: Request) -> Response:
        """The places that a text mentions, and where it is about."""
        given = checked(Text, request.data)
        self.spend(len(given["text"]) // CHARACTERS_PER_REQUEST)
        home = Location(given["lon"], given["lat"]) if "lat" in given else given.get("country")
        found = geoparse(given["text"], home, given.get("lang", ""), self.viewer)
        mentions, focus = found.parse
        referents = [mention.referent for mention in mentions]
        used = {found.loaded[each.local_id].source for each in referents if each.local_id is not None}
        sources = [GEONAMES, *(source for id, source in sources_for(self.viewer).by_id.items() if id in used)]
        credits = dict.fromkeys((source.credit, source.credit_url) for source in sources if source.credit)
        return Response(
            {
                "type": "FeatureCollection",
                "features": [_mention(mention, given["text"]) for mention in mentions],
                "focus": [_focus(each, found) for each in focus],
                "credits": [{"text": text, "url": url} for text, url in credits],
            }
        )


def _mention(mention: Mention, text: str) -> Json:
    start, end, referent, confidence, _ = mention
    point = shapely.Point(referent.lon, referent.lat)
    return _feature(point, referent, confidence=confidence, start=start, end=end, phrase=text[start:end])


def _focus(focus: Focus, found: Geoparsed) -> Json:
    shapes = [location.geometry for location in found.locations_of(focus.referent)]
    shape = shapes[0] if len(shapes) == 1 else shapely.GeometryCollection(shapes)
    return _feature(shape, focus.referent, confidence=focus.confidence)


def _feature(shape: shapely.Geometry, referent: Referent, **more: object) -> Json:
    properties = {
        "name": referent.name,
        "kind": referent.kind,
        "country_code": referent.country_code or None,
        "geonames_id": referent.geonames_id,
        "resource": referent.local_id and features.public_id(referent.local_id),
        "precision": round(referent.radius),
    }
    return {"type": "Feature", "geometry": shapely.geometry.mapping(shape), "properties": properties | more}
