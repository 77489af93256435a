import pytest

from server.catalog.records import Address
from server.geo.location import Location
from server.search.guesses import MOST_COMPLETIONS
from server.sources.osm.loading import load
from tests.support.worlds import HERE, away, names, node, osm_file, place, records, results, store, understood, way

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Ana's Fish Bar", ["ana's fish bar", "ana’s fish bar", "anas fish bar", "FISH BAR ANAS"]),
        ("Bélâbre", ["belabre"]),
        ("Vendœuvres", ["vendoeuvres"]),
        ("Münster", ["muenster", "munster"]),
        ("国家大地原点", ["大地原点"]),
        ("Белфармация", ["belfarmatsiya", "Белфарамция"]),
        ("St Anne St", ["saint anne street"]),
        ("Mount Alder Park", ["mt alder park"]),
        ("Landstrasse", ["landstr.", "Land Straße"]),
        ("K-Market", ["kmarket", "k market"]),
        ("Hôtel de l'Hermitage", ["hermitage"]),
        ("Stockholm Bistro", ["stokholm bistro", "stockholmbistro", "stokholm bsitro"]),
        ("Kansallisteatteri", ["kansalisteateri"]),
        ("Zorp Brothers Hardware", ["zorp hardware", "the zorp brothers hardware", "zorp brothers hardware xyz"]),
        ("Open Kitchen", ["open kitchen"]),
        ("Bar in the Park", ["bar in the park"]),
        ("Vegan Corner", ["vegan corner"]),
    ],
)
def test_a_name_is_found_however_it_is_typed(name, typed):
    store([place(name, 900), place("Fish Bar", 10, "amenity/bar"), place("Alder Park", 20, "leisure/park")])
    assert {text: names(text)[:1] for text in typed} == {text: [name] for text in typed}


@pytest.mark.parametrize(("typed", "town"), [("belabre", "Bélâbre"), ("muenster", "Münster"), ("Helsnki", "Helsinki")])
def test_so_is_a_town(typed, town):
    assert names(typed)[0] == town


@pytest.mark.parametrize(
    ("typed", "region"), [("Portland, OR", "Oregon"), ("Portland Maine USA", "Maine"), ("London, UK", "England")]
)
def test_a_code_or_a_country_chooses_among_towns(typed, region):
    assert records(typed)[0].address.region == region


def test_another_surname_is_offered_and_the_reply_says_so():
    store([place("Hernández Library", 500, "amenity/library"), place("Oodi", 10, "amenity/library")])
    assert "Hernández Library" in names("fernandez library")[:3]
    assert understood("fernandez library")["matched_by"] == "spelling"


def test_a_slip_in_a_kind():
    store([place("Eliel", 500, "amenity/pharmacy")])
    assert names("pharmcy") == ["Eliel"]


def test_a_real_word_is_not_corrected_and_nonsense_finds_nothing():
    store([place("Food", 10, "amenity/restaurant"), place("Storm warning", 10, kind="event")])
    assert names("flood", source="test") == names("flood warning") == names("xqzzyv wwkrt") == []


def test_a_trailing_town_in_any_of_its_languages():
    store([place("Zorp", 10), place("Zorp", locations=(Location(22.27, 60.45),))])
    assert [round(record.locations[0].lon) for record in records("Zorp, Åbo")] == [22]


def test_suggestions_keep_their_spelling():
    store([place("Источник питьевой воды", 300), place("Питер", 10)])
    assert names("питьев", unfinished=True) == ["Источник питьевой воды"]


def test_suggestions_put_names_that_start_so_first_and_complete_kinds_and_towns():
    crowd = [place(f"Old Stockyard {number}", number) for number in range(40)]
    store([*crowd, place("Stockmann", 400), place("Eliel", 100, "amenity/pharmacy")])
    assert "Stockmann" in names("stock", unfinished=True)[:3]
    assert names("pharm", unfinished=True) == ["Eliel"]
    assert names("Tampe", unfinished=True)[0] == "Tampere"


def test_a_station_and_its_platforms_are_one_but_a_statue_and_its_stop_are_two():
    platforms = [place("Zorpville", 100 + number, "public_transport/platform/train") for number in range(12)]
    store(
        [
            *platforms,
            place("Zorpville", 150, "railway/station", prominence=0.1),
            place("Zorpville", 900, "place/town", kind="locality", prominence=0.45),
            place("General Blix", 50, "historic/memorial"),
            place("General Blix", 60, "highway/bus_stop"),
        ]
    )
    assert [record.categories[0] for record in records("Zorpville")] == ["place/town", "railway/station"]
    assert names("General Blix") == ["General Blix"] * 2


def test_a_letter_is_a_streets_name_before_it_is_an_abbreviation():
    def house(street, metres):
        address = Address(street, "10", country_code="US")
        return place(address.house, metres, kind="address", address=address)

    store([house("S Street", 900), house("South Street", 140)])
    assert names("10 S St") == ["10 S Street", "10 South Street"]


def test_a_rare_dictionary_word_may_be_a_slip():
    store([place("Stockmann", 300), place("Nordbank", 10, "amenity/bank")])
    assert names("stockman")[0] == "Stockmann"


def test_addresses(tmp_path):
    def house(id, number, **tags):
        return node(id, id, 0, addr__street="Zorpinkatu", addr__housenumber=number, **tags)

    street = way(1, [1, 4], highway="residential", name="Zorpinkatu", name__sv="Zorpgatan")
    houses = [house(1, "5"), house(2, "5 A"), house(3, "14-20", addr__postcode="00100"), house(4, "5")]
    load(osm_file(tmp_path / "town.osm", *houses, street))
    expected = {
        "Zorpinkatu 5": "Zorpinkatu 5",
        "5 zorpink.": "Zorpinkatu 5",
        "Zorpinkatu 5a": "Zorpinkatu 5 A",
        "Zorpinkatu 5 A 12": "Zorpinkatu 5 A",
        "Zorpinkatu 5 B 7": "Zorpinkatu 5",
        "Zorpinkatu 16": "Zorpinkatu 14-20",
        "Zorpinkatu 14-20 00100": "Zorpinkatu 14-20",
        "Zorpinkatu 5, 00100 Helsingfors": "Zorpinkatu 5",
        "Zorpgatan 5": "Zorpinkatu 5",
        "Zorpnkatu 5": "Zorpinkatu 5",
        "Zorpinkatu": "Zorpinkatu",
        "Zorpinkatu 99b": "Zorpinkatu",
    }
    assert {text: "".join(names(text)[:1]) for text in expected} == expected
    assert names("Zorpinkatu") == ["Zorpinkatu"]
    assert "house number is not known" in understood("Zorpinkatu 99")["notes"][0]


def test_a_pasted_position_comes_first_and_can_be_opened(client):
    store([place("Nearby", 5_100)])
    lon, lat = away(5_000)
    first, second = results(f"{lat:.6f}, {lon:.6f}", near=HERE)
    assert (first.match.location.point, round(second.match.distance)) == (pytest.approx((lon, lat)), 100)
    opened = client.get(f"/api/v1/resources/g{-first.match.entry.id}").json()
    assert opened["geometry"]["coordinates"] == pytest.approx([lon, lat])


def test_the_start_of_a_name_counts_however_many_start_so():
    far = [place(f"Zuba {number}", 50_000 + number) for number in range(MOST_COMPLETIONS)]
    store([*far, place("Old Zub Mill", 100), place("Zuby", 120)])
    assert names("zu", unfinished=True)[:2] == ["Zuby", "Old Zub Mill"]
