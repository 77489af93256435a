import json
from urllib.parse import urlsplit
from xml.etree.ElementTree import fromstring

import pytest
import shapely

from server.search import sought
from tests.support.worlds import HERE

KATU_1 = "1, Katu, Keskus, Alku, Maakunta, 00100, Suomi"


def at(x, y):
    return {"lon": HERE.lon + x / 1000, "lat": HERE.lat + y / 1000}


def box(west, south, east, north):
    return ",".join(str(number) for corner in (at(west, south), at(east, north)) for number in corner.values())


@pytest.fixture
def found(get):
    return lambda key="osm_id", **parameters: [each.get(key) for each in get("/nominatim/search", **parameters)]


def test_a_result(get):
    (cafe,) = get("/nominatim/search", q="Kahvila", addressdetails=1, extratags="True", namedetails=1, limit=1)
    assert cafe == {
        "place_id": cafe["place_id"],
        "licence": "Data © OpenStreetMap contributors, ODbL 1.0. http://osm.org/copyright",
        "osm_type": "node",
        "osm_id": 13,
        "lat": "60.1702000",
        "lon": "24.9370000",
        "category": "amenity",
        "type": "cafe",
        "place_rank": 30,
        "importance": 0.00001,
        "addresstype": "amenity",
        "name": "Kahvila",
        "display_name": "Kahvila, 3, Katu, Keskus, Alku, Maakunta, 00100, Suomi",
        "address": {
            "amenity": "Kahvila",
            "house_number": "3",
            "road": "Katu",
            "suburb": "Keskus",
            "town": "Alku",
            "state": "Maakunta",
            "ISO3166-2-lvl4": "FI-18",
            "postcode": "00100",
            "country": "Suomi",
            "country_code": "fi",
        },
        "extratags": {"wheelchair": "yes"},
        "namedetails": {"name": "Kahvila", "name:sv": "Kaféet"},
        "boundingbox": ["60.1701500", "60.1702500", "24.9369500", "24.9370500"],
    }


@pytest.mark.parametrize("path", ["search", "search/", "search.php", "search.php/"])
def test_every_spelling_of_the_path(get, path):
    assert get(f"/nominatim/{path}", q="Kahvila", format="json")[0]["class"] == "amenity"


def test_the_geojson_formats(get):
    feature = get("/nominatim/search", q="Taide", format="geojson")["features"][0]
    assert feature["bbox"] == [24.936, 60.168, 24.937, 60.169]
    assert feature["geometry"] == {"type": "Point", "coordinates": [24.9365, 60.1685]}
    reply = get("/nominatim/reverse", format="geocodejson", **at(0, 0.3))
    stated = reply["features"][0]["properties"]["geocoding"]
    assert {key: stated[key] for key in ("type", "label", "accuracy", "street", "district", "city", "admin")} == {
        "type": "house",
        "label": KATU_1,
        "accuracy": 11,
        "street": "Katu",
        "district": "Keskus",
        "city": "Alku",
        "admin": {"level8": "Alku", "level4": "Maakunta", "level2": "Suomi"},
    }


def test_xml(client, towns):
    asked = {"q": "Taide", "format": "xml", "addressdetails": 1, "extratags": 1, "namedetails": 1, "polygon_kml": 1}
    place = fromstring(client.get("/nominatim/search", asked).content).find("place")
    assert (place.get("osm_type"), place.get("display_name")[:15]) == ("way", "Taide <&> Ruoka")
    assert (place.findtext("town"), place.findtext("namedetails/name")) == ("Alku", "Taide <&> Ruoka")
    assert place.find("extratags/tag").attrib == {"key": "tourism", "value": "museum"}
    assert len(place.findtext("geokml/Polygon/outerBoundaryIs/LinearRing/coordinates").split()) == 5
    reverse = fromstring(client.get("/nominatim/reverse", at(0, 0.2)).content)
    assert (reverse.findtext("result"), reverse.findtext("addressparts/house_number")) == (KATU_1, "1")
    assert fromstring(client.get("/nominatim/reverse?lat=30&lon=-40").content).findtext("error") == "Unable to geocode"
    assert fromstring(client.get("/nominatim/reverse").content).findtext("code") == "400"
    assert fromstring(client.get("/nominatim/lookup?osm_ids=N10").content).tag == "lookupresults"


