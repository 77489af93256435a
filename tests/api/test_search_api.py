import gzip
import json

import jsonschema
import pytest
from drf_spectacular.validation import validate_schema

from server.sources.osm.loading import load
from tests.support.worlds import HERE, node, osm_file, place, square, store, way

NEAR = {"lat": HERE.lat, "lon": HERE.lon}


@pytest.fixture(scope="module", autouse=True)
def town(module_catalogue, tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    objects = [
        node(1, 1, 0, amenity="cafe", name="Kahvila", name__sv="Kaféet", opening_hours="Mo-Fr 08:00-16:00"),
        square(2, 2, 0, 1, amenity="cafe", name="Paviljonki", addr__street="Katu", addr__housenumber="2"),
        node(3, 9, 0, amenity="cafe"),
        way(4, [1, 3], highway="residential", name="Katu"),
    ]
    load(osm_file(folder / "town.osm", *objects))
    store([place("Nowhere", kind="page", locations=())], "pages")
    secret = node(9, 0, 0, amenity="cafe", name="Secret", addr__street="Hidden", addr__housenumber="1")
    return load(osm_file(folder / "secret.osm", secret), visibility="private").source


def get(client, path, **parameters):
    reply = client.get(f"/api/v1/{path}", parameters)
    assert reply.status_code == 200, reply.content
    return reply.json()


def found(client, key="name", **parameters):
    return [feature["properties"][key] for feature in get(client, "search", **parameters)["features"]]


def test_a_result_is_a_feature(client):
    reply = get(client, "search", q="cafe", at="2026-03-02T09:00:00+02:00", **NEAR)
    feature = reply["features"][0]
    assert feature["geometry"] == {"type": "Point", "coordinates": [24.941, 60.17]}
    assert feature["properties"] == {
        "id": feature["id"],
        "kind": "place",
        "name": "Kahvila",
        "label": "Cafe",
        "categories": ["amenity/cafe"],
        "address": "Helsinki, Finland",
        "distance": 55.51,
        "open": True,
        "closes_at": "2026-03-02T16:00:00+02:00",
        "opens_at": None,
        "status": {},
        "status_reports": {},
        "also": [],
        "url": None,
        "source": "town",
        "source_id": "node/1",
        "tags": {"amenity": "cafe", "name": "Kahvila", "name:sv": "Kaféet", "opening_hours": "Mo-Fr 08:00-16:00"},
    }
    assert reply["credits"][0]["text"] == "© OpenStreetMap contributors"


def test_next_leads_through_every_page(client):
    page, seen = get(client, "search", q="cafe", limit=1, **NEAR), []
    while True:
        seen += [feature["properties"]["source_id"] for feature in page["features"]]
        if page["next"] is None:
            break
        page = client.get(page["next"]).json()
    assert seen == ["node/1", "way/2", "node/3"]


def test_parameters_select(client):
    assert found(client, q="cafe", radius=150, **NEAR) == ["Kahvila", "Paviljonki"]
    assert found(client, q="cafe", bbox="24.9425,60.1705,24.95,60.18") == ["Paviljonki"]
    assert found(client, kind="street,address", **NEAR) == ["Katu", "Katu 2"]
    assert found(client, source="pages") == ["Nowhere"]
    assert found(client, q="kahvila", lang="sv-FI", limit=1, **NEAR) == ["Kaféet"]
    assert found(client, "distance", q="cafe") == [None] * 3


def test_explain_gives_the_parts_of_the_score(client):
    score = found(client, "score", q="paviljonki", explain="true", **NEAR)[0]
    assert score["total"] == pytest.approx(score["text"] + score["prominence"] + score["profile"] + score["distance"])
    assert score["distance"] < 0 < score["text"]


@pytest.mark.parametrize(("q", "geometry"), [("paviljonki", "Polygon"), ("katu", "LineString"), ("Lisbon", "Point")])
def test_a_resource_has_its_full_geometry(client, q, geometry):
    result = get(client, "search", q=q, **NEAR)["features"][0]
    resource = get(client, f"resources/{result['id']}")
    assert resource["geometry"]["type"] == geometry
    assert resource["properties"]["point"] == result["geometry"]["coordinates"]


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ({"lat": 60.1702, "lon": 24.9422}, ["Katu 2", "Katu", "Helsinki", "Finland"]),
        ({"lat": -33.87, "lon": 151.21}, ["Sydney", "Australia"]),
        ({"lat": 30, "lon": -40}, []),
    ],
)
def test_reverse(client, position, expected):
    assert [feature["properties"]["name"] for feature in get(client, "reverse", **position)["features"]] == expected


