import gzip
import unicodedata

import pytest
from pyproj import Transformer

from server.catalog import staging
from server.catalog.models import Source
from server.common.errors import Refusal
from server.geo.box import Point
from server.geo.geodesic import distance
from server.sources import running
from tests.support.tables import cafes, held_by, load, loaded, saved, zipped
from tests.support.worlds import HERE, names

pytestmark = pytest.mark.usefixtures("catalogue")

CLEAN = "Name,Type,Latitude,Longitude\nCafé Öljy,cafe,60.17,24.94\nKirjasto,library,60.18,24.95\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def essence(records):
    return [(each.source_id, each.name, each.categories, each.locations, each.address) for each in records]


@pytest.mark.parametrize(
    "variant",
    [
        EUROPEAN,
        EUROPEAN.replace(";", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
        CLEAN.replace("Name,Type,Latitude,Longitude", "NAME ,type,LATITUDE,longitude"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + EUROPEAN,
        "Names and addresses, by type\n\n" + EUROPEAN,
        "Name of the export:,Places,,\nType:,Public,,\n,,,\n" + CLEAN,
        "What,,Where,\n" + CLEAN,
        CLEAN.replace("\n", ",\n\n,,,\n  \n"),
        unicodedata.normalize("NFD", CLEAN),
        ("Öffentliche Plätze, Büchereien und Cafés à la française\n" + EUROPEAN).encode("cp1252"),
        EUROPEAN.replace(";", "\t").encode("utf-16"),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("60.17,24.94", "60°10′12″N,24°56'24''E"),
    ],
    ids=range(18),
)
def test_a_table_as_people_save_it_gives_the_same_result(tmp_path, variant):
    clean = loaded(saved(tmp_path / "clean.csv", CLEAN))
    assert [(each.name, each.categories[0], each.locations[0].point) for each in clean] == [
        ("Café Öljy", "amenity/cafe", (24.94, 60.17)),
        ("Kirjasto", "amenity/library", (24.95, 60.18)),
    ]
    assert essence(loaded(saved(tmp_path / "variant.csv", variant))) == essence(clean)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Bezeichnung;Geogr. Breite;Geogr. Länge", "Aalto;60,1700;24,9400"),
        ("Nom du site;Nom commune;Coordonnées GPS", "Aalto;Helsinki;60.17, 24.94"),
        ("LONGITUD;LATITUD;NOMBRE", "24.94;60.17;Aalto"),
        ("toimipaikan_nimi;leveysaste;pituusaste", "Aalto;60.17;24.94"),
        ("Straßenname;Schulname;WGS84_Lat;WGS84_Lon", "Weg;Aalto;60.17;24.94"),
        ("Название;Широта;Долгота", "Aalto;60.17;24.94"),
        ("stationName;stationLatitude;stationLongitude", "Aalto;60.17;24.94"),
        ("naam;X;Y;lat;lng", "Aalto;385700;6672100;60.17;24.94"),
        ("nome;Länge;Breite;ylat;xlong", "Aalto;12,5;3;60.17;24.94"),
        ("Museum;Toilets;lat;lon", "Aalto Hall;yes;60.17;24.94"),
        ("district_name;lat;lon", "Aalto;60.17;24.94"),
        ("Nazwa;Szerokość geograficzna;Długość geograficzna", "Aalto;60,17;24,94"),
        ("name;Location 1", 'Aalto;"1 Main St\nHelsinki\n(60.17, 24.94)"'),
        ("name;lonlat", "Aalto;24.94,60.17"),
        ("name;somewhere", "Aalto;N 60°10.2' E 24°56.4'"),
        ("name;Koordinaten", "Aalto;60,17 24,94"),
        ("name;coordinates", "Aalto;[24.94, 60.17]"),
        ("name;WKT", "Aalto;POINT (24.94 60.17)"),
        ("name;geo_shape", 'Aalto;"{""type"": ""Point"", ""coordinates"": [24.94, 60.17]}"'),
    ],
)
def test_columns_are_found_under_their_usual_names(tmp_path, header, row):
    (record,) = loaded(saved(tmp_path / "one.csv", f"{header}\n{row}\n"))
    assert (record.name.split()[0], record.locations[0].point) == ("Aalto", HERE)


