from datetime import datetime

import pytest

from server.accounts.viewers import Viewer
from server.catalog.records import Address
from server.search.engine import search
from server.search.parts import parts_of
from server.search.query import Request
from server.search.week import week_of
from tests.support.worlds import HERE, place, store

THURSDAY = datetime.fromisoformat("2026-12-31T12:00+02:00")


@pytest.fixture(scope="module", autouse=True)
def world(module_catalogue):
    tags = {"opening_hours": "24/7", "internet_access": "wlan"}
    store([place("Ateneum", 50, "tourism/museum"), place("Kulma", 90, "amenity/cafe", tags=tags, time_zone="UTC")])


@pytest.mark.parametrize(
    ("text", "without"),
    [
        ("Café", {"what": ""}),
        ("open Café now", {"what": "open now", "when": "Café"}),
        ("cafe with wifi -starbucks", {"what": "with wifi -starbucks", "need": "cafe -starbucks"}),
        ("cafe within 300 m of Ateneum", {"within": "cafe near Ateneum", "what": "within 300 m of Ateneum"}),
        ("nearest cafe near Ateneum", {"order": "cafe near Ateneum", "where": "nearest cafe"}),
        ("кафе открыто сейчас", {"when": "кафе"}),
    ],
)
def test_a_part_is_cut_out_of_the_users_own_words(text, without):
    understanding = search(Request(text=text, near=HERE), Viewer.ANONYMOUS).understanding
    found = {part.type: part.without for part in parts_of(text, understanding)}
    assert {name: found.get(name) for name in without} == without


def hours_of(text):
    record = place("Bar", tags={"opening_hours": text}, time_zone="Europe/Helsinki", address=Address(country_code="FI"))
    return [[f"{span.opens}-{span.closes}" for span in spans] for spans in week_of(record, THURSDAY).values()]


def test_the_week_starts_today_and_knows_holidays():
    day = ["09:00-12:00", "13:00-17:00"]
    assert hours_of("Mo-Fr 09:00-12:00,13:00-17:00; PH off") == [day, [], [], [], day, day, []]  # New Year, Epiphany


def test_a_night_belongs_to_the_evening_that_it_began_on():
    assert hours_of("We,Sa 22:00-04:00") == [[], [], ["22:00-04:00"], [], [], [], ["22:00-04:00"]]
    assert hours_of("24/7") == [["00:00-24:00"]] * 7
