import pytest

from server.sources import running
from server.sources.defining import Wishes
from tests.support.tables import held_by, load, loaded, saved
from tests.support.worlds import HERE, node, osm_file, way

pytestmark = pytest.mark.usefixtures("catalogue")

TAMPERE = (-1180, 1329)


def house(id, x, y, number, town):
    return node(id, x, y, addr__street="Hämeenkatu", addr__housenumber=number, addr__city=town)


def load_towns(tmp_path, visibility="public"):
    street = (node(8, 5, 0), node(9, 9, 0), way(1, [8, 9], highway="residential", name="Hämeenkatu"))
    houses = (house(1, 0, 0, "5", "Helsinki"), house(2, *TAMPERE, "5", "Tampere"), house(3, 1, 0, "7a", "Helsinki"))
    running.load(osm_file(tmp_path / "towns.osm", *houses, *street), wishes=Wishes(visibility=visibility))


def test_addresses_are_found_as_exactly_as_what_is_loaded_allows(tmp_path):
    load_towns(tmp_path)
    load(saved(tmp_path / "FI.txt", "FI\t02100\tEspoo\tUusimaa\t01\t\t\t\t\t60.1757\t24.8053\t6\n"))
    addresses = {
        "Hämeenkatu 5, 00100 Helsinki": ("house", 24.94),
        "5 HAMEENKATU, Helsinki, Finland": ("house", 24.94),
        "Hämeenkatu 7 A Helsinki": ("house", 24.941),
        "Hämeenkatu 5, Tampere": ("house", 23.76),
        "Hämeenkatu 7a": ("house", 24.941),
        "Hämeenkatu 99, Helsinki": ("street", pytest.approx(24.947)),
        "Tuntematon 1, 02100 Espoo": ("postcode", 24.8053),
        "Hämeenkatu 5, Oulu": ("town", pytest.approx(25.47, abs=0.02)),
    }
    unfound = ["Hämeenkatu 5", "Nowhere 1, Zzyzxx", "1 Main St, Springfield"]
    rows = (f'"{each}","{each}"' for each in (*addresses, *unfound))
    report = load(saved(tmp_path / "shops.csv", "\n".join(["name,Osoite", *rows])))
    assert {
        each.name: (each.tags["geocoded"], each.locations[0].lon) for each in held_by("shops").values()
    } == addresses
    assert {reason[:20]: len(lines) for reason, lines in report.examples.items()} == {
        "whose address fits s": 2,
        "whose address was no": 1,
    }


def test_an_address_in_parts_stands_in_for_missing_coordinates(tmp_path):
    load_towns(tmp_path)
    table = "Name;Straße;Hausnummer;Ort;lat;lon\nA;Hämeenkatu;5;Helsinki;;\nB;Hämeenkatu;5;Helsinki;61;25"
    assert [each.locations[0].point for each in loaded(saved(tmp_path / "shops.csv", table))] == [HERE, (25, 61)]


def test_a_plain_list_of_addresses_needs_no_quotes(tmp_path):
    load_towns(tmp_path)
    (record,) = loaded(saved(tmp_path / "list.txt", "Address\nHämeenkatu 5, Helsinki\n"))
    assert (record.name, record.locations[0].point) == ("Hämeenkatu 5", HERE)


def test_a_public_source_does_not_give_away_a_private_one(tmp_path):
    load_towns(tmp_path, "private")
    (record,) = loaded(saved(tmp_path / "shops.csv", 'name,address\nA,"Hämeenkatu 5, Helsinki"'))
    assert record.tags["geocoded"] == "town"
