"""How well known an object is, from 0 to 1. The largest landmark stays below the smallest village."""

from geonames import Place
from server.geo.box import Point
from server.geo.geodesic import distance
from server.search.world import SAME_TOWN_METRES, gazetteer, prominence_of_population
from server.sources.osm.tags import Tags

IN_AN_ENCYCLOPAEDIA = 0.15
LANDMARK = 0.1
WIDELY_TRANSLATED = 0.05
MANY_NAMES = 5
LANDMARK_TAGS = {
    *(("aeroway", "aerodrome"), ("railway", "station"), ("amenity", "bus_station"), ("amenity", "ferry_terminal")),
    *(
        ("public_transport", "station"),
        ("amenity", "hospital"),
        ("amenity", "university"),
        ("tourism", "attraction"),
        ("tourism", "museum"),
    ),
    *(("tourism", "zoo"), ("leisure", "stadium"), ("historic", "castle"), ("shop", "mall")),
}

ANY_LOCALITY = 0.35
BY_PLACE_TAG = {"country": 0.6, "city": 0.6, "town": 0.45, "hamlet": 0.2, "neighbourhood": 0.2}
KNOWN_TO_THE_GAZETTEER = {"country", "city", "town"}


def of_place(tags: Tags, names: int) -> float:
    points = (
        IN_AN_ENCYCLOPAEDIA * ("wikidata" in tags or "wikipedia" in tags)
        + LANDMARK * (not LANDMARK_TAGS.isdisjoint(tags.items()))
        + WIDELY_TRANSLATED * (names >= MANY_NAMES)
    )
    return round(float(points), 3)


def of_locality(tags: Tags, name: str, position: Point) -> float:
    population = int(tags["population"]) if tags.get("population", "").isdecimal() else 0
    if not population and tags.get("place") in KNOWN_TO_THE_GAZETTEER:
        namesakes = (place for place, _ in gazetteer().named(name) if _is_here(place, position))
        population = next((place.population for place in namesakes), 0)
    return max(BY_PLACE_TAG.get(tags.get("place", ""), ANY_LOCALITY), prominence_of_population(population))


def _is_here(place: Place, position: Point) -> bool:
    return distance(position, Point(place.lon, place.lat)) <= SAME_TOWN_METRES
