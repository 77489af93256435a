import pytest

from server.enrich.categories import kinds_called, kinds_in_title
from server.sources import running
from tests.support.tables import load, loaded, saved
from tests.support.worlds import names, node, osm_file

pytestmark = pytest.mark.usefixtures("catalogue")


def only(tmp_path, header, row):
    (record,) = loaded(saved(tmp_path / "a.csv", f"{header};lat;lon\n{row};60.17;24.94"))
    return record


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("DESCRIZIONEMUSEO;INDIRIZZO;DESCRIZIONECOMUNE", "Aaltola;Katu 7;Helsinki"),
        ("DBA;BUILDING;STREET", "Aaltola;7;Katu"),
        ("name;Building;Address", "Aaltola;3;Katu 7"),
        ("Nazwa;Ulica;Nr budynku", "Aaltola;Katu;7"),
        ("NAAM;STRAATNAAM;PLAATSNAAM;STRAATNAAM CORRESPONDENTIEADRES", "Aaltola;Katu 7;Helsinki;Postbus"),
        ("name;Mailing Address;Site Address;Mailing City", "Aaltola;Box 1;Katu 7;Helsinki"),
        ("name;addresses_road_name;addresses_start_street_number", "Aaltola;Katu;7"),
        ("name;AddressLine1;AddressLine2;AddressLine3", "Aaltola;;Katu 7;Helsinki"),
        ("name;Address 1;Address 2;Address 3", "Aaltola;Unit 2;Katu 7;Helsinki"),
    ],
)
def test_names_and_addresses_are_found(tmp_path, header, row):
    record = only(tmp_path, header, row)
    assert (record.name, record.address.house, record.address.town) == ("Aaltola", "Katu 7", "Helsinki")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("name;addresses_road_id;register_id", "A;other;own"),
        ("name;ID_NIL;NIL;site_id", "A;other;Brera;own"),
        ("stop_name;vendor_id;vendor_name;stop_id", "A;other;B;own"),
        ("name;city_id;_id", "A;other;own"),
    ],
)
def test_another_things_id_is_not_the_rows(tmp_path, header, row):
    assert only(tmp_path, header, row).source_id == "own"


def test_the_category_is_the_column_that_holds_kinds(tmp_path):
    record = only(tmp_path, "name;Inspection Type;Audit Type;Facility Type", "A;Cycle;Routine;Bakery")
    assert record.categories[0] == "shop/bakery"


def test_a_label_may_list_kinds_and_depend_on_the_country():
    assert kinds_called("Pub/bar/nightclub") == ("amenity/pub", "amenity/bar", "amenity/nightclub")
    assert [kinds_called("Collège", code)[0] for code in ("FR", "GB")] == ["amenity/school", "amenity/college"]


@pytest.mark.parametrize(
    ("title", "country", "kind"),
    [
        ("apteekit", "FI", "amenity/pharmacy"),
        ("uimarannat", "FI", "natural/beach"),
        ("biblioteki", "PL", "amenity/library"),
        ("musei", "IT", "tourism/museum"),
        ("hospitais", "PT", "amenity/hospital"),
    ],
)
def test_a_title_may_be_a_plural_of_the_countrys_language(title, country, kind):
    assert kinds_in_title(title, country)[0] == kind


def test_a_row_of_totals_is_no_place_but_a_filling_station_is(tmp_path):
    rows = "Nom;Adresse;Commune;Places\nTotal;1 rue Haute;Monaco;5\nSous-total Monaco;;Monaco;5\nTOTAL:;;Monaco;5"
    report = load(saved(tmp_path / "a.csv", rows))
    assert (report.counts, report.examples) == ({"place": 1}, {"that sum up other rows": ["line 3", "line 4"]})


@pytest.mark.parametrize(
    ("file", "label", "results"),
    [("shops", "", 1), ("schools", "", 1), ("a", "shop", 1), ("a", "bank", 2), ("parking", "", 2)],
)
def test_a_guessed_or_broad_kind_does_not_keep_a_place_from_its_double(tmp_path, file, label, results):
    running.load(osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="pharmacy", name="Kotka Aalto")))
    load(saved(tmp_path / f"{file}.csv", f"name,type,lat,lon\nKOTKA AALTO,{label},60.1701,24.94"))
    assert [name.lower() for name in names("Kotka Aalto")].count("kotka aalto") == results
