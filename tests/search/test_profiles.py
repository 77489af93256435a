import pytest

from tests.support.people import Caller
from tests.support.worlds import HERE, away, place, store

NEAR = f"lat={HERE.lat}&lon={HERE.lon}"


@pytest.fixture(autouse=True)
def town(catalogue):
    restaurant = "amenity/restaurant"
    store(
        [
            place("Steps", 100, restaurant, tags={"wheelchair": "no", "name:sv": "Trappor"}),
            place("Plain", 200, restaurant, url="https://www.menus.example/plain"),
            place("Green", 400, restaurant, tags={"diet:vegan": "yes"}),
            place("Maki", 500, "amenity/restaurant/sushi", restaurant, "cuisine/sushi"),
            place("Books", 3_000, "amenity/library"),
            place("Car park", 2_100, "amenity/parking"),
        ]
    )


def found(caller, path="search?q=restaurant", field="name"):
    return [feature["properties"][field] for feature in caller.get(f"{path}&{NEAR}")["features"]]


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ({}, ["Steps", "Plain", "Green", "Maki"]),
        ({"diet": ["vegan"]}, ["Green", "Steps", "Plain", "Maki"]),
        ({"interests": ["sushi"]}, ["Maki", "Steps", "Plain", "Green"]),
        ({"access": ["wheelchair"]}, ["Plain", "Green", "Maki", "Steps"]),
        ({"hidden_sites": ["https://Menus.example/x"]}, ["Steps", "Green", "Maki"]),
        ({"language": "sv"}, ["Trappor", "Plain", "Green", "Maki"]),
    ],
)
def test_a_profile_shifts_its_owners_results_alone(owner, profile, expected):
    owner.call("PATCH", "profile", profile)
    assert (found(owner), found(Caller())) == (expected, ["Steps", "Plain", "Green", "Maki"])


def test_the_shift_shows_in_explain(owner):
    owner.call("PATCH", "profile", {"diet": ["vegan"]})
    assert [score["profile"] > 0 for score in found(owner, "search?q=restaurant&explain=1", "score")] == [
        True,
        False,
        False,
        False,
    ]


def test_a_saved_place_is_a_reference(owner):
    lon, lat = away(2_000)
    saved = owner.call(
        "PATCH", "profile", {"saved_places": [{"name": "Home", "lat": lat, "lon": lon}], "units": "imperial"}
    )
    assert saved == owner.get("profile") == owner.call("PATCH", "profile", saved)
    assert found(owner, "search?q=parking+within+300+m+of+home", "distance") == [100]


def test_interests_are_learned_only_while_that_is_on(owner):
    def open_the_library():
        owner.get(f"resources/{found(owner, 'search?q=library', 'id')[0]}")
        return owner.get("profile")["learned"]

    assert open_the_library() == {}
    assert "Books" not in found(owner, "for-you?")
    owner.call("PATCH", "profile", {"learn": True})
    assert open_the_library() == {"amenity/library": 1}
    assert found(owner, "for-you?") == ["Books"]
    assert owner.call("PATCH", "profile", {"learn": False})["learned"] == {}


def test_for_you_has_interests_and_events(owner):
    owner.call("PATCH", "profile", {"interests": ["sushi", "libraries"]})
    owner.publish("Street party", 300)
    assert sorted(found(owner, "for-you?")) == ["Books", "Maki", "Street party"]


@pytest.mark.parametrize(
    "profile", [{"diet": ["cake"]}, {"units": "cubits"}, {"hidden_sites": ["["]}, {"colour": "red"}]
)
def test_a_bad_profile_is_refused(owner, profile):
    assert owner.refusal("PATCH", "profile", profile)[0] == 400