@pytest.mark.parametrize(
    ("table", "question", "answer"),
    [
        ("name,x,y\nA,385700,6672126", "does not state its CRS.*--crs", {"crs": "EPSG:3067"}),
        (
            "start_lat,start_lon,end_lat,end_lon\n1.5,1.5,60.17,24.94",
            "Several columns.*--lat-column",
            {"lat_column": "END_LAT", "lon_column": "end_lon"},
        ),
        ("name,X,Y\nA,60.17,24.94", "usually the longitude", {"lat_column": "X", "lon_column": "Y"}),
        ("a,b,c\nA,60.17,24.94", 'columns are "a", "b", "c".*--lat-column', {"lat_column": "b", "lon_column": "c"}),
        ("name,from,to\nA,1.5001 1.5001,60.1701 24.9401", "Several.*--position-column", {"position_column": "to"}),
    ],
)
def test_what_is_unclear_is_asked_and_the_option_settles_it(tmp_path, table, question, answer):
    path = saved(tmp_path / "unclear.csv", table)
    with pytest.raises(Refusal, match=question):
        load(path)
    assert not Source.objects.exists()
    assert distance(loaded(path, **answer)[0].locations[0].point, HERE) < 20


def test_two_coordinates_that_fit_either_way_are_not_guessed(tmp_path):
    path = saved(tmp_path / "rhine.csv", "name;position\nA;45.4642, 44.7866\nB;41.7151, 44.8271")
    with pytest.raises(Refusal, match="--order"):
        load(path)
    assert loaded(path, order="lat,lon")[1].address.town == "Tbilisi"


@pytest.mark.parametrize("written", ["{:.1f}", "{:,.1f}", "{:_.1f}"])
def test_projected_coordinates_may_be_grouped(tmp_path, written):
    x, y = (
        written.format(each).replace("_", "\xa0") for each in Transformer.from_crs(4326, 3067).transform(60.17, 24.94)
    )
    (record,) = loaded(saved(tmp_path / "grid.csv", f"name;x;y\nA;{x};{y}"), crs="3067")
    assert distance(record.locations[0].point, HERE) < 0.2


@pytest.mark.parametrize(
    ("table", "options", "reason"),
    [
        ("name,lat,lon\nA,139.7,35.6", {}, "other way round"),
        ("name,x,y\nA,6672126,385700", {"crs": "EPSG:3067"}, "other way round"),
        ("name;x;y\nA;181,486;456,171", {"crs": "EPSG:28992"}, "decimals or thousands"),
        (CLEAN, {"crs": "EPSG:3067"}, "are degrees"),
        (CLEAN, {"crs": "Finnish"}, "not a known CRS"),
        (CLEAN, {"name_column": "Nimi"}, '--name-column names "Nimi"'),
        (CLEAN, {"category": "zzyzx"}, "--category does not know"),
        (CLEAN, {"layer": "other"}, 'no layer "other"'),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not text in utf-8"),
        ("name;lat;lon\nCafé Müller;1;1".encode("cp1252"), {}, "too few accents.*--encoding"),
        (CLEAN.replace("Café", '"Café'), {}, "opens in line 2 is not closed"),
        ("Kahvila,60.1712,24.9412\nBaari,60.1713,24.9413", {}, "no row of column names"),
        ("name,lat,lon\n", {}, "no places"),
        ("name,lat,lon\nA,0,0", {}, "None of its rows.*line 2"),
        ("", {}, "is empty"),
        ("<!DOCTYPE html><html><body>Sign in", {}, "web page"),
        (gzip.compress(CLEAN.encode())[:-20], {}, "cut short"),
        ('// exported\n[{"name": "A", "lat": 1, "lon": 2}]', {}, "not valid JSON.*line 1"),
        ('```json\n{"type": "FeatureCollection", "features": []}\n```', {}, "not valid JSON.*line 1"),
    ],
    ids=range(19),
)
def test_a_bad_file_says_why_and_loses_nothing(tmp_path, table, options, reason):
    before = loaded(saved(tmp_path / "places.csv", CLEAN))
    with pytest.raises(Refusal, match=reason):
        load(saved(tmp_path / "places.csv", table), "places", **options)
    assert loaded(saved(tmp_path / "places.csv", CLEAN)) == before
    assert Source.objects.get().options == {}


def test_bombs_are_refused(tmp_path):
    zeros = bytes(60_000_000)
    for bomb in (
        zipped(tmp_path / "bomb.zip", {"places.csv": zeros}),
        zipped(tmp_path / "bomb.xlsx", {"xl/workbook.xml": zeros}),
        saved(tmp_path / "bomb.csv.gz", gzip.compress(zeros)),
    ):
        with pytest.raises(Refusal, match="unpacks to more than"):
            load(bomb)


