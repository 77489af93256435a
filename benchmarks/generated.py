"""Seeded, made-up places: clustered like towns, with Zipf-distributed words and kinds."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import osmium

from geonames import Gazetteer
from server.geo.box import Box, Point

AREA = Box(-5, 42, 25, 56)
TOWNS = 2_000
VOCABULARY = 50_000
METRES_PER_DEGREE = 111_000
KINDS = [
    *(f"amenity={value}" for value in ("parking", "restaurant", "cafe", "fast_food", "bank", "pharmacy", "bar", "atm")),
    *(f"tourism={value}" for value in ("hotel", "museum", "hostel", "viewpoint")),
    *(f"shop={value}" for value in ("supermarket", "hairdresser", "bakery", "florist", "butcher", "optician")),
    *(f"amenity={value}" for value in ("pub", "toilets", "dentist", "library", "cinema", "hospital", "nightclub")),
]
PROMINENT_SHARE = 0.02
COUNTRYSIDE_SHARE = 0.2


class Generated(NamedTuple):
    position: Point
    name: str
    tag: str
    prominent: bool

    @property
    def kind(self) -> str:
        return spoken(self.tag)


def spoken(tag: str) -> str:
    """Its kind, as a person would type it."""
    return tag.partition("=")[2].replace("_", " ")


@cache
def _words() -> list[str]:
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(parts) + "x" for parts in product(syllables, repeat=3)]
    return [words[index] for index in np.random.default_rng(0).choice(len(words), VOCABULARY, replace=False)]


def _zipf(random: np.random.Generator, choices: int, count: int) -> list[int]:
    weights = 1 / np.arange(1, choices + 1)
    return random.choice(choices, count, p=weights / weights.sum()).tolist()  # type: ignore[no-any-return]


def places(count: int, seed: int) -> Iterator[Generated]:
    """Around the largest real towns of western Europe, each with a share and a spread to suit its population."""
    random = np.random.default_rng(seed)
    towns = Gazetteer().towns_in(*AREA, limit=TOWNS)
    populations = np.array([town.population for town in towns])
    words = iter(_zipf(random, VOCABULARY, 3 * count))
    for town_index, kind, length, (east, north), luck in zip(
        random.choice(TOWNS, count, p=populations / populations.sum()).tolist(),
        _zipf(random, len(KINDS), count),
        random.integers(1, 4, count).tolist(),
        random.laplace(size=(count, 2)),
        random.random(count).tolist(),
        strict=True,
    ):
        town = towns[town_index]
        spread = town.reach / 2 / METRES_PER_DEGREE
        position = Point(town.lon + east * spread / math.cos(math.radians(town.lat)), town.lat + north * spread)
        name = " ".join(_words()[next(words)].capitalize() for _ in range(length))
        yield Generated(Point(float(position.lon), float(position.lat)), name, KINDS[kind], luck < PROMINENT_SHARE)


def numbered(count: int) -> Iterator[tuple[int, Generated]]:
    """Those that are searched."""
    return enumerate(places(count, seed=1), start=1)


def queries(count: int, seed: int) -> Iterator[tuple[Generated, Point]]:
    """Words are drawn as the places' were. Most people ask from a town, and the rest from anywhere."""
    chance = Random(seed)
    for place in places(count, seed):
        anywhere = Point(chance.uniform(AREA.west, AREA.east), chance.uniform(AREA.south, AREA.north))
        yield place, anywhere if chance.random() < COUNTRYSIDE_SHARE else place.position


def write_extract(path: Path, count: int) -> None:
    with osmium.SimpleWriter(path, overwrite=True) as writer:
        for number, place in numbered(count):
            key, value = place.tag.split("=")
            tags = {"name": place.name, key: value} | ({"wikidata": f"Q{number}"} if place.prominent else {})
            writer.add_node(osmium.osm.mutable.Node(id=number, location=place.position, tags=tags))


def number_of(source_id: str) -> int:
    """Zero for what is not a generated place, such as a town of the gazetteer."""
    return int(source_id.partition("node/")[2] or 0)
