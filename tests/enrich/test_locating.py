import json

import jsonschema
import pytest
import shapely

from benchmarks.geoparsing import CORPORA, verdicts_on
from geonames import MAX_CHARACTERS
from server.accounts.viewers import Viewer
from server.catalog.models import Source
from server.common.errors import Refusal
from server.enrich.locating import locate, locate_area
from server.geo.box import Point
from server.geo.location import Location
from server.sources.osm.loading import load
from tests.support.worlds import HERE, away, node, osm_file, place, square, store, way

CAGLIARI, MILAN, VIENNA = Point(9.12, 39.23), Point(9.19, 45.46), Point(16.37, 48.21)
STREET, SECRET = Point(HERE.lon + 0.021, HERE.lat), away(1_500, 0)
FELL = Point(21.27, 69.31)


@pytest.fixture(scope="module", autouse=True)
def town(module_catalogue, tmp_path_factory):
    objects = [
        node(1, 20, 0),
        node(2, 22, 0),
        way(3, [1, 2], highway="residential", name="Lighthouse Street", name__fi="Majakkakatu"),
        node(4, -10, 0, tourism="museum", name="Herring Museum"),
        node(5, -12, 0, tourism="attraction", name="Monday"),
        node(6, -14, 0, amenity="cafe", name="Aino Virtanen"),
        square(7, -900, -300, 1_500, boundary="administrative", admin_level="4", name="Uusimaa"),
        square(8, 100, 100, 300, boundary="administrative", admin_level="6", name="Silakkamaa"),
    ]
    load(osm_file(tmp_path_factory.mktemp("town") / "town.osm", *objects))
    store([place("Bunker Street", kind="street", locations=(Location(*SECRET),))], "secret", "private")
    Source.objects.create(name="fells", type="geonames", visibility="public")
    store([place("Haltitunturi", source_id="659000", locations=(Location(*FELL),))], "fells")


def only(locations):
    (location,) = locations
    return location


def geoparse(client, status=200, **body):
    reply = client.post("/api/v1/geoparse", body, content_type="application/json")
    assert reply.status_code == status, reply.content
    return reply.json()


def test_a_town_is_a_point_as_exact_as_the_town_is_small():
    location = only(locate("Floods in Cagliari", "Roads are shut."))
    assert location.wkb is None
    assert location.distance_from(CAGLIARI) < location.precision < 10_000


def test_a_country_is_its_area():
    location = only(locate("Italy raises the pension age"))
    assert location.distance_from(CAGLIARI) == location.distance_from(MILAN) == 0 < location.distance_from(VIENNA)
    assert location.precision > 100_000


def test_the_home_may_be_a_country():
    assert only(locate("Incendio en León", home="ES")).lon == pytest.approx(-5.57, abs=0.1)
    assert only(locate("Incendio en León", home="mx")).lon == pytest.approx(-101.7, abs=0.1)
    with pytest.raises(Refusal, match="two-letter code"):
        locate("Incendio en León", home="Spain")


def test_a_long_item_is_placed_by_its_start():
    assert only(locate("Floods in Cagliari", "More rain is due. " * 100_000)).distance_from(CAGLIARI) < 5_000


@pytest.mark.parametrize(
    ("title", "home"),
    [
        ("Crash on Lighthouse Street in Helsinki", None),
        ("Crash on Lighthouse St in Helsinki", None),
        ("Crash on Lighthouse Street", Location(*HERE)),
        ("Majakkakatu suljettu Helsingissä", None),
    ],
)
def test_a_loaded_street_sharpens_its_town(title, home):
    location = only(locate(title, home=home))
    assert location.distance_from(STREET) < 1
    assert location.precision < 100


def test_a_street_says_nothing_without_its_town():
    assert locate("Crash on Lighthouse Street") == ()
    assert only(locate("Crash on Lighthouse Street in Cagliari", home=Location(*HERE))).distance_from(CAGLIARI) < 5_000


def test_a_landmark_sharpens_but_a_word_or_a_shop_does_not():
    assert only(locate("Fire at the Herring Museum in Helsinki")).lon == pytest.approx(HERE.lon - 0.01)
    assert only(locate("Aino Virtanen speaks in Helsinki on Monday")) == only(locate("Fire in Helsinki"))


def test_only_what_the_viewer_may_see_sharpens(client):
    title = "Crash on Bunker Street in Helsinki"
    assert only(locate(title, viewer=Viewer.OPERATOR)).distance_from(SECRET) < 1
    assert locate(title) == locate("Crash in Helsinki")
    assert [feature["properties"]["name"] for feature in geoparse(client, text=title)["features"]] == ["Helsinki"]