def test_more_url_leads_through_everything_once(client, towns):
    url, ids = "/nominatim/search?q=kiosk&format=xml&limit=25", []
    while places := (page := fromstring(client.get(url).content)).findall("place"):
        ids += [int(place.get("osm_id")) for place in places]
        url = urlsplit(page.get("more_url"))._replace(scheme="", netloc="").geturl()
    assert sorted(ids) == list(range(300, 360))


def test_shapes(get):
    shapes = {f"polygon_{name}": 1 for name in ("geojson", "text", "svg")}
    (museum,) = get("/nominatim/search", q="Taide", **shapes)
    expected = shapely.box(24.936, 60.168, 24.937, 60.169)
    assert shapely.from_geojson(json.dumps(museum["geojson"])).equals(expected)
    assert shapely.from_wkt(museum["geotext"]).equals(expected)
    assert museum["svg"].startswith("M 24.93")
    whole, simple = (
        get("/nominatim/lookup", osm_ids="W200", format="json", polygon_geojson=1, polygon_threshold=degrees)[0]
        for degrees in (0, 0.001)
    )
    assert (len(whole["geojson"]["coordinates"]), len(simple["geojson"]["coordinates"])) == (3, 2)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"q": "Katu 1, Loppu"}, [12]),
        ({"q": "1 Katu Alku"}, [10]),
        ({"q": KATU_1}, [10]),
        ({"q": "Katu 1, 2nd floor, 00200 Loppu, Finland"}, [12]),
        ({"q": "Katu 99, Loppu"}, [202]),
        ({"q": "Polku 7, Loppu"}, []),
        ({"q": "Polku 7 Stockholm"}, []),
        ({"q": "Katu 3"}, [13]),
        ({"q": "Katu 1, 00200"}, [12]),
        ({"q": "Katu, 00200"}, [202]),
        ({"q": "cafe, 00200"}, [15]),
        ({"q": "1 Katu Apt 4B, Loppu"}, [12]),
        ({"q": "Polku 7, FI"}, [11]),
        ({"q": "Polku 7, SE"}, []),
        ({"q": "2 B, Halli, Alku, 104, Suomi", "limit": 1}, [21]),
        ({"q": "75th Avenue, Loppu", "limit": 1}, [203]),
        ({"q": "5th Avenue"}, []),
        ({"q": "175 5th Avenue Loppu"}, []),
        ({"q": "cafe near 75th Avenue", "limit": 1}, [15]),
        ({"q": "Taied Ruoka"}, [14]),
        ({"q": "Open Now"}, [15]),
        ({"q": "cafe in Loppu"}, [15]),
        ({"q": "cafe, Alku"}, [13]),
        ({"q": "[amenity=cafe] Loppu"}, [15, 13]),
        ({"q": "[cafe] 60.170,24.981"}, [15, 13]),
        ({"q": "60.1702, 24.94"}, [10]),
        ({"q": "something to eat"}, []),
        ({"q": "concert"}, []),
        ({"q": ""}, []),
        ({"q": ", ,"}, []),
        ({"street": "1 Katu", "city": "Loppu", "country": "Finland"}, [12]),
        ({"street": "Katu 1", "city": "Början", "state": "Maakunta", "country": "FI"}, [10]),
        ({"street": "Katu 1", "postalcode": "00200"}, [12]),
        ({"street": "Katu", "postalcode": "00200"}, [202]),
        ({"street": "Katu 1", "postalcode": "FI-00200"}, [12]),
        ({"city": "Alku", "country": "fi"}, [102]),
        ({"street": "Katu 1", "city": "Loppu", "country": "Sweden"}, []),
        ({"street": "Katu 1", "city": "Loppu", "county": "Elsewhere"}, []),
        ({"amenity": "cafe", "city": "Loppu"}, [15]),
        ({"city": "Alku", "country": "Finland"}, [102]),
        ({"state": "Maakunta"}, [101]),
        ({"q": "cafe", "viewbox": box(45, 5, 35, -5)}, [15, 13]),
        ({"q": "cafe", "viewbox": box(-9, -5, 5, 5)}, [13, 15]),
        ({"q": "cafe", "viewbox": box(35, -5, 45, 5), "bounded": 1}, [15]),
        ({"q": "Kahvila", "countrycodes": "se,no"}, []),
        ({"q": "Kioski Apteekki", "countrycodes": "se,FI"}, [400]),
        ({"q": "Katuvuori", "layer": "natural"}, [16]),
        ({"q": "Katuvuori", "layer": "poi,railway"}, []),
        ({"q": "Keskus", "featureType": "settlement"}, [1]),
        ({"q": "Keskus", "featuretype": "city", "countrycodes": "fi"}, []),
        ({"q": "cafe", "exclude_place_ids": "N13"}, [15]),
        ({"q": "Rautio", "layer": "poi,railway"}, [17]),
        ({"q": "Rautio", "layer": "poi"}, [18]),
        ({"q": "Rautio", "layer": "poi,railway", "dedupe": 0}, [17, 18]),
    ],
)
def test_search(found, asked, expected):
    assert found(**asked) == expected


