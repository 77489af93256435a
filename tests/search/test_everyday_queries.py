"""Queries as people type, dictate and paste them."""

from datetime import UTC, datetime

import pytest

from server.accounts.viewers import Viewer
from server.catalog.records import Address
from server.community.search.questions import questions_for
from server.geo.box import Point
from server.search.engine import plan_for
from server.search.parse import parse
from server.search.query import Request
from server.search.understanding import A_GUESS
from tests.support.worlds import HERE, names, place, store, understood

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)
PHARMACY, CAFE, RESTAURANT = "amenity/pharmacy", "amenity/cafe", "amenity/restaurant"


def house(street, number, metres):
    address = Address(street=street, house_number=number)
    return place(f"{street} {number}", metres, kind="address", address=address)


@pytest.fixture(scope="module", autouse=True)
def world(module_catalogue):
    store(
        [
            place("Kulma", 50, CAFE),
            place("Starbucks", 400, CAFE),
            place("Eliel", 100, PHARMACY),
            place("Aurora", 2_050, PHARMACY),
            place("Da Mario", 60, RESTAURANT, "cuisine/pizza", "cuisine/italian", tags={"internet_access": "wlan"}),
            place("Savotta", 300, RESTAURANT),
            place("Dents Out", 20, "shop/car_repair"),
            place("The Body Shop", 500, "shop/cosmetics"),
            place("Find Me Escape Rooms", 600, "leisure/escape_game"),
            place("Santa Maria delle Grazie", 2_100, "amenity/place_of_worship"),
            place("Gigantti", 700, "shop/appliance"),
            place("Tillander", 80, "shop/jewelry"),
            place("Rhine", 900, "waterway/river"),
            place("Kalevankatu", 1_900, "highway/residential", kind="street"),
            house("Kalevankatu", "3", 2_000),
            house("Kalevankatu", "1234", 2_500),
            place("Kulma opening hours", kind="page", locations=(), text="When Kulma is open in summer."),
        ]
    )


def plan(text):
    return plan_for(Request(text=text, near=HERE), Viewer.ANONYMOUS, NOW)


@pytest.mark.parametrize(
    "text",
    [
        "find a Starbucks",
        "is there a Starbucks nearby",
        "Hi, where is the nearest Starbucks? Thanks!",
        "I want to go to Starbucks",
        "what time does Starbucks open",
        "Starbucks opening hours",
        "nearest Starbuks please",
        "Starbucks 😍",
        "Gibt es hier in der Nähe einen Starbucks?",
        "où est le Starbucks le plus proche, s'il vous plaît ?",
        "¿hay un Starbucks cerca?",
        "onde fica o Starbucks?",
        "portami allo Starbucks",
        "Missä on lähin Starbucks?",
        "подскажите, где Starbucks",
        "https://www.google.com/maps/search/?api=1&query=Starbucks",
    ],
)
def test_a_name_is_found_in_a_sentence(text):
    assert names(text)[0] == "Starbucks"


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("where is The Body Shop", "The Body Shop"),
        ("find me escape rooms", "Find Me Escape Rooms"),
        ("pharmacy near Santa Maria delle Grazie", "Aurora"),
        ("take me to El Paso", "El Paso"),
        ("Tulsa, OK", "Tulsa"),
        ("Rhine river bank", "Rhine"),
        ("apteekki lähellä", "Eliel"),
    ],
)
def test_a_name_keeps_its_little_words(text, first):
    assert names(text)[0] == first


def test_so_does_its_start():
    assert names("find me e", unfinished=True) == ["Find Me Escape Rooms"]
    assert names("where is the starb", unfinished=True)[0] == "Starbucks"


def test_so_does_a_town_to_look_in():
    assert understood("hotels in Los Angeles")["where"]["name"] == "Los Angeles"


def test_a_text_must_have_what_a_place_need_not():
    assert "Kulma opening hours" in names("Kulma opening hours")
    assert names("Kulma phone number") == ["Kulma"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("restaurant without pizza", ["Savotta"]),
        ("restaurants that are not Italian", ["Savotta"]),
        ("restaurant pas italien", ["Savotta"]),
        ("Restaurant ohne WLAN", ["Savotta"]),
        ("cafe, not Starbucks", ["Kulma"]),
    ],
)
def test_what_is_not_wanted_is_left_out(text, found):
    assert names(text, kinds=frozenset({"place"})) == found


@pytest.mark.parametrize(
    "text", ["no parking", "school not closing", "bar no Porto", "parking 30 min", "10 km run", "std::vector::size"]
)
def test_other_words_of_that_form_stay(text):
    assert not any(each.excluded or each.within or each.wrapping for each in parse(text))


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        ("cafe 200m", 200),
        ("cafe near Eliel 1,5 km", 1_500),
        ("cafe 5 minutes away", 400),
        ("cafe within half a mile", 804.672),
        ("cafe within walking distance", 1_000),
    ],
)
def test_a_distance(text, metres):
    assert (understood(text)["what"], understood(text)["within"]) == ("cafe", metres)


@pytest.mark.parametrize(
    "text",
    ["pharmacy Kalevankatu 3", "pharmacy 99 Kalevankatu", "apteekki Kalevankatu", "a pharmacy on Kalevankatu, please"],
)
def test_a_kind_before_a_street_is_sought_there_and_the_street_goes_to_no_peer(text):
    assert names(text)[:2] == ["Aurora", "Eliel"]
    sent = {subject for each in questions_for(plan(text)) for subject in each.question.subjects}
    assert sent in ({("pharmacy",)}, {("apteekki",)})


def test_a_subscription_does_not_guess_at_the_street():
    assert not list(plan("pharmacy Kalevankatu 3").every_match())


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Kalevankatu 1234 Helsinki", "Kalevankatu 1234"),
        ("Kalevankatu 00100 Helsinki", "Kalevankatu"),
        ("Kalevankatu 3 B, 3rd floor, FI-00100 Helsinki, Suomi", "Kalevankatu 3"),
        ("г. Хельсинки, Kalevankatu, д. 3, кв. 12", "Kalevankatu 3"),
    ],
)
def test_a_pasted_address(text, first):
    assert names(text)[0] == first


@pytest.mark.parametrize(
    "text",
    [
        "Latitude: 43.7394, Longitude: 7.4275",
        "[43.7394, 7.4275].",
        "https://www.google.com/maps/place/Casino/@43.7,7.4,17z/data=!3m1!8m2!3d43.7394!4d7.4275!16z",
        "google.com/maps/search/43.7394,+7.4275",
        "https://www.openstreetmap.org/?mlat=43.7394&mlon=7.4275#map=9/43.7/7.4",
        "https://maps.apple.com/place?coordinate=43.7394,7.4275&name=Casino",
        "https://www.bing.com/maps?cp=43.7394~7.4275",
        "https://yandex.ru/maps/?ll=7.4275%2C43.7394&z=16",
    ],
)
def test_a_pasted_position(text):
    assert parse(text)[0].position == Point(7.4275, 43.7394)


def test_the_encoder_leaves_heaps_of_words_alone_and_owns_up_to_guesses(encoder):
    assert names("purple monkey dishwasher") == names("Waterstones") == []
    assert (names("Nespresso")[0], understood("Nespresso")["notes"]) == ("Kulma", [A_GUESS])
