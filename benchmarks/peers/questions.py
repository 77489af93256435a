"""Requests in Nominatim's protocol, drawn from an extract, each with a test of its answer."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from urllib.parse import urlencode

import osmium

from benchmarks.judging import PLACE_KEYS
from server.geo.box import Box, Point
from server.geo.geodesic import WGS84, distance

# What Nominatim is taught as special phrases.
KINDS = {
    **{value: ("amenity", value) for value in ("restaurant", "cafe", "bank", "school", "toilets", "bench")},
    **{value: ("shop", value) for value in ("supermarket", "bakery", "hairdresser")},
    "hotel": ("tourism", "hotel"),
    "playground": ("leisure", "playground"),
}
VIEW_METRES = 1_000
STRAY_METRES, NEAR_METRES = 15, 60

Json = Any


class Question(NamedTuple):
    path: str
    is_right: Callable[[Json], bool]


class _Extract:
    def __init__(self, path: Path) -> None:
        self.names, self.houses = set[str](), dict[tuple[str, str, str], Point]()
        self.of_kind = defaultdict[str, list[Point]](list)
        reader = osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY).with_locations()
        for item in reader.with_filter(osmium.filter.EmptyTagFilter()):
            nodes = [node.location for node in (item.nodes if isinstance(item, osmium.osm.Way) else [item])]  # type: ignore[union-attr]
            if all(node.valid() for node in nodes):
                self._add(dict(item.tags), Point(nodes[0].lon, nodes[0].lat))

    def _add(self, tags: dict[str, str], point: Point) -> None:
        if "name" in tags and not tags.keys().isdisjoint((*PLACE_KEYS, "highway")):
            self.names.add(tags["name"])
        street, number, town = (tags.get(f"addr:{part}", "") for part in ("street", "housenumber", "city"))
        if street and number and town:
            self.houses[street, number, town] = point
        for kind, (key, value) in KINDS.items():
            if tags.get(key) == value and tags.get("access") not in ("private", "no"):
                self.of_kind[kind].append(point)


def questions(path: Path, count: int) -> dict[str, list[Question]]:
    """This many of each type, and no two alike."""
    extract, chance = _Extract(path), Random(9)

    def near(point: Point, metres: float) -> Point:
        return Point(*WGS84.fwd(*point, chance.uniform(0, 360), chance.uniform(0, metres))[:2])

    houses, kinds = sorted(extract.houses), chance.choices(sorted(extract.of_kind), k=count)
    return {
        "names": [_name(name) for name in chance.sample(sorted(extract.names), count)],
        "kinds": [_kind(kind, near(chance.choice(extract.of_kind[kind]), VIEW_METRES / 2)) for kind in kinds],
        "addresses": [_address(*house) for house in chance.sample(houses, count)],
        "reverse": [_reverse(near(extract.houses[house], STRAY_METRES)) for house in chance.sample(houses, count)],
    }


def _path(call: str, **parameters: object) -> str:
    return f"{call}?{urlencode({**parameters, 'format': 'jsonv2', 'addressdetails': 1})}"


def _position(found: Json) -> Point:
    return Point(float(found["lon"]), float(found["lat"]))


def _name(name: str) -> Question:
    return Question(_path("search", q=name), lambda found: bool(found) and found[0]["name"].lower() == name.lower())


def _kind(kind: str, centre: Point) -> Question:
    """There is at least one in the box."""
    box = Box.around(centre, VIEW_METRES)

    def is_right(found: Json) -> bool:
        is_of_kind = bool(found) and (found[0]["category"], found[0]["type"]) == KINDS[kind]
        return is_of_kind and distance(centre, _position(found[0])) <= 2 * VIEW_METRES

    return Question(_path("search", q=kind, viewbox=",".join(f"{edge:.6f}" for edge in box), bounded=1), is_right)


def _address(street: str, number: str, town: str) -> Question:
    def is_right(found: Json) -> bool:
        address = found[0]["address"] if found else {}
        return address.get("house_number") == number and street in address.values()

    return Question(_path("search", q=f"{street} {number}, {town}"), is_right)


def _reverse(point: Point) -> Question:
    def is_right(found: Json) -> bool:
        """A house or a place close by, or a street, whose marker may be far along it."""
        is_close = "lat" in found and distance(point, _position(found)) <= NEAR_METRES
        return "road" in found.get("address", ()) and (is_close or found["category"] == "highway")

    return Question(_path("reverse", lat=f"{point.lat:.6f}", lon=f"{point.lon:.6f}"), is_right)
