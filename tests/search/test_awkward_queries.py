"""Names that look like conditions, denials that come first, postcodes and crossings."""

from datetime import UTC, datetime

import pytest
from shapely import LineString

from server.accounts.viewers import Viewer
from server.catalog.records import Address
from server.community.search.questions import questions_for
from server.geo.location import Location
from server.search.engine import plan_for
from server.search.parse import parse
from server.search.query import Request
from server.search.understanding import A_GUESS
from tests.support.worlds import HERE, away, every_page, names, place, records, store, understood

PHARMACY, CAFE, RESTAURANT = "amenity/pharmacy", "amenity/cafe", "amenity/restaurant"
CORNER = away(3_000)


def street(name, bearing, through=CORNER):
    line = LineString([away(200, bearing, through), away(900, bearing + 180, through)])
    return place(name, kind="street", locations=Location.of(line))


@pytest.fixture(scope="module", autouse=True)
def world(module_catalogue):
    awkward = ["Ciao, Bella", "Bar Perto", "Restaurant Not Guilty", "Hotel 8 Mile", "Cafe Open"]
    store(
        [
            *(place(name, 500, "shop/gift") for name in awkward),
            place("Bella", 10, "amenity/bar"),
            place("Kulma", 50, CAFE),
            place("Starbucks", 400, CAFE),
            place("Starbucks", 1_400, CAFE),
            place("Da Mario", 60, RESTAURANT, "cuisine/pizza", tags={"diet:vegan": "yes"}),
            place("Savotta", 300, RESTAURANT),
            place("Esplanadi", 200, "leisure/park"),
            place("Eliel", 100, PHARMACY, address=Address(postcode="2024")),
            place("Aurora", 3_050, PHARMACY, address=Address(postcode="00530")),
            place("Kaiku", 9_000, address=Address(postcode="00990")),
            place("Ruusu", 15_000, address=Address(postcode="00990")),
            street("Jamaica Avenue", 90),
            street("212th Street", 0),
            street("Hillside Avenue", 0, away(8_000)),
        ]
    )


def plan(text):
    return plan_for(Request(text=text, near=HERE), Viewer.ANONYMOUS, datetime(2026, 6, 1, 12, tzinfo=UTC))


@pytest.mark.parametrize("name", ["Ciao, Bella", "Bar Perto", "Restaurant Not Guilty", "Hotel 8 Mile"])
def test_a_name_keeps_its_words_in_a_longer_query(name):
    assert names(f"{name} near me")[0] == names(name[:-1], unfinished=True)[0] == name
    assert understood(f"cafe near {name}")["where"]["name"] == name
    assert next(plan(f"{name} open now").every_match()).entry.record.name == name


def test_but_it_takes_no_word_from_a_condition():
    read = understood("cafe open now, please")
    assert (read["what"], read["when"]) == ("cafe", "now")


@pytest.mark.parametrize(
    "text", ["happy hours", "swimming pool 50m", "restaurante no mercado", "everything but the girl", "no name bar"]
)
def test_these_set_no_condition(text):
    assert not any(each.excluded or each.within or each.wrapping for each in parse(text))


@pytest.mark.parametrize(
    "text", ["no pizza restaurant", "non-vegan restaurant", "anything but pizza", "alles außer Pizza"]
)
def test_a_denial_may_come_first(text):
    assert names(text) == ["Savotta"]


@pytest.mark.parametrize("text", ["cafe within 2 miles", "cafe 2 mi", "cafe 2 miles away"])
def test_miles_are_not_metres(text):
    assert parse(text)[0].within == pytest.approx(3_218.688)


def test_a_distance_after_a_name():
    assert names("Starbucks 1km").count("Starbucks") == 1
    assert understood("half marathon 21 km")["within"] is None


def test_a_kind_for_an_everyday_word_is_called_a_guess():
    assert names("Target") == ["Esplanadi"]
    assert A_GUESS in understood("Target")["notes"]
    assert A_GUESS not in understood("aspirin")["notes"]


def test_a_postcode_is_a_place():
    assert names("00530")[:2] == ["00530", "Aurora"]
    assert names("pharmacy near 00530") == ["Aurora", "Eliel"]
    assert names("pharmacy in 00530") == ["Aurora"]
    assert understood("floods in 2024")["where"] is None
    assert names("99999") == list(plan("00530").every_match()) == []


@pytest.mark.parametrize("text", ["Jamaica Avenue & 212th Street", "212 St and Jamaica Ave", "Jamaica Ave at 212th St"])
def test_so_is_a_crossing(text):
    assert records(text)[0].locations[0].distance_from(CORNER) < 1
    assert names(f"pharmacy near {text}") == ["Aurora", "Eliel"]


@pytest.mark.parametrize("text", ["Hillside Avenue & 212th Street", "212 E Jamaica Avenue"])
def test_but_not_every_two_streets(text):
    assert understood(text)["position"] is None


def test_what_is_around_a_crossing_goes_on_over_pages():
    text = "Jamaica Avenue & 212th Street"
    paged = [each.match.entry.record.name for each in every_page(Request(text=text, near=HERE, limit=6))]
    assert paged == names(text, limit=50)


@pytest.mark.parametrize(
    "text", ["pharmacy in 00990", "pharmacy 00530", "pharmacy at Jamaica Ave & 212th St", "pharmacy near Bar Perto"]
)
def test_no_such_place_goes_to_a_peer(text):
    assert {(each.question.subjects, each.town) for each in questions_for(plan(text))} == {((("pharmacy",),), "")}