def test_skipped_rows_are_counted_with_line_and_reason(tmp_path):
    rows = ['"Two\nlines",60.17,24.94', "", "B,,", "C,north,24.9", "D,0,0", "E,95,24.9", "F,G,60.1,24.9"]
    report = load(saved(tmp_path / "mixed.csv", "\n".join(["name,lat,lon", *rows, *["H,60.1,24.9"] * 4])))
    assert report.counts == {"place": 5}
    assert [line.strip() for line in report.lines()][-6:] == [
        "Skipped 5 rows:",
        "1 without a position: line 5",
        "1 whose coordinates cannot be read: line 6 (north 24.9)",
        "1 at 0, 0, which stands for no position: line 7 (0 0)",
        "1 whose position is not on Earth: line 8 (95 24.9)",
        "1 with more cells than the header, as when a separator is not in quotes: line 9 (G 60.1)",
    ]


def test_rows_without_an_id_keep_their_identity(tmp_path):
    rows = ["A,60.1,24.9,1", "A,60.2,24.9,2", ",60.3,24.9,3", ",60.3,24.9,4", ",60.3,24.9,4"]
    path = tmp_path / "plugs.csv"
    assert load(saved(path, "\n".join(["name,lat,lon,kw", *rows]))).outcome["added"] == 5
    assert +load(saved(path, "\n".join(["name,lat,lon,kw", *reversed(rows)]))).outcome == {"unchanged": 5}
    rows[0] += "50"
    assert +load(saved(path, "\n".join(["name,lat,lon,kw", *rows]))).outcome == {"unchanged": 4, "changed": 1}


def test_a_row_with_an_id_may_move_and_be_renamed(tmp_path):
    load(saved(tmp_path / "cafes.csv", cafes(3)))
    moved = cafes(3).replace("Café 1,cafe,60.170010", "Bar,cafe,60.171")
    assert +load(saved(tmp_path / "cafes.csv", moved)).outcome == {"unchanged": 2, "changed": 1}


@pytest.mark.parametrize(
    ("file", "label", "query"),
    [
        ("a.csv", "Grundschule", "school"),
        ("a.csv", "Gymnasium", "school"),
        ("a.csv", "Waldorfschule", "school"),
        ("a.csv", "Schnellladeeinrichtung", "charging station"),
        ("a.csv", "fast_food", "fast food"),
        ("a.csv", "amenity=drinking_water", "drinking water"),
        ("a.csv", "Cocktail Bar", "bar"),
        ("a.csv", "Bäckerei; Apotheken", "pharmacy"),
        ("Spielplätze-2024.csv", "Typ B", "playground"),
        ("publicLibraries.csv", "", "library"),
    ],
)
def test_categories_are_mapped_onto_the_ontology(tmp_path, file, label, query):
    load(saved(tmp_path / file, f'name,Kategorie,lat,lon\nAalto,"{label}",51.96,7.63'))
    assert names(query, near=Point(7.63, 51.96)) == ["Aalto"]


def test_options_are_remembered_and_can_be_cleared(tmp_path):
    path = saved(tmp_path / "things.csv", "name,other,lat,lon\nA,B,60.17,24.94")
    load(path, name_column="other", category="toilets")
    assert [(each.name, each.categories[0]) for each in loaded(path)] == [("B", "amenity/toilets")]
    assert [(each.name, each.categories) for each in loaded(path, name_column="", category="")] == [("A", ())]


def test_a_dry_run_previews_and_changes_nothing(tmp_path):
    report = running.load(saved(tmp_path / "cafes.csv", cafes(30)), dry=True)
    assert (report.counts, report.preview[0].name) == ({"place": 30}, "Café 1")
    assert 'latitude or Y "lat"' in " ".join(report.lines())
    assert not Source.objects.exists()


def test_a_large_table_is_read_in_chunks_and_given_the_same_towns(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "IDS_IN_A_RANGE", 2_000)
    small = held_by(load(saved(tmp_path / "small.csv", cafes(100))).source)
    large = held_by(load(saved(tmp_path / "large.csv", cafes(5_200))).source)
    assert len(large) == 5_200
    assert small.items() <= large.items()


def test_a_radius_keeps_what_is_near_a_town(tmp_path):
    path = saved(tmp_path / "far.csv", CLEAN + "Far,cafe,61.5,23.76\n")
    assert [each.name for each in loaded(path, around="Tampere", radius="5km")] == ["Far"]
