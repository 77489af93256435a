import pytest

from server.geo.box import Point
from server.geo.geodesic import distance
from tests.support.worlds import HERE, away

NEAR = HERE._asdict()


@pytest.fixture
def found(get):
    def call(path="api", key="osm_id", **parameters):
        return [feature["properties"].get(key) for feature in get(f"/photon/{path}", **parameters)["features"]]

    return call


def test_a_result(get):
    assert get("/photon/api/", q="taide ruo", lang="sv")["features"] == [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [24.9365, 60.1685]},
            "properties": {
                "osm_type": "W",
                "osm_id": 14,
                "osm_key": "amenity",
                "osm_value": "restaurant",
                "type": "house",
                "name": "Taide <&> Ruoka",
                "district": "Keskus",
                "city": "Början",
                "state": "Maakunta",
                "postcode": "00100",
                "country": "Suomi",
                "countrycode": "FI",
                "extent": [24.936, 60.169, 24.937, 60.168],
            },
        }
    ]
    assert get("/photon/api", q="taide ruo", geometry="true")["features"][0]["geometry"]["type"] == "Polygon"


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"q": "Katu 1, Loppu"}, [12]),
        ({"q": "katu", "layer": "street", **NEAR}, [200, 202]),
        ({"q": "katu", "layer": "street", **away(2_500)._asdict()}, [202, 200]),
        ({"q": "katu", "layer": "other"}, [16]),
        ({"q": "alk", "layer": ["city", "state"], "countrycode": "FI"}, [102]),
        ({"q": "katu", "layer": "street", "bbox": "24.97,60.1,25,60.2"}, [202]),
        ({"q": "kahvila", "countrycode": ["SE", "NO"]}, []),
        ({"q": "kios", "osm_tag": "amenity:pharmacy", **NEAR}, [400]),
        ({"q": "kios", "osm_tag": "amenity"}, [400]),
        ({"q": "kios", "osm_tag": ":pharmacy"}, [400]),
        ({"q": "kioski", "osm_tag": ["!shop", "!place"]}, [400]),
        ({"q": "kioski", "osm_tag": [":!kiosk", "!place"]}, [400]),
        ({"q": "kioski", "osm_tag": ["shop", "!shop:kiosk"]}, []),
        ({"q": "kioski", "osm_tag": "amenity:!cafe"}, [400]),
        ({"q": "kioski", "exclude": ["osm.shop", "osm.place"]}, [400]),
        ({"include": "osm.amenity.cafe,osm.amenity.pharmacy", **NEAR}, [13, 15, 400]),
        ({"include": ["osm.amenity", "osm.tourism"]}, [14]),
    ],
)
def test_search(found, asked, expected):
    assert found(**asked) == expected


def test_an_object_is_shown_as_the_tag_that_was_asked_for(found):
    assert found(key="osm_value", q="taide", osm_tag="tourism") == ["museum"]


def test_the_bias_weighs_fame_against_distance(found):
    near_paris_in_texas = {"q": "Paris", "lat": 33, "lon": -96, "limit": 1, "key": "countrycode"}
    assert found(location_bias_scale=0, **near_paris_in_texas) == ["US"]
    assert found(location_bias_scale=1, **near_paris_in_texas) == ["FR"]
    assert (found(zoom=12, **near_paris_in_texas), found(zoom=0, **near_paris_in_texas)) == (["US"], ["FR"])


def test_structured(found):
    assert found("structured", street="Katu", housenumber="1", city="Loppu", countrycode="FI") == [12]
    assert found("structured", district="Keskus", city="Alku") == [1]
    assert found("structured", "osm_value", postcode="00200") == ["postcode"]
    assert found("structured", "name", countrycode="SE") == ["Sweden"]


@pytest.mark.parametrize("whole", ["Katu 1 Loppu", "Katu 1, 00200 Loppu, Finland"])
def test_a_house_stays_while_the_rest_of_its_address_is_typed(found, whole):
    assert [length for length in range(9, len(whole) + 1) if 12 not in found(q=whole[:length])] == []


def test_reverse(get, found):
    assert found("reverse", lat=60.1702, lon=24.94) == [10]
    assert found("reverse", layer="city", **NEAR) == [102]
    assert found("reverse", osm_tag="amenity:cafe", limit=5, **NEAR) == [13]
    assert found("reverse", osm_tag="amenity:cafe", limit=5, radius=5, **NEAR) == [13, 15]
    assert found("reverse", "name", lat=-33.87, lon=151.21) == ["Sydney"]
    assert found("reverse", lat=-33.8, lon=151.21, radius=0.1) == []
    assert found("reverse", "name", lat=-33.87, lon=151.21, radius=5, limit=10) == ["Sydney"]

    as_dawarich_asks = get("/photon/reverse", lang="en", limit=10, radius=0.3, distance_sort="true", **NEAR)
    metres = [distance(HERE, Point(*each["geometry"]["coordinates"])) for each in as_dawarich_asks["features"]]
    assert metres == sorted(metres)
    assert len(metres) == 7
    assert metres[-1] <= 300


def test_status(get):
    assert get("/photon/status")["status"] == "Ok"


@pytest.mark.parametrize(
    ("asked", "named"),
    [
        ("api", "'q'"),
        ("api?q=a&radius=1", "radius"),
        ("api?q=a&lat=1", "lon"),
        ("api?q=a&limit=0", "limit"),
        ("api?q=a&bbox=1,4,2,3", "bbox"),
        ("api?q=a&layer=poi", "layer"),
        ("api?q=a&osm_tag=!", "osm_tag"),
        ("api?q=a&include=food.shop", "osm.KEY"),
        ("api?q=a&debug=true", "debug"),
        ("api?q=a&suggest_addresses=true", "suggest_addresses"),
        ("structured?housenumber=1", "street"),
        ("structured", "street"),
        ("reverse?lat=1&lon=1&radius=5001", "radius"),
        ("reverse?lat=1&lon=1&query_string_filter=a", "query_string_filter"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(client, towns, asked, named):
    reply = client.get(f"/photon/{asked}")
    assert reply.status_code == 400
    assert named in reply.json()["message"]