def test_a_postcode_is_a_place(found):
    assert (
        found("display_name", postalcode="00200")
        == found("display_name", q="00200")
        == ["00200, Loppu, Maakunta, Suomi"]
    )
    assert found(postalcode="00200", city="Alku") == found(postalcode="99999") == []


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        *(({"q": text}, "00200, Loppu, Maakunta, Suomi") for text in ("00200 Loppu", "FI-00200, Suomi", "00200-1234")),
        ({"q": "75001 Paris"}, "Paris, Île-de-France, France"),
        ({"city": "Paris", "postalcode": "75001", "country": "fr"}, "Paris, Île-de-France, France"),
        ({"q": "Brockton, MA"}, "Brockton, Massachusetts, United States"),
        ({"q": "Jackson, TN, USA"}, "Jackson, Tennessee, United States"),
        ({"city": "Springfield", "state": "IL"}, "Springfield, Illinois, United States"),
    ],
)
def test_a_town_with_a_postcode_or_a_code(found, asked, expected):
    assert found("display_name", limit=1, **asked) == [expected]


def test_a_filter_reaches_past_the_best_or_says_that_it_cannot(client, found, monkeypatch):
    kiosks = ",".join(f"N{id}" for id in range(300, 360))
    assert found(q="Kioski", exclude_place_ids=kiosks, countrycodes="fi") == [400]
    assert len(found(q="kiosk", limit=999)) == 50
    monkeypatch.setattr(sought, "MOST_TURNED_DOWN", 20)
    assert client.get("/nominatim/search", {"q": "Kioski", "exclude_place_ids": kiosks}).status_code == 400


def test_the_world_beyond_what_is_loaded(get, found):
    (paris,) = get("/nominatim/search", q="Paris", countrycodes="ca", limit=1)
    assert (paris["display_name"], "osm_id" in paris) == ("Paris, Ontario, Canada", False)
    assert "GeoNames" in paris["licence"]
    assert paris["place_id"] not in found("place_id", q="Paris", exclude_place_ids=paris["place_id"])
    sydney = get("/nominatim/reverse", lat=-33.87, lon=151.21, format="json")["address"]
    assert sydney == {"city": "Sydney", "state": "New South Wales", "country": "Australia", "country_code": "au"}
    assert get("/nominatim/reverse", lat=30, lon=-40, format="json") == {"error": "Unable to geocode"}