def test_a_loaded_geonames_record_is_known_from_afar(client):
    (feature,) = geoparse(client, text="Hiker rescued near Haltitunturi")["features"]
    assert (feature["properties"]["geonames_id"], feature["geometry"]["coordinates"]) == (659000, list(FELL))


def test_a_warnings_area_is_a_shape():
    province = only(locate_area("Provincia di Cagliari", "IT"))
    assert province.distance_from(CAGLIARI) == 0 < province.distance_from(Point(8.56, 40.73))
    assert only(locate_area("Stadt Köln", "de")).distance_from(Point(7.0, 50.94)) == 0
    assert locate_area("Atlantis", "IT") == ()


def test_the_issuers_home_tells_namesakes_apart():
    assert locate_area("Washington County", "US") == ()
    county = only(locate_area("Washington County", "US", home=Location(-122.68, 45.52)))
    assert county.distance_from(Point(-122.99, 45.52)) == 0


def test_a_loaded_boundary_beats_the_gazetteers_guess():
    drawn = shapely.box(HERE.lon - 0.9, HERE.lat - 0.3, HERE.lon + 0.6, HERE.lat + 1.2)
    for location in (only(locate_area("Uusimaa", "FI")), only(locate("Snow across Uusimaa"))):
        assert location.geometry.symmetric_difference(drawn).area < 1e-6
    assert only(locate_area("Silakkamaa", "FI")).geometry.area == pytest.approx(0.09)
    assert locate_area("Silakkamaa", "SE") == ()


def test_the_reply_is_as_documented(client):
    text = "🌊 Floods in Cagliari, Italy"
    reply = geoparse(client, text=text)
    town, country = (feature["properties"] for feature in reply["features"])
    assert (text[town["start"] : town["end"]], town["name"], town["geonames_id"]) == ("Cagliari", "Cagliari", 2525473)
    assert (country["kind"], country["confidence"] > 0.9) == ("country", True)
    assert [each["properties"]["name"] for each in reply["focus"]] == ["Cagliari"]
    components = client.get("/api/v1/schema", headers={"accept": "application/json"}).json()["components"]
    assert town.keys() == components["schemas"]["MentionedPlace"]["properties"].keys()
    jsonschema.validate(
        town | {"resource": ""}, {"$ref": "#/components/schemas/MentionedPlace", "components": components}
    )


def test_a_streets_feature_leads_to_its_resource(client):
    reply = geoparse(client, text="Crash on Lighthouse Street", lat=HERE.lat, lon=HERE.lon)
    (focus,) = reply["focus"]
    assert focus["geometry"]["type"] == "LineString"
    resource = client.get(f"/api/v1/resources/{focus['properties']['resource']}").json()
    assert resource["properties"]["name"] == "Lighthouse Street"
    assert any("OpenStreetMap" in credit["text"] for credit in reply["credits"])


def test_finding_nothing_is_no_error(client):
    assert geoparse(client, text="")["features"] == geoparse(client, text="Hello there")["focus"] == []


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({}, "text"),
        ({"text": ["Paris"]}, "text"),
        ({"text": "a" * (MAX_CHARACTERS + 1)}, str(MAX_CHARACTERS)),
        ({"text": "Paris", "lat": 1}, "lat and lon"),
        ({"text": "Paris", "lat": 91, "lon": 0}, "lat"),
        ({"text": "Paris", "country": "ZZ"}, "two-letter code"),
        ({"text": "Paris", "lang": "!"}, "language code"),
    ],
)
def test_bad_input_is_explained(client, body, complaint):
    assert complaint in geoparse(client, 400, **body)["detail"]


@pytest.mark.samples
@pytest.mark.parametrize(("file", "target"), CORPORA.values())
def test_labelled_news_meets_the_target(client, samples, file, target):
    held_out = [json.loads(line) for line in (samples / "text" / file).read_bytes().splitlines()[1::2]]
    verdicts = [
        is_right
        for article in held_out
        for is_right, _ in verdicts_on(geoparse(client, text=article["text"])["features"], article["places"])
    ]
    assert 2 * sum(verdicts) / (len(verdicts) + sum(len(article["places"]) for article in held_out)) >= target


def test_of_two_states_namesakes_a_warning_means_the_one_beside_its_other_areas():
    found = locate_area("Arlington; Fairfax; Montgomery", "US", regions=["Virginia", "Maryland"])
    assert sorted(round(area.lat) for area in found) == [39, 39, 39]
