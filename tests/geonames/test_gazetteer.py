import pytest

from geonames import Gazetteer

gazetteer = Gazetteer()


@pytest.mark.parametrize(
    ("typed", "name", "kind", "country"),
    [
        ("helsinki", "Helsinki", "town", "FI"),
        ("Helsingfors", "Helsinki", "town", "FI"),
        ("SAO PAULO", "São Paulo", "town", "BR"),
        ("Москва", "Moscow", "town", "RU"),
        ("東京", "Tokyo", "town", "JP"),
        ("NYC", "New York City", "town", "US"),
        ("Bavaria", "Bayern", "region", "DE"),
        ("Deutschland", "Germany", "country", "DE"),
        ("Namibia", "Namibia", "country", "NA"),
    ],
)
def test_places_are_found_by_any_of_their_names(typed, name, kind, country):
    found = [(place.name, place.kind, place.country_code) for place, _ in gazetteer.named(typed)]
    assert (name, kind, country) in found[:2]


def test_namesakes_come_most_populous_first():
    towns = [place for place, _ in gazetteer.named("Paris") if place.name == "Paris" and place.kind == "town"]
    assert [gazetteer.region_of(town).name for town in towns[:2]] == ["Île-de-France", "Texas"]


@pytest.mark.parametrize("typed", ["", "?!", "xqzzyv"])
def test_nonsense_names_nothing(typed):
    assert gazetteer.named(typed) == []


@pytest.mark.parametrize(
    ("lat", "lon", "town", "country"),
    [
        pytest.param(60.168, 24.931, "Helsinki", "FI", id="a city, not its district"),
        pytest.param(40.728, -74.07, "Jersey City", "US", id="not the metropolis over the state line"),
        pytest.param(43.738, 7.422, "Monaco", "MC", id="a country smaller than its outline's error"),
        pytest.param(48.573, 7.815, "Kehl", "DE", id="across a river from a larger city"),
        pytest.param(-33.87, 151.21, "Sydney", "AU", id="south and east"),
        pytest.param(-89.9, 0, None, "AQ", id="a pole"),
        pytest.param(68, -179.5, None, "RU", id="beyond the antimeridian"),
        pytest.param(30, -40, None, None, id="the open sea"),
    ],
)
def test_a_position_has_its_town_and_country(lat, lon, town, country):
    found = gazetteer.at(lat, lon)
    assert (found.town and found.town.name, found.country and found.country.country_code) == (town, country)


def test_a_country_across_the_antimeridian_is_placed_on_its_land():
    fiji = gazetteer.country("fj")
    assert gazetteer.at(fiji.lat, fiji.lon).country == fiji
