"""Real files, as their publishers made them."""

import pytest

from server.common.errors import Refusal
from server.geo.box import Point
from server.geo.geodesic import distance
from server.search.query import Request
from tests.support.tables import held_by, load
from tests.support.worlds import every_page, names

pytestmark = [pytest.mark.samples, pytest.mark.slow, pytest.mark.usefixtures("catalogue")]


# The file, its rows, and one thing in it.
@pytest.mark.parametrize(
    ("file", "count", "name", "lat", "lon"),
    [
        ("formats/dutch_addresses_28992.gpkg", 2_481, "Arnhemseweg 92", 52.09316, 5.77370),
        ("formats/dutch_addresses_shape_28992.zip", 2_481, "Arnhemseweg 92", 52.09316, 5.77370),
        ("formats/gtfs-caltrain.zip", 31, "22nd Street Caltrain", 37.757674, -122.392636),
        ("formats/gtfs-sao-paulo.zip", 654, "Clínicas", -23.554022, -46.671108),
        ("formats/muenster-ev-chargers.csv", 166, "", 51.964164, 7.63198),
        ("formats/overture-places-guatemala.parquet", 844, "Mad Marlin Lodge Sportfishing", 13.93207, -90.74412),
        (
            "formats/overture-places-us-2025-no-geo-metadata.parquet",
            3_425,
            "Debbie’s Doula Services",
            37.13462,
            -76.56783,
        ),
        ("formats/philadelphia-schools.kml", 567, "Overbrook High", 39.980964, -75.238330),
        ("formats/shapefile-tokyo-convenience-stores.zip", 3_853, "デイリーヤマザキ", 35.625214, 139.739430),
        ("geonames/MC.txt", 99, "Monte-Carlo", 43.73976, 7.42732),
        ("geonames/NL.txt", 22_852, "Zwarte Meer", 52.63032, 5.95434),
        ("geonames/SG.zip", 1_911, "Yio Chu Kang I", 1.37417, 103.84278),
        ("geonames/cities15000.zip", 33_369, "Tanki Leendert", 12.53914, -70.02004),
        ("geonames/postal/AD.txt", 7, "AD100", 42.5833, 1.6667),
        ("geonames/postal/CA.txt", 1_655, "T0A", 54.766, -111.7174),
        ("geonames/postal/FI.txt", 3_576, "00100", 60.1714, 24.9316),
        ("geonames/postal/LI.txt", 13, "9490", 47.1431, 9.5256),
        ("geonames/postal/MC.txt", 29, "98000", 43.7319, 7.4278),
    ],
)
def test_every_row_is_loaded_where_it_belongs(samples, file, count, name, lat, lon):
    records = held_by(load(samples / file).source).values()
    assert len(records) == count
    assert min(distance(each.locations[0].point, Point(lon, lat)) for each in records if each.name == name) < 10
    assert not name or name in names(name, near=Point(lon, lat))[:3]


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("admin1CodesASCII.txt", 3_864),
        ("admin2Codes.txt", 47_540),
        ("countryInfo.txt", 252),
        ("featureCodes_en.txt", 673),
    ],
)
def test_geonames_files_without_positions(samples, file, count):
    assert sum(load(samples / "geonames" / file).counts.values()) == count


@pytest.mark.parametrize(
    ("file", "options", "query", "count"),
    [
        ("muenster-ev-chargers.csv", {}, "charging station", 166),
        ("muenster-schools-gk3.csv", {"crs": "EPSG:31467"}, "school", 100),
        ("philadelphia-schools.kml", {}, "school", 567),
    ],
)
def test_rows_are_found_by_their_kind(samples, file, options, query, count):
    load(samples / "formats" / file, **options)
    assert len(list(every_page(Request(text=query, limit=100)))) == count


def test_the_file_that_does_not_state_its_crs_asks_for_it(samples):
    with pytest.raises(Refusal, match="--crs"):
        load(samples / "formats/muenster-schools-gk3.csv")


def test_each_of_tokyo_s_four_systems_gives_the_same_positions(samples):
    path, layers = (
        samples / "formats/shapefile-tokyo-convenience-stores.zip",
        ("jgd2000", "jgd2000_9kei", "tokyo", "tokyo_9kei"),
    )
    boxes = [load(path, layer, layer=f"tokyo23ku-cvs_{layer}").source.box for layer in layers]
    assert all(box == pytest.approx(boxes[0], abs=1e-5) for box in boxes)