def test_languages(client, found):
    swedish = "Kaféet, 3, Gatan, Keskus, Början, Maakunta, 00100, Finland"
    assert found("display_name", q="Kahvila", limit=1, **{"accept-language": "en;q=0.5,sv-FI"}) == [swedish]
    by_header = client.get("/nominatim/search?q=Kahvila", headers={"accept-language": "sv,en;q=0.1"})
    assert by_header.json()[0]["display_name"] == swedish


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (at(0, 0.3), KATU_1),
        (at(1.3, 0), KATU_1),  # on Katu, though a house of Polku is nearer
        (at(-3, 0.2), "Kahvila, 3, Katu, Keskus, Alku, Maakunta, 00100, Suomi"),
        (at(-3, 0.2) | {"layer": "address"}, "3, Katu, Keskus, Alku, Maakunta, 00100, Suomi"),
        (at(0, 0.2) | {"layer": "poi"}, "Kahvila, 3, Katu, Keskus, Alku, Maakunta, 00100, Suomi"),
        (at(0, 0.2) | {"layer": "railway"}, "Rautio, Katu, Keskus, Alku, Maakunta, 00100, Suomi"),
        (at(17.5, 1), "Katu, Keskus, Alku, Maakunta, Suomi"),  # Raja is nearer, but in the next town
        (at(0, 15.1), "Katuvuori, Keskus, Alku, Maakunta, Suomi"),
        (at(58, 19), "Loppu, Maakunta, Suomi"),
        (at(2, 1) | {"zoom": 17}, "Polku, Keskus, Alku, Maakunta, 00100, Suomi"),
        (at(2, 1) | {"zoom": 16}, "Katu, Keskus, Alku, Maakunta, 00100, Suomi"),
        (at(2, 1) | {"zoom": 14}, "Keskus, Alku, Maakunta, Suomi"),
        (at(2, 1) | {"zoom": 10}, "Alku, Maakunta, Suomi"),
        (at(2, 1) | {"zoom": 5}, "Maakunta, Suomi"),
        (at(2, 1) | {"zoom": 3}, "Suomi"),
        (at(2, 1) | {"zoom": 0}, "Suomi"),
        (at(360_000, 0.2) | {"zoom": 22}, KATU_1),
    ],
)
def test_reverse(get, asked, expected):
    assert get("/nominatim/reverse", format="jsonv2", **asked)["display_name"] == expected


def test_in_a_large_building_its_own_address_or_door_comes_before_a_nearer_neighbour(get):
    spots = [(12.9, 10.2), (10.3, 12.7), (13.1, 10.2)]
    assert [get("/nominatim/reverse", format="json", **at(*spot))["osm_id"] for spot in spots] == [19, 21, 20]


def test_a_street_is_given_where_it_passes(get):
    street = get("/nominatim/reverse", format="json", **at(17.5, 1))
    assert (street["lon"], street["lat"]) == ("24.9575000", "60.1700000")


@pytest.mark.parametrize(("lat", "lon"), [(90, 0), (-90, 180), (-16.8, 180), (-16.8, -180)])
def test_reverse_at_the_edges_of_the_map(get, lat, lon):
    country = get("/nominatim/reverse", format="json", lat=lat, lon=lon).get("address", {}).get("country")
    assert (country == "Fiji") == (abs(lat) < 90)


def test_lookup_and_status(client, get):
    found = get("/nominatim/lookup", osm_ids="W102,N999999,n10,N900,W102", format="json")
    assert [each["display_name"] for each in found] == ["Alku, Maakunta, Suomi", KATU_1]
    assert client.get("/nominatim/status").content == b"OK"
    assert get("/nominatim/status.php", format="json").keys() == {
        "status",
        "message",
        "data_updated",
        "software_version",
    }


def test_a_callback(client, towns):
    reply = client.get("/nominatim/search?q=nothingness&json_callback=L.done_1")
    assert (reply.content, reply["content-type"]) == (b"L.done_1([])", "application/javascript; charset=utf-8")


@pytest.mark.parametrize(
    ("asked", "named"),
    [
        ("search?q=a&format=html", "format"),
        ("search?q=a&city=b", "city"),
        ("search?q=a&limit=many", "limit"),
        ("search?q=a&viewbox=1,2,3", "viewbox"),
        ("search?q=a&viewbox=1,2,3,nan", "viewbox"),
        ("search?q=a&countrycodes=fin", "countrycodes"),
        ("search?q=a&layer=roads", "layer"),
        ("search?q=a&featureType=village", "featureType"),
        ("search?q=a&exclude_place_ids=x", "id"),
        ("search?q=a&debug=1", "debug"),
        ("search?q=a&entrances=1", "entrances"),
        ("search?q=a&polygon_threshold=-1", "polygon_threshold"),
        ("search?q=a&json_callback=alert(1)", "json_callback"),
        (f"search?street=a&city={'b' * 400}", "300"),
        ("reverse?format=json&lat=91&lon=0", "lat"),
        ("reverse?format=json&lat=1", "lon"),
        ("reverse?format=json&lat=1&lon=1&osm_id=1", "osm_id"),
        ("lookup?format=json&osm_ids=X1", "id"),
        (f"lookup?format=json&osm_ids={','.join(f'N{id}' for id in range(51))}", "50"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(client, towns, asked, named):
    reply = client.get(f"/nominatim/{asked}")
    assert reply.status_code == reply.json()["error"]["code"] == 400
    assert named in reply.json()["error"]["message"]
