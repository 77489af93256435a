"""Denials that can and cannot be honoured, and more ways to write a spot."""

from datetime import UTC, datetime

import pytest
from shapely import LineString

from server.accounts.viewers import Viewer
from server.catalog.records import Address
from server.community.search.questions import questions_for
from server.geo.box import Point
from server.geo.location import Location
from server.search.engine import plan_for
from server.search.parse import parse
from server.search.query import Request
from tests.support.worlds import HERE, away, names, place, store, understood

CAFE, RESTAURANT = "amenity/cafe", "amenity/restaurant"
CAFES = ["Kulma", "Espresso House", "Robert's Coffee", "Coffee House"]
ODD_NAMES = ["Sans Souci", "Ohne Worte", "Restaurant Not Guilty", "No Sugar"]


@pytest.fixture(scope="module", autouse=True)
def world(module_catalogue):
    lines = {"Bulevardi": 0, "Annankatu": 90}
    store(
        [
            *(place(name, 100 * at, CAFE) for at, name in enumerate(CAFES, 1)),
            *(place(name, 900, "tourism/hotel") for name in ODD_NAMES),
            place("Da Mario", 60, RESTAURANT, "cuisine/pizza"),
            place("Hanko", 70, RESTAURANT, "cuisine/sushi"),
            place("Savotta", 300, RESTAURANT),
            place("Neste", 800, "amenity/fuel"),
            place("Pedal", 20, "shop/bicycle"),
            place("Helsinki Gifts", 700, "shop/gift", address=Address(postcode="00100", town="Helsinki")),
            *(
                place(name, kind="street", locations=Location.of(LineString([away(200, way), away(200, way + 180)])))
                for name, way in lines.items()
            ),
        ]
    )


def plan(text):
    return plan_for(Request(text=text, near=HERE), Viewer.ANONYMOUS, datetime(2026, 6, 1, 12, tzinfo=UTC))


@pytest.mark.parametrize(
    "text",
    [
        "cafe without stairs",
        "cafe no music",
        "cafe not in Helsinki",
        "cafe except in Vaduz",
        "cafe nicht in Vaduz",
        "cafe pas à Paris",
        "cafe ei aseman lähellä",
        "cafe not open now",
        "cafe not open on Sunday",
        "cafe not near the railway station",
        "cafe not near Bulevardi 3, Helsinki",
        "cafe not near 60.17, 24.94",
        "cafe not within 150 m of Savotta",
        "cafe at least 150 m from Savotta",
        "cafe over 150m away",
        "cafe far from Savotta",
        "cafe away from Savotta",
        "cafe mehr als 150 m vom Bahnhof",
        "cafe à plus de 150 m de la gare",
        "cafe closed now",
        "non-smoking cafe",
        "alcohol-free cafe",
    ],
)
def test_a_denial_that_cannot_be_honoured_gives_the_kind_and_a_note_and_goes_to_no_peer(text):
    read = understood(text)
    assert names(text) == [match.entry.record.name for match in plan(text).every_match()] == CAFES
    assert (read["where"], read["when"], read["within"], read["without"]) == (None, None, None, [])
    assert sum("was not understood" in note for note in read["notes"]) == 1
    assert {each.question.subjects for each in questions_for(plan(text))} == {(("cafe",),)}


@pytest.mark.parametrize(
    ("text", "within"),
    [
        ("cafe not far from Savotta", None),
        ("cafe not too far from Savotta", None),
        ("cafe pas loin de Savotta", None),
        ("cafe no more than 150 m from Savotta", 150),
        ("cafe 150 m away from Savotta", 150),
    ],
)
def test_what_only_sounds_far_is_near(text, within):
    read = understood(text)
    assert (read["where"]["name"], read["within"]) == ("Savotta", within)
    assert not any("was not understood" in note for note in read["notes"])


@pytest.mark.parametrize("text", ["floods over 2 m", "sugar free week", "school closed today"])
def test_news_and_events_keep_such_words(text):
    assert parse(text)[0].unmet == ()


def test_the_size_of_a_party_is_no_part_of_what_is_sought():
    assert names("pizza for 4 people") == names("pizza for 2") == names("pizza") != []


def test_an_unknown_area_is_named():
    assert any("No place called “90210”" in note for note in understood("cafe in 90210")["notes"])


def test_the_other_conditions_stand():
    asked = parse("vegan restaurant without reservation open now in Kallio")[0]
    assert (asked.needs, str(asked.when), asked.where.words) == ({"vegan"}, "now", ("kallio",))
    assert [each.said for each in asked.unmet] == [("without", "reservation")]
    assert parse("restaurant without gluten")[0].needs == {"gluten_free"}


@pytest.mark.parametrize(
    "text",
    [
        "restaurant without pizza or sushi",
        "restaurant no pizza no sushi",
        "restaurant without pizza, kebab and sushi",
        "restaurant sans pizza ni sushi",
        "anything but pizza or sushi",
    ],
)
def test_several_denials(text):
    assert names(text) == ["Savotta"]


@pytest.mark.parametrize("denial", ["not", "but not", "nicht"])
@pytest.mark.parametrize("name", CAFES[1:])
def test_a_denied_name_runs_to_the_next_condition(denial, name):
    text = f"cafe {denial} {name} near me"
    assert names(text) == [each for each in CAFES if each != name]
    assert not any("was not understood" in note for note in understood(text)["notes"])


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_name_is_no_denial(name):
    assert names(name)[0] == names(f"hotel {name}")[0] == names(f"hotel {name} near me")[0] == name


def test_nor_with_a_slip():
    assert names("Restaurant Not Guilyt")[0] == "Restaurant Not Guilty"


def test_more_ways_to_write_a_spot():
    assert names("00100 Helsinki")[0] == names("Helsinki 00100")[0] == "00100"
    assert understood("00100 Vaduz")["position"] is None
    for text in ("corner of Bulevardi and Annankatu", "Ecke Bulevardi und Annankatu"):
        assert names(text)[0] == "Bulevardi & Annankatu"
    assert parse("60,17 24,94")[0].position == Point(24.94, 60.17)


def test_an_emoji_whose_name_is_run_together():
    assert names("⛽") == ["Neste"]
