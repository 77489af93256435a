from datetime import datetime, timedelta

import pytest
import shapely

from server.catalog.records import Address
from server.geo.box import Box, Point
from server.geo.location import Location
from server.search.hours import opening_at
from server.search.query import Request
from tests.support.worlds import HERE, away, every_page, names, place, results, store, understood

pytestmark = pytest.mark.usefixtures("catalogue")

MONDAY_22 = datetime.fromisoformat("2026-03-02T22:00+02:00")


def with_hours(name, metres, hours, *categories):
    tags = {"opening_hours": hours} if hours else {}
    return place(name, metres, *categories, tags=tags, time_zone="Europe/Helsinki", address=Address(country_code="FI"))


@pytest.mark.parametrize("text", ["pizza open now", "restaurant open now"])
def test_open_now_puts_unknown_hours_after_the_open_and_leaves_out_the_closed(text):
    kinds = ("amenity/restaurant", "cuisine/pizza")
    store(
        [
            with_hours("A", 900, "10:00-23:00", *kinds),
            with_hours("B", 10, "10:00-21:00", *kinds),
            with_hours("C", 20, "", *kinds),
            with_hours("Far", 500_000, "24/7", *kinds),
        ]
    )
    found = [result.match.entry.record for result in every_page(Request(text=text, near=HERE, at=MONDAY_22, limit=1))]
    states = [(record.name, opening_at(record, MONDAY_22).open) for record in found]
    assert states == [("A", True), ("C", None), ("Far", True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bar open after 23:00", ["Late", "Always"]),
        ("bar open until 11pm", ["Eleven", "Late", "Always"]),
        ("bar open at 9am", ["Always"]),
        ("bar open on Sunday", ["Eleven", "Always"]),
        ("24 hour bar", ["Always"]),
        ("bar open after 11", ["Late", "Always"]),
        ("bar open on sundays", ["Eleven", "Always"]),
        ("bar open in 5 hours", ["Eleven", "Late", "Always"]),
        ("bar open in 2 hours", ["Eleven", "Always"]),
        ("bar open on 8 March", ["Eleven", "Always"]),
        ("bar open on February 29", ["Eleven", "Late", "Always"]),
    ],
)
def test_open_at_a_time(text, expected):
    hours = {"Eleven": "12:00-23:00", "Late": "Mo-Fr 18:00-02:00", "Always": "24/7"}
    store([with_hours(name, metres, hours[name], "amenity/bar") for metres, name in enumerate(hours)])
    assert names(text, at=MONDAY_22 - timedelta(hours=8)) == expected


@pytest.mark.parametrize(
    ("hours", "moment", "is_open", "changes"),
    [
        ("Mo-Sa 08:00-20:00; Su,PH off", "2026-03-02T06:30Z", True, "2026-03-02T18:00Z"),
        ("Mo-Sa 08:00-20:00; Su,PH off", "2026-03-01T10:00Z", False, "2026-03-02T06:00Z"),
        ("Mo-Sa 08:00-20:00; Su,PH off", "2026-01-06T10:00Z", False, "2026-01-07T06:00Z"),
        ("24/7", "2026-03-02T10:00Z", True, None),
        ("Su off", "2026-03-02T10:00Z", None, None),
        ("Su off", "2026-03-01T10:00Z", False, None),
        ("Mo-Fr", "2026-03-02T21:00Z", None, None),
        ("Mo-Fr 18:00+", "2026-03-02T17:00Z", True, None),
        ('"by appointment"', "2026-03-02T10:00Z", None, None),
        ("9am-5pm, mostly", "2026-03-02T10:00Z", None, None),
    ],
)
def test_hours_are_read_in_the_places_own_time_and_holidays(hours, moment, is_open, changes):
    opening = opening_at(with_hours("", 0, hours), datetime.fromisoformat(moment))
    assert opening == (is_open, changes and datetime.fromisoformat(changes))


def test_in_the_small_hours_the_evening_is_the_next_one_and_the_night_is_this_one():
    store(
        [with_hours("Early", 10, "12:00-21:00", "amenity/bar"), with_hours("Late", 20, "Mo 22:00-03:00", "amenity/bar")]
    )
    at = MONDAY_22 + timedelta(hours=3)
    assert (names("bar open after 18:00", at=at), names("bar open after 23:00", at=at)) == (["Early"], ["Late"])


def test_events_this_weekend():
    def concert(name, days):
        starts = MONDAY_22 + timedelta(days=days)
        return place(name, kind="event", starts=starts, ends=starts + timedelta(hours=1), time_zone="Europe/Helsinki")

    store(
        [
            concert("Thursday's concert", 3),
            concert("Saturday's concert", 5),
            concert("Later concert", 12),
            concert("Fair", 5),
        ]
    )
    assert names("concerts this weekend", at=MONDAY_22) == ["Saturday's concert"]
    assert names("concerts next weekend", at=MONDAY_22) == ["Later concert"]
    assert names("concert on 5 March", at=MONDAY_22) == ["Thursday's concert"]
    assert names("what's on this weekend", at=MONDAY_22) == ["Saturday's concert", "Fair"]


def test_distances_are_from_the_place_that_is_named():
    store([place("Central Station", 50_000), *(place("Beanhouse", metres) for metres in (100, 50_900, 49_700))])
    assert [round(result.match.distance) for result in results("Beanhouse near Central Station")] == [300, 900, 49_900]
    assert understood("Beanhouse near Central Station")["where"]["name"] == "Central Station"


