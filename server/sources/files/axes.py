"""How two numbers become a position: which comes first, and which has the wrong sign."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from server.common.errors import Refusal
from server.geo.box import Box
from server.search.world import gazetteer
from server.sources.files.columns import fit, words_of
from server.sources.files.numbers import Order, Pair

POSITIONS_EXAMINED = 100
INHABITED_DEGREES = 0.1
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


def order_in_a_header(header: str) -> Order | None:
    """ "XY" is no sign: France's "coordonneesXY" are found in both orders."""
    named = re.findall(
        "lat|lon|lng", "".join(word for word in words_of(header) if not fit(word, "position") or word[0] == "l")
    )
    return None if len(set(named)) != 2 or "lat" not in named else "lat,lon" if named[0] == "lat" else "lon,lat"


def order_that_fits(pairs: list[Pair]) -> Order | None:
    """The one in which the positions exist or, failing that, the only one that puts most of them near a town."""
    given = some_of(np.array([pair[:2] for pair in pairs]))
    if not most(np.abs(given).max(axis=1) <= 180):
        return "lon,lat"  # metres, in which the easting comes first unless the CRS's area objects
    orders: dict[Order, NDArray[Any]] = {"lon,lat": given, "lat,lon": given[:, ::-1]}
    possible = [order for order, points in orders.items() if np.mean(np.abs(points[:, 1]) <= 90) > 0.95]
    if len(possible) > 1:
        possible = [order for order in possible if most([_is_inhabited(*point) for point in orders[order].tolist()])]
    return possible[0] if len(possible) == 1 else None


def some_of(points: NDArray[Any]) -> NDArray[Any]:
    return points[:: len(points) // POSITIONS_EXAMINED + 1]


def most(truths: Any) -> bool:
    return len(truths) > 0 and bool(np.mean(truths) >= 0.5)


def _is_inhabited(lon: float, lat: float) -> bool:
    around = Box(lon, lat, lon, lat).grown(INHABITED_DEGREES, INHABITED_DEGREES)
    return any(gazetteer().towns_in(*half, limit=1) for half in around.halves())
