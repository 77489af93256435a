"""Unchanged clients against a running server, which has the demo city."""

import pyogrio
import pytest
from geopy.exc import GeocoderQueryError
from geopy.geocoders import Nominatim, Photon

STOCKMANN = (60.1683, 24.9423)
AROUND = [(60.166, 24.938), (60.171, 24.946)]


def geocoder(kind, server, path):
    domain = f"{server.url.removeprefix('http://')}/{path}"
    return kind(domain=domain, scheme="http", user_agent="tests", timeout=60, proxies={})


def test_geopy_s_nominatim(demo_server):
    nominatim = geocoder(Nominatim, demo_server, "nominatim")
    house = nominatim.geocode("Mannerheimintie 5, 00100 Helsinki, Finland", addressdetails=True, country_codes="fi")
    address = house.raw["address"]
    assert (address["road"], address["house_number"], address["city"]) == ("Mannerheimintie", "5", "Helsinki")
    assert nominatim.geocode({"street": "5 Mannerheimintie", "city": "Helsinki"}).address.count("5, ") == 1
    assert nominatim.reverse(house.point).raw["address"]["house_number"] == "5"
    assert nominatim.reverse(STOCKMANN, zoom=10, language="sv").address.startswith("Helsingfors")
    cafes = nominatim.geocode("cafe", exactly_one=False, limit=20, viewbox=AROUND, bounded=True, extratags=True)
    assert len(cafes) == 20
    assert all(cafe.raw["type"] == "cafe" and 60.166 <= cafe.latitude <= 60.171 for cafe in cafes)
    assert nominatim.geocode("Stockmann", geometry="wkt", namedetails=True).raw["geotext"].startswith("POLYGON")
    assert nominatim.geocode("Helsinki", featuretype="city").raw["type"] == "city"
    assert nominatim.geocode("Qwxzv 12, Zzyqw") is None
    assert nominatim.reverse((30, -40)) is None
    with pytest.raises(GeocoderQueryError):
        nominatim.geocode("cafe", country_codes="Finland")


def test_geopy_s_photon(demo_server):
    photon = geocoder(Photon, demo_server, "photon")
    store = photon.geocode("stockman", location_bias=STOCKMANN, osm_tag=["shop:department_store"], bbox=AROUND)
    assert store.address.startswith("Stockmann, 52, Aleksanterinkatu")
    assert (
        photon.geocode("Mannerheimintie", language="sv", osm_tag="highway").raw["properties"]["name"]
        == "Mannerheimvägen"
    )
    assert photon.reverse(STOCKMANN).raw["properties"]["city"] == "Helsinki"
    assert len(photon.reverse(STOCKMANN, exactly_one=False, limit=5)) == 5
    assert photon.geocode("Qwxzv Zzyqw") is None


def test_gdal_reads_every_place(demo_server, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    source = f"OAPIF:{demo_server.url}/ogc/"
    assert [name for name, _ in pyogrio.list_layers(source)] == ["places", "pages", "events"]
    places = pyogrio.read_dataframe(source, layer="places", fid_as_index=True)
    at_once = demo_server.http.get("/ogc/collections/places/items?limit=10000").json()["features"]
    assert list(places.index) == [feature["id"] for feature in at_once]
    assert len(places) > 2_000
    inside = pyogrio.read_dataframe(source, layer="places", bbox=(24.94, 60.167, 24.945, 60.17), fid_as_index=True)
    assert list(inside.index) == list(places.cx[24.94:24.945, 60.167:60.17].index)
    assert "Stockmann" in set(inside["name"])
    assert len(pyogrio.read_dataframe(source, layer="places", where="kind = 'street'")) == sum(
        places["kind"] == "street"
    )


def test_a_key_and_a_query_stay_out_of_the_log(demo_server):
    assert demo_server.http.get("/nominatim/search?q=Kalevankatu&key=not-for-the-log").status_code == 401
    assert demo_server.http.get("/photon/api?q=Kalevankatu").is_success
    log = demo_server.log.read_text()
    assert "nominatim" in log
    assert "not-for-the-log" not in log
    assert "Kalevankatu" not in log
