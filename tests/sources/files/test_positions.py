import json

import pytest

from server.common.errors import Refusal
from server.geo.box import Point
from server.geo.geodesic import distance
from server.sources.files import layout, loading
from tests.support.tables import load, loaded, saved

pytestmark = pytest.mark.usefixtures("catalogue")

MADRID, CHICAGO, WARSAW = Point(-3.7, 40.42), Point(-87.63, 41.88), Point(21.01, 52.23)


def where(tmp_path, table, **options):
    return loaded(saved(tmp_path / "a.csv", table), **options)[0].locations[0].point


def geojson(coordinates, **properties):
    feature = {"type": "Feature", "properties": properties, "geometry": {"type": "Point", "coordinates": coordinates}}
    return json.dumps({"type": "FeatureCollection", "features": [feature]})


@pytest.mark.parametrize(
    ("header", "row", "crs"),
    [
        ("N (ETRS-TM30);E (ETRS-TM30)", "4474600;440600", "25830"),
        ("UTMX;UTMY", "440600;4474600", "25830"),
        ("XETRS89;YETRS89", "440600;4474600", "25830"),
        ("Szer. geogr.;Dł. geogr.", "40,42;-3,70", ""),
        ("lat;lon", "40.42;-3.7\nB;Madrid;-;-\nC;Madrid;n/a;n/a", ""),
        ("lat;lon", "40°25'12N;3°42'O", ""),
        ("position", "40°25'12N 3°42'O", ""),
        ("Latitude (N);Longitude (W)", "40.42;3.7", ""),
        ("Latitude (N);Longitude (W)", "40.42;-3.7", ""),
    ],
)
def test_coordinates_are_used_rather_than_the_town(tmp_path, header, row, crs):
    assert distance(where(tmp_path, f"name;town;{header}\nA;Madrid;{row}", crs=crs), MADRID) < 100


def test_coordinates_are_used_that_begin_only_after_the_sample(tmp_path, monkeypatch):
    for module in (layout, loading):
        monkeypatch.setattr(module, "CHUNK_ROWS", 2)
    assert where(tmp_path, "name;town;lat;lon\nB;Madrid;;\nC;Madrid;;\nA;Madrid;40.42;-3.7") == MADRID


@pytest.mark.parametrize(
    ("header", "row"),
    [("a;b", "40,42011;-3,70011"), ("a;b", "440600;4474600"), ("lat;lon", "40.4201 P;3.7001 L"), ("MGRS", "30TVK4074")],
)
def test_coordinates_are_not_dropped_in_silence(tmp_path, header, row):
    table = f"name;town;{header}\nA;Madrid;{row}"
    with pytest.raises(Refusal, match=r"may hold coordinates.*--lat-column none"):
        where(tmp_path, table)
    assert distance(where(tmp_path, table, lat_column="none"), MADRID) < 1_000


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("Phone;Fax", "6123456;6123457", "6223456;6223457"),
        ("Visitors;Loans", "120000;950000", "480000;310000"),
        ("Länge;Breite", "1250,5;1000,5", "1350,5;1100,5"),
        ("Coordinator;Share;Rate", "555 123456;0.12345;0.54321", "555 654321;0.22345;0.64321"),
    ],
)
def test_other_numbers_are_not_taken_for_coordinates(tmp_path, header, one, other):
    assert distance(where(tmp_path, f"name;town;{header}\nA;Madrid;{one}\nB;Madrid;{other}"), MADRID) < 1_000


def test_a_first_row_of_data_is_not_taken_for_the_header(tmp_path):
    with pytest.raises(Refusal, match="no row of column names"):
        where(tmp_path, "Town Hall;40.4201;-3.7001\nMadrid;40.4301;-3.7101")


def test_a_crs_is_not_ignored(tmp_path):
    with pytest.raises(Refusal, match="--crs would go unused"):
        where(tmp_path, "name;town\nA;Madrid", crs="25830")


