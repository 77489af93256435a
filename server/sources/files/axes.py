"""How two numbers become a position: which comes first, and which has the wrong sign."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from server.common.errors import Refusal
from server.sources.files.columns import words_of
from server.sources.files.numbers import Order

_WEST, _EAST = {"w", "west", "oeste", "ouest", "ovest"}, {"e", "east", "este", "est", "o", "ost"}
_SOUTH, _NORTH = {"s", "south", "sur", "sud", "sul"}, {"n", "north", "norte", "nord"}


class Turn(NamedTuple):
    """What is done to X and Y: they are swapped first, and then given these signs."""

    swaps: bool = False
    east: int = 1
    north: int = 1

    def of(self, points: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((points[:, ::-1] if self.swaps else points) * (self.east, self.north))

    def then(self, other: "Turn") -> "Turn":
        east, north = (self.north, self.east) if other.swaps else (self.east, self.north)
        return Turn(self.swaps != other.swaps, east * other.east, north * other.north)


AS_WRITTEN, SWAPPED, WESTWARD = Turn(), Turn(swaps=True), Turn(east=-1)
# The likeliest mistakes first.
TURNS = (AS_WRITTEN, SWAPPED, WESTWARD, Turn(north=-1), Turn(east=-1, north=-1), Turn(swaps=True, east=-1))


def asked_for(text: str) -> tuple[Order | None, Turn]:
    """Of --order, in which a minus turns that coordinate's sign."""
    letters = re.sub("[^a-z]", "", text.lower())
    if letters not in ("", "latlon", "lonlat"):
        raise Refusal("--order is lat,lon or lon,lat. A minus, as in lat,-lon, turns that coordinate's sign.")
    east, north = (-1 if re.search(rf"(?<![a-z])-{axis}", text.lower()) else 1 for axis in ("lon", "lat"))
    return None if not letters else "lat,lon" if letters == "latlon" else "lon,lat", Turn(False, east, north)


def as_option(order: Order, turn: Turn) -> str:
    signed = {"lon": "lon" if turn.east > 0 else "-lon", "lat": "lat" if turn.north > 0 else "-lat"}
    text = ",".join(signed[axis] for axis in order.split(",")[:: -1 if turn.swaps else 1])
    return f"--order={text}" if text.startswith("-") else f"--order {text}"


def in_headers(lon: str, lat: str, points: NDArray[Any]) -> Turn:
    """Under "Longitude (W)", numbers without a sign are west."""

    def sign(header: str, negative: set[str], positive: set[str], values: NDArray[Any]) -> int:
        words = set(words_of(header))
        return -1 if words & negative and not words & positive and (values >= 0).all() else 1

    if set(words_of(lon)) & set(words_of(lat)) & (_WEST | _SOUTH):  # "south_lat" and "south_lon" are of an entrance
        return AS_WRITTEN
    return Turn(False, sign(lon, _WEST, _EAST, points[:, 0]), sign(lat, _SOUTH, _NORTH, points[:, 1]))
