import pytest

from server.geo.box import Point
from server.search.interpretation import Proximity, When
from server.search.parse import parse

NOW = When(relation="now")


def read(text):
    """The likeliest interpretation, in brief."""
    first = next(each for each in parse(text) if not each.where or each.where.relation != "named")
    where = first.where and f"{first.where.relation} {' '.join(first.where.words)}"
    parts = {"what": " | ".join(map(" ".join, first.subjects)), "where": where, "within": first.within}
    parts |= {"when": first.when, "needs": set(first.needs), "order": first.order}
    return {name: value for name, value in parts.items() if value}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "vegan pizza near the railway station",
            {"what": "pizza", "where": "near railway station", "needs": {"vegan"}},
        ),
        ("pharmacy open now", {"what": "pharmacy", "when": NOW}),
        ("open pharmacy near me", {"what": "pharmacy", "when": NOW}),
        (
            "bars in Kallio open after 23:00",
            {"what": "bars", "where": "inside kallio", "when": When("", "after", 1380)},
        ),
        ("cafe open at 7:30pm on Sunday", {"what": "cafe", "when": When(6, "at", 1170)}),
        ("parking within 300 m of home", {"what": "parking", "where": "near home", "within": 300}),
        ("parking within 1.5km", {"what": "parking", "within": 1_500}),
        ("bank within 1,000 ft", {"what": "bank", "within": 304.8}),
        ("wheelchair accessible toilets", {"what": "toilets", "needs": {"wheelchair"}}),
        ("concerts this weekend", {"what": "concerts", "when": When("weekend")}),
        ("hotels in Paris, Texas", {"what": "hotels", "where": "inside paris texas"}),
        ("closest 24/7 gym", {"what": "gym", "when": When(relation="always"), "order": "nearest"}),
        ("cafe OR bakery", {"what": "cafe | bakery"}),
        ("cafe or bakery", {"what": "cafe | bakery"}),
        ("Portland, OR", {"what": "portland or"}),
        ("Apotheke in der Nähe vom Bahnhof jetzt geöffnet", {"what": "apotheke", "where": "near bahnhof", "when": NOW}),
        (
            "pharmacie ouverte après 22h à Nice",
            {"what": "pharmacie", "where": "inside nice", "when": When("", "after", 1320)},
        ),
        (
            "farmacia abierta a menos de 2 km del puerto",
            {"what": "farmacia", "where": "near puerto", "within": 2_000, "when": NOW},
        ),
        ("padaria sem glúten perto da estação", {"what": "padaria", "where": "near estacao", "needs": {"gluten_free"}}),
        (
            "bar aperto dopo le 23 vicino alla stazione",
            {"what": "bar", "where": "near stazione", "when": When("", "after", 1380)},
        ),
        (
            "esteetön kahvila Kalliossa auki nyt",
            {"what": "kahvila", "where": "inside kallio", "when": NOW, "needs": {"wheelchair"}},
        ),
    ],
)
def test_what_where_and_when(text, expected):
    assert read(text) == expected


def test_operators():
    (asked,) = [each for each in parse('"open kitchen" -sushi -"fast food" river NEAR/3 bank') if not each.where]
    assert asked.subjects == (("open", "kitchen", "river", "bank"),)
    assert asked.quoted == (Proximity(("open", "kitchen")), Proximity(("river", "bank"), 3))
    assert (set(asked.excluded), asked.when) == ({("sushi",), ("fast", "food")}, None)


@pytest.mark.parametrize(
    "text",
    [
        "-33.8568, 151.2153",
        "(-33.8568 151.2153)",
        "-33,8568 151,2153",
        "geo:-33.8568,151.2153;u=30",
        "geo:0,0?q=-33.8568,151.2153(Opera)",
        "33°51'24.5\"S 151°12'55.1\"E",
        "S 33.8568 E 151.2153",
        "https://www.openstreetmap.org/#map=17/-33.8568/151.2153",
    ],
)
def test_a_pasted_position(text):
    assert parse(text)[0].position == pytest.approx(Point(151.2153, -33.8568), abs=1e-4)


@pytest.mark.parametrize("text", ["10 12", "5 N 12 W", "95.5, 10.1", "215-10 Hillside Avenue"])
def test_numbers_that_are_no_position(text):
    assert parse(text)[0].position is None