def test_o_is_east_or_west_by_evidence_or_is_asked(tmp_path):
    def lon(name, rows, **options):
        return loaded(saved(tmp_path / name, f"name;town;lat;lon\n{rows}"), **options)[0].locations[0].lon

    assert lon("town.csv", "A;Münster;51°57'N;7°30'O") == 7.5
    assert lon("sea.csv", "A;;52°30'N;13°30'O") == 13.5
    assert lon("letters.csv", "A;;47°N;0°30'O\nB;;47°N;0°30'E") == -0.5
    with pytest.raises(Refusal, match=r"may be west.*--order lat,-lon"):
        lon("open.csv", "A;;47°N;0°30'O")
    assert lon("open.csv", "A;;47°N;0°30'O", order="lat,-lon") == -0.5


@pytest.mark.parametrize(
    ("table", "given", "advice", "answer", "meant"),
    [
        (
            "town;lat;lon\nMadrid;-3.7;40.42",
            {},
            '--lat-column "lon"',
            {"lat_column": "lon", "lon_column": "lat"},
            MADRID,
        ),
        ("country;lat;lon\nSpain;40.42;3.7", {}, "--order lat,-lon", {"order": "lat,-lon"}, MADRID),
        ("state;lat;lon\nIL;41.88;87.63", {}, "--order lat,-lon", {"order": "lat,-lon"}, CHICAGO),
        ("address;latlon\n1 Main St, Chicago;41.88 87.63", {}, "--order lat,-lon", {"order": "lat,-lon"}, CHICAGO),
        ("town;latlon\nMadrid;-3.7 40.42", {}, "give --order lon,lat", {"order": "lon,lat"}, MADRID),
        (geojson([40.42, -3.7], city="Madrid"), {}, "give --order lat,lon", {"order": "lat,lon"}, MADRID),
        (
            "town;X;Y\nWarszawa;486757;637382",
            {"crs": "2180"},
            'km from there.*--lat-column "X"',
            {"lat_column": "X", "lon_column": "Y"},
            WARSAW,
        ),
        ("town;X;Y\nMadrid;440600;4474600", {"crs": "25831"}, "the right CRS", {"crs": "25830"}, MADRID),
    ],
    ids=range(8),
)
def test_positions_that_contradict_their_addresses_are_asked_about(tmp_path, table, given, advice, answer, meant):
    with pytest.raises(Refusal, match=advice):
        where(tmp_path, table, **given)
    assert distance(where(tmp_path, table, **given | answer), meant) < 500


def test_a_loaded_postcode_is_a_witness_too(tmp_path):
    load(saved(tmp_path / "ES.txt", "ES\t28013\tMadrid\tMadrid\t01\t\t\t\t\t40.42\t-3.7\t6\n"))
    with pytest.raises(Refusal, match="another sign"):
        where(tmp_path, "name;postcode;lat;lon\nA;28013;40.42;3.7")


def test_positions_stand_that_are_confirmed_or_that_no_mistake_explains(tmp_path):
    assert where(tmp_path, "town;lat;lon\nMadrid;40.42;3.7", order="lat,lon") == (3.7, 40.42)
    report = load(saved(tmp_path / "owners.csv", "name;town;lat;lon\nA;Madrid;52.23;21.01"))
    assert "check the positions, as a row of Madrid is" in report.notes[0]


def test_degrees_that_a_spreadsheet_has_damaged_are_named(tmp_path):
    with pytest.raises(Refusal, match=r"45.068.431 seems to be degrees that have lost their decimal mark"):
        where(tmp_path, "name;Latitudine;Longitudine\nA;45.068.431;7.684.312")


@pytest.mark.parametrize("coordinates", [["-3.7", "40.42"], ["-3,7", "40,42"], [-3.7, " 40.42"]])
def test_geojson_may_quote_its_coordinates(tmp_path, coordinates):
    assert where(tmp_path, geojson(coordinates, name="A")) == MADRID
