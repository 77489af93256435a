"""A search as a file or a plain page, read back by other people's readers."""

import csv
import io
from xml.etree import ElementTree

import geopandas
import pytest
from django.test import override_settings

from tests.support.worlds import HERE, away, place, store

ODD = '=HYPERLINK("x") <b>&\x0b"Ä\\'
SEARCH = {"q": "cafe", "lat": HERE.lat, "lon": HERE.lon}


@pytest.fixture(scope="module", autouse=True)
def world(module_catalogue):
    store([place("Kulma", 100, "amenity/cafe"), place(ODD, 400, "amenity/cafe")])
    store([place("Staff room", 10, "amenity/cafe")], "staff", "members")


def fetch(client, ending, **more):
    reply = client.get(f"/api/v1/search.{ending}", SEARCH | more)
    assert reply.status_code == 200
    assert b"Staff room" not in reply.content
    return reply


@pytest.mark.parametrize(("ending", "name"), [("geojson", "name"), ("gpx", "name"), ("atom", "title")])
def test_gdal_reads_the_names_and_positions(client, tmp_path, ending, name):
    path = tmp_path / f"found.{'xml' if ending == 'atom' else ending}"
    path.write_bytes(fetch(client, ending).content)
    frame = geopandas.read_file(path, layer=0)
    assert [text.replace("\x0b", " ") for text in frame[name]] == ["Kulma", ODD.replace("\x0b", " ")]
    assert (frame.geometry[0].x, frame.geometry[0].y) == pytest.approx(away(100), abs=1e-6)


def test_in_csv_a_name_is_never_a_formula(client):
    rows = list(csv.DictReader(io.StringIO(fetch(client, "csv").content.decode("utf-8-sig"))))
    assert [row["name"] for row in rows] == ["Kulma", "'" + ODD.replace("\x0b", " ")]
    assert float(rows[0]["lat"]) == pytest.approx(HERE.lat, abs=1e-5)


def test_x3d_pillars_stand_to_scale_and_fall_with_rank(client):
    scene = ElementTree.fromstring(fetch(client, "x3d").content)
    first, second = (float(column.get("height")) for column in scene.iter("Cylinder"))
    assert first > second > 0
    east, _, south = map(float, scene.findall(".//Anchor/Transform")[1].get("translation").split())
    assert (east, south) == pytest.approx((300, 0), abs=0.5)
    assert list(scene.iter("Text"))[1].get("string") == r'"2. =HYPERLINK(\"x\") <b>& \"Ä\\"'


@pytest.mark.parametrize("ending", ["gpx", "atom", "x3d"])
def test_finding_nothing_is_still_a_document(client, ending):
    assert len(ElementTree.fromstring(fetch(client, ending, radius=1).content)) > 0


@pytest.mark.parametrize("ending", ["geojson", "gpx", "csv", "x3d"])
def test_a_download_does_not_hold_the_position_searched_from(client, ending):
    assert b"24.93123" not in fetch(client, ending, lon=24.93123, limit=1).content


def test_a_file_links_to_its_next_page_and_an_unknown_ending_is_named(client):
    following = fetch(client, "csv", limit=1).headers["Link"].partition(">")[0].lstrip("<")
    assert "HYPERLINK" in client.get(following).content.decode()
    assert "geojson, gpx" in client.get("/api/v1/search.kml").json()["detail"]


def test_the_opensearch_description_leads_to_results_and_suggestions(client):
    root = ElementTree.fromstring(client.get("/opensearch.xml").content)
    templates = {url.get("type"): url.get("template") for url in root.findall("{*}Url")}
    assert "Kulma" in client.get(templates["text/html"].format(searchTerms="kulma")).content.decode()
    suggested = client.get(templates["application/x-suggestions+json"].format(searchTerms="kulm")).json()
    assert (suggested[0], suggested[1][0]) == ("kulm", "Kulma")


def test_the_plain_page_speaks_the_readers_language_and_units(client):
    assert "Ergebnisse" in client.get("/search", SEARCH, headers={"accept-language": "fi, de;q=0.8"}).content.decode()
    assert "330 ft" in client.get("/search", SEARCH, headers={"accept-language": "en-US"}).content.decode()


def test_the_plain_page_explains_a_refusal(client):
    reply = client.get("/search", {"q": "<i>", "lat": 1})
    assert (reply.status_code, reply["Content-Type"]) == (400, "text/html; charset=utf-8")
    assert "Give both lat and lon" in reply.content.decode()
    assert "<i>" not in reply.content.decode()
    with override_settings(REQUIRE_SIGN_IN=True):
        assert client.get("/search", SEARCH).status_code == 401