def test_the_reference_may_be_a_kind():
    vegan = {"diet:vegan": "yes"}
    store(
        [
            place("Station", 5_000, "railway/station"),
            place("By me", 10, "cuisine/pizza", tags=vegan),
            place("By the station", 5_100, "cuisine/pizza", tags=vegan),
            place("Not vegan", 5_010, "cuisine/pizza"),
        ]
    )
    assert names("vegan pizza near the railway station") == ["By the station", "By me"]
    assert names("pizza within 50 m of the railway station") == ["Not vegan"]


def test_in_a_boundary_means_inside_it():
    outline = Location.of(shapely.box(*Box.around(away(2_000), 500)))
    store(
        [
            place("Zorpila", kind="locality", locations=outline),
            *(place(str(m), m, "amenity/bar") for m in (10, 1_600, 2_100, 2_600)),
        ]
    )
    assert names("bars in Zorpila") == names("baari Zorpilassa") == ["2100", "1600"]


def test_in_a_town_of_the_gazetteer():
    hotels = {"Texan": Point(-95.55, 33.66), "French": Point(2.35, 48.85), "Finnish": HERE}
    store([place(name, 0, "tourism/hotel", locations=(Location(*point),)) for name, point in hotels.items()])
    assert [names(f"hotels in {where}") for where in ("Paris, Texas", "Paris", "France", "Lisbon")] == [
        ["Texan"],
        ["French"],
        ["French"],
        [],
    ]


def test_an_unknown_reference_is_said_to_be_unknown():
    store([place("Car park", 10, "amenity/parking")])
    assert names("parking within 300 m of home") == []
    assert any("“home”" in note for note in understood("parking within 300 m of home")["notes"])


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("pizza in Berlin", "No map data is loaded for Berlin"),
        ("pizza in Nice", "No map data is loaded for Nice"),
        ("pizza near Xyzzyville", "“xyzzyville”"),
        ("pizza near work", "“work”"),
        ("pizza près de la gare", "“gare”"),
    ],
)
def test_a_place_in_the_query_is_never_dropped(text, note):
    store([place("Luigi", 10, "cuisine/pizza"), place("Work Power", 50, "office/company")])
    assert names(text) == []
    assert note in " ".join(understood(text)["notes"])


@pytest.mark.parametrize("text", ["Bäckerei beim Bahnhof", "boulangerie près de la gare", "bakery near 60.17, 25.03"])
def test_references_in_other_words(text):
    store([place("Zorp", 5_000, "railway/station"), *(place(str(m), m, "shop/bakery") for m in (10, 5_100))])
    assert names(text) == ["5100", "10"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("restaurants except sushi", ["Green", "Grill"]),
        ("restaurant -vegan", ["Fish", "Grill"]),
        ("vegan OR halal", ["Green", "Grill"]),
        ("vegan or halal restaurant", ["Green", "Grill"]),
        ("vegan halal restaurant", []),
        ("restaurant without gluten", []),
        ("Wo ist das nächste Restaurant", ["Fish", "Green", "Grill"]),
    ],
)
def test_needs_combine(text, expected):
    store(
        [
            place("Fish", 10, "amenity/restaurant", "cuisine/sushi"),
            place("Green", 20, "amenity/restaurant", tags={"diet:vegan": "yes"}),
            place("Grill", 30, "amenity/restaurant", tags={"diet:halal": "yes"}),
        ]
    )
    assert names(text) == expected


def test_a_half_typed_condition_is_finished():
    assert understood("pharmacy open n", unfinished=True)["what"] == "pharmacy"
    assert understood("toilets wheelchair acc", unfinished=True)["what"] == "toilets"


def test_only_a_stated_tag_meets_a_need():
    tags = [{}, {"wheelchair": "no"}, {"wheelchair": "limited"}, {"wheelchair": "yes"}]
    store([place(str(metres), metres, "amenity/toilets", tags=each) for metres, each in enumerate(tags)])
    assert names("wheelchair accessible toilets") == ["3"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"blix zorp"', ["Blix Zorp Cafe"]),
        ("blix NEAR/1 zorp", ["Zorp and Blix", "Blix Zorp Cafe"]),
        ("zorp -cafe", ["Zorp and Blix", "Zorp one two three Blix"]),
        ('zorp -"and blix" -three', ["Blix Zorp Cafe"]),
        ("cafe OR pharmacy", ["Blix Zorp Cafe", "Eliel"]),
        ('"zorp and" OR eliel', ["Zorp and Blix", "Eliel"]),
    ],
)
def test_operators(text, expected):
    store(
        [
            place("Zorp and Blix", 10),
            place("Blix Zorp Cafe", 20, "amenity/cafe"),
            place("Zorp one two three Blix", 30),
            place("Eliel", 40, "amenity/pharmacy"),
        ]
    )
    assert sorted(names(text)) == sorted(expected)


def test_the_order_can_be_asked_for():
    store([place("Zorp Hall", 100, "tourism/museum"), place("Zorp", 400, "tourism/museum", prominence=0.3)])
    assert [names(text)[0] for text in ("museum", "best museum", "zorp", "nearest zorp")] == [
        "Zorp Hall",
        "Zorp",
        "Zorp",
        "Zorp Hall",
    ]
