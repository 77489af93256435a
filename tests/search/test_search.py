from datetime import UTC, datetime

import pytest

from server.accounts.viewers import Viewer
from server.catalog.records import Address
from server.geo.box import Point
from server.geo.location import Location
from server.search.query import Request
from tests.support.worlds import away, every_page, names, place, records, results, store

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize("text", ["cafe", "cafe ", "Cafés", "nearest café", "cafe near me"])
def test_a_kind_gives_the_nearest_whatever_their_names_or_fame(text):
    store(
        [
            place("Cafe", 2_000, "amenity/cafe", prominence=0.3),
            place("", 400, "amenity/cafe"),
            place("Ekberg", 100, "amenity/cafe"),
            place("Cafe", 10, "highway/bus_stop"),
        ]
    )
    assert [round(result.match.distance) for result in results(text)] == [100, 400, 2_000]


def test_a_kind_is_found_at_any_distance():
    store([place("Antipodal", 19_900_000, "amenity/pharmacy"), place("Pharmacy Bar", 5, "amenity/bar")])
    assert names("pharmacy") == ["Antipodal"]
    assert names("pharmacy", radius=1_000) == []


def test_a_kind_in_another_language_gives_the_nearest():
    store([place("Keskustan apteekki", 300, "amenity/pharmacy"), place("Eliel", 100, "amenity/pharmacy")])
    assert names("apteekki") == ["Eliel", "Keskustan apteekki"]


def test_quotes_ask_for_a_name_rather_than_a_kind():
    store([place("Library", 500, "amenity/bar"), place("Oodi", 100, "amenity/library")])
    assert names('"library"', source="test") == ["Library"]


def test_a_kind_also_finds_events_about_it():
    store([place("Library closed today", 50, kind="event"), place("Oodi", 100, "amenity/library")])
    assert names("library") == ["Library closed today", "Oodi"]


def test_a_whole_name_beats_many_nearer_partial_ones():
    store([place("Zorp", 3_000), *(place(f"Zorp Annex {number}", number) for number in range(100))])
    assert names("zorp")[0] == "Zorp"


def test_of_equal_names_the_nearer_wins_over_a_famous_far_one():
    store([place("Beanhouse", 6_000_000, prominence=0.3), place("Beanhouse", 2_000)])
    assert round(results("beanhouse")[0].match.distance) == 2_000


def test_prominence_decides_between_neighbours():
    store([place("Zorp Museum", 700, prominence=0.25), *(place("Zorp Kiosk", 100 + number) for number in range(50))])
    assert names("zorp")[0] == "Zorp Museum"


def test_a_name_may_come_with_its_kind_and_its_town():
    store(
        [
            place("Zorp", 10, "amenity/cafe", address=Address(town="Espoo")),
            place("Zorp", 20, "tourism/hotel", address=Address(town="Espoo")),
            place("Zorp", 30, "tourism/hotel", address=Address(town="Vantaa")),
        ]
    )
    assert [round(result.match.distance) for result in results("hotel zorp, Vantaa")] == [30]


def test_a_towns_name_gives_the_town_and_not_everything_in_it():
    store([place("Tampere", 50, "highway/bus_stop"), place("Zorp", 10, address=Address(town="Tampere"))])
    town = records("Tampere")[0]
    assert (town.kind, town.name, town.address.country) == ("locality", "Tampere", "Finland")
    assert names("Tampere", source="test") == ["Tampere"]


def test_a_far_city_and_its_namesake_next_door_are_both_found():
    store([place("Café Paris", 200)])
    assert names("Paris")[:2] == ["Paris", "Café Paris"]


def test_a_village_abroad_does_not_beat_part_of_a_name_next_door():
    store([place("Hotel Kämp", 400)])
    assert names("kamp")[0] == "Hotel Kämp"


def test_a_region_or_country_chooses_among_namesakes():
    assert [record.address.region for record in records("Paris, Texas")] == ["Texas"]


def test_a_town_named_like_a_kind_wins_only_when_it_is_near():
    store([place("Socis", 100, "amenity/bar")])
    assert names("bar") == ["Socis"]
    assert names("bar", near=Point(19.1, 42.1))[0] == "Bar"


def test_a_loaded_town_stands_in_for_the_gazetteers():
    store([place("Helsinki", 300, kind="locality", address=Address(country_code="FI"), prominence=0.7)])
    assert [result.source.name for result in results("Helsinki")] == ["test"]


def test_distance_is_to_the_nearest_of_several_locations():
    store([place("Chain", locations=(Location(*away(9_000)), Location(*away(100, 0)))), place("Single", 500)])
    assert [(result.match.entry.record.name, round(result.match.distance)) for result in results()] == [
        ("Chain", 100),
        ("Single", 500),
    ]


def test_what_has_no_location_is_found_by_name_but_lies_in_no_radius():
    store([place("Zorp", locations=(), kind="page"), place("Zorp Annex", 9_000)])
    assert names("zorp") == ["Zorp", "Zorp Annex"]
    assert names("zorp", radius=20_000_000) == ["Zorp Annex"]


@pytest.mark.parametrize(
    ("viewer", "seen"),
    [
        (Viewer.ANONYMOUS, ["shared", "public"]),
        (Viewer.MEMBER, ["shared", "public", "members"]),
        (Viewer.OPERATOR, ["shared", "public", "members", "private"]),
    ],
)
def test_a_viewer_sees_only_their_sources(viewer, seen):
    for metres, visibility in enumerate(["shared", "public", "members", "private"]):
        store([place(visibility, metres, text="zorp")], visibility, visibility)
    assert names(viewer=viewer) == names("zorp", viewer=viewer) == seen
    assert names(viewer=viewer, source="private") == seen[3:]


def test_a_page_is_filled_past_what_has_ended_as_of_the_first_page():
    noon, evening = datetime(2020, 1, 1, 12, tzinfo=UTC), datetime(2020, 1, 1, 20, tzinfo=UTC)
    store([place(str(metres), metres, kind="event", ends=noon if metres < 90 else evening) for metres in range(95)])
    found = every_page(Request(near=away(0), at=noon, limit=2))
    assert [result.match.entry.record.name for result in found] == ["90", "91", "92", "93", "94"]
    assert names() == []
