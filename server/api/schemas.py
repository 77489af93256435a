"""Describes the replies for OpenAPI. `features` makes them, and a test holds the two together."""

from typing import Any, get_args

from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from server.api.problems import MEDIA_TYPE, Problem
from server.catalog.records import KINDS, FeedType
from server.catalog.status import Reporter

OBJECT = OpenApiTypes.OBJECT
REFUSED = {(400, MEDIA_TYPE): Problem}
NOT_FOUND = {(404, MEDIA_TYPE): Problem}


def numbers(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), **options)


class Credit(serializers.Serializer[Any]):
    text = serializers.CharField()
    url = serializers.CharField()


class Score(serializers.Serializer[Any]):
    text = serializers.FloatField()
    prominence = serializers.FloatField()
    distance = serializers.FloatField()
    profile = serializers.FloatField()
    freshness = serializers.FloatField()
    precedence = serializers.FloatField(help_text="What it yields to results that are more surely meant.")
    total = serializers.FloatField()
    manner = serializers.CharField(help_text="In which the text matched.")


class StatusReport(serializers.Serializer[Any]):
    by = serializers.ChoiceField(get_args(Reporter))
    time = serializers.DateTimeField()
    expires = serializers.DateTimeField()


class StatusReply(serializers.Serializer[Any]):
    status = serializers.DictField(help_text="The live values that hold now.")
    status_reports = serializers.DictField(child=StatusReport())
    ignored = serializers.ListField(child=serializers.CharField(), help_text="Keys that a sensor reports on.")


class Node(serializers.Serializer[Any]):
    id = serializers.CharField()
    name = serializers.CharField(help_text="By its own account.")
    url = serializers.CharField()
    via = serializers.CharField(allow_null=True, help_text="The name of the mirror that stood in for it.")


class AskedNode(Node):
    state = serializers.CharField(help_text="answered, thinned, mirrored, waiting or failed.")


class Twin(serializers.Serializer[Any]):
    id = serializers.CharField()
    node = Node(required=False)
    source = serializers.CharField()  # type: ignore[assignment]
    source_id = serializers.CharField()
    name = serializers.CharField(required=False, help_text="This and the next two are of a text's copy.")
    url = serializers.CharField(required=False, allow_null=True)
    site = serializers.CharField(required=False, allow_null=True)


class FeedFacts(serializers.Serializer[Any]):
    type = serializers.CharField(help_text=", ".join(get_args(FeedType)))
    country = serializers.CharField(allow_null=True)
    podcast = serializers.BooleanField()


class Snippet(serializers.Serializer[Any]):
    text = serializers.CharField()
    marks = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="The start and the end of each matched word, in Unicode code points.",
    )


class Properties(serializers.Serializer[Any]):
    id = serializers.CharField()
    node = Node(required=False, help_text="Where it comes from, unless from this node.")
    kind = serializers.ChoiceField(KINDS)
    name = serializers.CharField(help_text="Empty for an unnamed place, such as a toilet.")
    label = serializers.CharField(help_text="What kind of thing it is, in English.")  # type: ignore[assignment]
    categories = serializers.ListField(child=serializers.CharField(), help_text="The main one first.")
    address = serializers.CharField()
    distance = serializers.FloatField(allow_null=True, help_text="Metres from the given position; 0 inside an area.")
    open = serializers.BooleanField(allow_null=True, help_text="Null when the hours are not known.")
    closes_at = serializers.DateTimeField(allow_null=True)
    opens_at = serializers.DateTimeField(allow_null=True)
    status = serializers.DictField(help_text="The live values that hold now.")
    status_reports = serializers.DictField(child=StatusReport(), help_text="Where each of them came from.")
    url = serializers.CharField(allow_null=True)
    source = serializers.CharField()  # type: ignore[assignment]
    source_id = serializers.CharField()
    also = Twin(many=True, help_text="The same place in other sources, or a text's copies.")
    tags = serializers.DictField(child=serializers.CharField(), help_text="The source's own fields.")
    text = serializers.CharField(required=False, help_text="This and the next five are an event's.")
    starts = serializers.DateTimeField(required=False, allow_null=True)
    ends = serializers.DateTimeField(required=False, allow_null=True)
    author = serializers.CharField(required=False)
    official = serializers.BooleanField(required=False)
    severity = serializers.CharField(required=False, allow_null=True)
    published = serializers.DateTimeField(
        required=False, allow_null=True, help_text="This and the next seven are a page's, a feed's or an event's."
    )
    language = serializers.CharField(required=False, allow_null=True)
    site = serializers.CharField(required=False, allow_null=True)
    topics = serializers.ListField(child=serializers.CharField(), required=False)
    feed = FeedFacts(required=False, allow_null=True)
    cancelled = serializers.BooleanField(required=False)
    precision = serializers.FloatField(required=False, allow_null=True, help_text="Of its location, in metres.")
    snippet = Snippet(required=False)
    outline = serializers.DictField(required=False, help_text="An event's or a warning's area, as simplified GeoJSON.")
    more_from_site = serializers.IntegerField(required=False, help_text="With `group=site`.")
    score = Score(required=False, allow_null=True, help_text="With `explain`.")