def test_a_private_source_is_in_no_reply(client, town):
    replies = [
        get(client, "search", **NEAR),
        get(client, "search", q="secrets", **NEAR),
        get(client, "search", source="secret"),
        get(client, "reverse", **NEAR),
        get(client, "map"),
    ]
    assert not any(word in json.dumps(replies) for word in ('"secret"', "node/9", "Hidden"))
    assert client.get(f"/api/v1/resources/{town.resources.first().pk}").status_code == 404
    assert client.get(f"/tiles/{town.pk}/1/14/9327/4742").status_code == 404
    public = get(client, "map")["regions"][0]["tiles"]
    assert client.get(public.format(z=14, x=9327, y=4742)).status_code == 200


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("search?lat=91&lon=0", "lat"),
        ("search?lat=nan&lon=0", "lat"),
        ("search?lat=60,17&lon=24", "lat"),
        ("search?lat=60", "lon"),
        ("search?radius=5", "position"),
        ("search?lat=0&lon=0&radius=-1", "radius"),
        ("search?lat=0&lon=0&radius=inf", "radius"),
        ("search?bbox=1,2,3", "bbox"),
        ("search?bbox=0,5,1,4", "bbox"),
        ("search?bbox=nan,0,1,1", "bbox"),
        ("search?kind=pub", "kind"),
        ("search?limit=0", "limit"),
        ("search?limit=101", "limit"),
        ("search?at=soon", "at"),
        ("search?at=0001-01-01T00:00:00Z", "at"),
        ("search?lang=<b>", "lang"),
        ("search?cursor=xyz", "cursor"),
        ("search?cursor=é", "cursor"),
        ("search?q=%00", "q"),
        ("search?q=" + "a" * 5_000, "300"),
        ("search?q=" + "a+" * 100, "words"),
        ("reverse?lat=60", "lon"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_parameter_is_a_400_that_names_it(client, query, named):
    reply = client.get(f"/api/v1/{query}")
    assert (reply.status_code, reply["Content-Type"]) == (400, "application/problem+json")
    assert named in reply.json()["detail"]


@pytest.mark.parametrize(
    "q", ['"', '""', "*", "NEAR(", "a OR", "%", "'; --", "🦆", "\u202e", "#amenity/cafe", ":kind/x"]
)
def test_syntax_in_a_query_is_only_text(client, q):
    assert "Nowhere" not in found(client, q=q, **NEAR)


@pytest.mark.parametrize(
    "path", ["api/v1/resources/0", "api/v1/resources/g1", "api/v1/resources/" + "9" * 30, "api/v2", "tiles/world/1/2/0"]
)
def test_what_is_not_there_is_a_404(client, path):
    reply = client.get(f"/{path}")
    assert (reply.status_code, reply.json()["status"]) == (404, 404)


def test_replies_are_compressed_and_any_json_is_acceptable(client):
    reply = client.get("/api/v1/search?q=cafe", headers={"accept-encoding": "gzip", "accept": "application/geo+json"})
    assert json.loads(gzip.decompress(reply.content))["type"] == "FeatureCollection"


def strict(schema):
    """OpenAPI 3.0 as JSON Schema, with no undescribed property allowed."""
    if isinstance(schema, list):
        return list(map(strict, schema))
    if not isinstance(schema, dict):
        return schema
    converted = {key: strict(value) for key, value in schema.items() if key != "nullable"}
    if schema.get("type") == "object":
        converted.setdefault("additionalProperties", False)
    return {"anyOf": [converted, {"type": "null"}]} if schema.get("nullable") else converted


def test_replies_are_as_openapi_describes_them(client):
    description = get(client, "schema")
    validate_schema(description)
    replies = {
        "search": get(client, "search", q="katu", explain=1, limit=1, **NEAR),
        "reverse": get(client, "reverse", **NEAR),
        "resources/{id}": get(client, f"resources/{found(client, 'id', source='pages')[0]}"),
        "map": get(client, "map"),
    }
    for path, reply in replies.items():
        schema = description["paths"][f"/api/v1/{path}"]["get"]["responses"]["200"]["content"]["application/json"]
        jsonschema.validate(reply, {**schema["schema"], "components": strict(description["components"])})
