"""What the gazetteer holds."""

import math
import re
from typing import Literal, NamedTuple

from anyascii import anyascii

PlaceKind = Literal["town", "region", "country"]

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]")
_PEOPLE_PER_SQUARE_METRE = 0.01  # a dense city's, so that a town's reach errs on the small side
_SMALLEST_POPULATION = 500


def name_key(name: str) -> str:
    """Equal for spellings that differ only in case, accents, script, spaces or punctuation."""
    return _NOT_ALPHANUMERIC.sub("", anyascii(name).lower())


class Place(NamedTuple):
    geonames_id: int
    kind: PlaceKind
    name: str
    lat: float
    lon: float
    country_code: str
    region_id: int | None
    population: int

    @property
    def reach(self) -> float:
        """The radius, in metres, that a town of this population at least fills."""
        return math.sqrt(max(self.population, _SMALLEST_POPULATION) / _PEOPLE_PER_SQUARE_METRE / math.pi)
