import pytest
from drf_spectacular.validation import validate_schema

from server.catalog.models import Resource
from server.search import inventory
from server.sources.removal import remove
from tests.support.worlds import place, store


def link(document, relation):
    return next((each["href"] for each in document["links"] if each["rel"] == relation), None)


def pages(client, url):
    while url:
        yield (page := client.get(url).json())["features"]
        url = link(page, "next")


def test_the_way_that_qgis_takes(client, get):
    landing = get("/ogc")
    described = client.get(link(landing, "service-desc"))
    assert described["content-type"] == "application/vnd.oai.openapi+json;version=3.0"
    validate_schema(described.json())
    assert described.json()["components"]["parameters"]["limit"]["schema"]["maximum"] == 10_000
    assert (
        "http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/core" in get(link(landing, "conformance"))["conformsTo"]
    )
    collections = get(link(landing, "data"))["collections"]
    assert [each["id"] for each in collections] == ["places", "pages", "events"]
    for collection in collections:
        assert get(link(collection, "self")) == collection
        reply = client.get(link(collection, "items"), {"limit": 99_999})
        assert reply["content-type"] == "application/geo+json"
        features = reply.json()["features"]
        columns = described.json()["components"]["schemas"][collection["id"]]["properties"]["properties"]["required"]
        assert {tuple(feature["properties"]) for feature in features} == {tuple(columns)}
        alone = get(f"{link(collection, 'items')}/{features[0]['id']}")
        assert alone == features[0] | {"links": alone["links"]}


@pytest.mark.parametrize("most_from_the_index", [20_000, 3])
def test_paging_gives_everything_once_while_the_catalogue_changes(client, towns, monkeypatch, most_from_the_index):
    monkeypatch.setattr(inventory, "MOST_FROM_THE_INDEX", most_from_the_index)
    paging = pages(client, "/ogc/collections/places/items?limit=7")
    seen = next(paging)
    store([place("New", 10), place("Unlocated", locations=())], "new")
    expected = sorted(Resource.objects.filter(source__name__in=["towns", "new"]).values_list("id", flat=True))
    seen += [feature for page in paging for feature in page]
    remove("new")
    assert [feature["id"] for feature in seen] == expected


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("places/items?bbox=24.979,60.1701,24.982,60.171", {"Katu 1", "Open Now"}),
        ("places/items?bbox=24.979,60.1701,-5,24.982,60.171,5&kind=address", {"Katu 1"}),
        ("places/items?bbox=170,-10,-170,10", set()),
        ("places/items?source=secret", set()),
        ("pages/items?bbox=0,0,1,1", {"Kahvila's story"}),
        ("pages/items?datetime=2090-05-01", {"Kahvila opens", "Kahvila's story"}),
        ("pages/items?datetime=2090-05-02/..", {"Kahvila's story"}),
        ("events/items?datetime=2090-05-03T00:00:00Z", {"Kahvila concert"}),
        ("events/items?datetime=2090-05-04T15:00:01+03:00/", {"Market"}),
        ("events/items?datetime=../2090-05-10T12:00:00Z", {"Kahvila concert", "Market"}),
        ("events/items?bbox=25,60,26,61&f=json", {"Market"}),
    ],
)
def test_filters(client, towns, asked, expected):
    found = pages(client, f"/ogc/collections/{asked}&limit=1")
    assert {feature["properties"]["name"] for page in found for feature in page} == expected


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ("collections/nothing", 404),
        ("collections/nothing/items", 404),
        ("collections/places/items/0", 404),
        ("collections/places/items/99999999999999999999", 404),
        ("collections/places/items?limit=0", 400),
        ("collections/places/items?bbox=1,2,3", 400),
        ("collections/places/items?datetime=soon", 400),
        ("collections/places/items?datetime=2030-01-02/2030-01-01", 400),
        ("collections/places/items?kind=event", 400),
        ("collections/places/items?offset=10", 400),
        ("collections/places/items?bbox-crs=EPSG:3857", 400),
        ("collections?f=html", 400),
    ],
)
def test_refusals(client, towns, asked, status):
    reply = client.get(f"/ogc/{asked}")
    assert (reply.status_code, set(reply.json())) == (status, {"code", "description"})