class Feature(serializers.Serializer[Any]):
    type = serializers.CharField(help_text='"Feature"')
    id = serializers.CharField()
    geometry = serializers.DictField(allow_null=True, help_text="GeoJSON. Null for a resource without a location.")
    properties = Properties()


class FullProperties(Properties):
    point = numbers(allow_null=True, help_text="Where its marker goes: longitude, latitude.")
    other_names = serializers.ListField(child=serializers.CharField())
    credit = Credit()
    credits = Credit(many=True, help_text="Of all the sources that have this place.")
    week = serializers.ListField(
        child=serializers.DictField(), required=False, allow_null=True, help_text="Opening hours, day by day."
    )
    similar = Feature(many=True, required=False, help_text="Of a feed, others like it.")


class FullFeature(Feature):
    properties = FullProperties()


class FeatureCollection(serializers.Serializer[Any]):
    type = serializers.CharField(help_text='"FeatureCollection"')
    features = Feature(many=True)
    understood = serializers.DictField(required=False, help_text="How the query was read.")
    related = serializers.ListField(child=serializers.CharField(), required=False, help_text="Other queries to try.")
    next = serializers.CharField(allow_null=True, help_text="The address of the next page.")
    credits = Credit(many=True, help_text="To be shown with the results.")
    partial = serializers.BooleanField(required=False, help_text="In a community: whether some node's may be missing.")  # type: ignore[assignment]
    nodes = AskedNode(many=True, required=False, help_text="In a community: the nodes and engines that were asked.")


class SuggestedProperties(Properties):
    because = serializers.ListField(child=serializers.CharField(), help_text="What it shares with the page.")


class Suggestion(Feature):
    properties = SuggestedProperties()


class Suggestions(FeatureCollection):
    features = Suggestion(many=True)
    understood = serializers.DictField(help_text="What the page was taken to be about, and where was looked.")
    related = partial = nodes = None  # type: ignore[assignment]


class Trend(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    q = serializers.CharField(help_text="A query that finds it.")
    count = serializers.IntegerField(help_text="Recent stories.")


class Trends(serializers.Serializer[Any]):
    names = Trend(many=True)
    topics = Trend(many=True)


class Region(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    demo = serializers.BooleanField()
    bbox = numbers()
    centre = numbers()
    tiles = serializers.CharField(allow_null=True, help_text="The path of its vector tiles, with {z}/{x}/{y}.")
    credit = Credit()


class MapDescription(serializers.Serializer[Any]):
    community = serializers.BooleanField(required=False, help_text="Whether other nodes may know other regions.")
    style = serializers.CharField(allow_null=True, help_text="An outside style, if the operator named one.")  # type: ignore[assignment]
    command = serializers.CharField(help_text="How to call `hereabouts` on the server, to load a region.")
    world_tiles = serializers.CharField()
    regions = Region(many=True, help_text="What is loaded, most recent first.")
