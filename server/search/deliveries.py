"""What one other node or engine sent for a query. It may be thousands, so each is checked only when its turn comes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from server.catalog.reading import SourceInfo
from server.catalog.records import Entry, Record
from server.catalog.status import Status
from server.geo.box import MAX_EARTH_RADIUS, Point
from server.index.prose import PROSE_KINDS
from server.index.selection import Floats

REMOTE_SOURCE = -1  # of all such entries
FIRST_REMOTE_ID = 2**46  # they lie between this and twice this, beyond the catalogue's
MOST_LOCATIONS = 50
MOST_SHAPE_BYTES = 32_000  # of one resource, which is about 2,000 corners
_FEW = 10
_SPHERE_ERROR = 0.011


class Node(NamedTuple):
    id: str
    name: str
    url: str
    via: str | None = None  # the name of the mirror that stood in


class Delivered(NamedTuple):
    entry: Entry
    source: SourceInfo
    status: Status
    public_id: str
    node: Node


class Delivery:
    """`records` are as they came, the sender's favourites first. `read` gives the one at a position, if it is sound."""

    def __init__(self, node: Node, records: Sequence[Record], read: Callable[[int], Delivered | None]) -> None:
        self.node, self.records, self._read = node, records, read
        self._known: dict[int, Delivered | None] = {}
        self.is_a_text = np.array([record.kind in PROSE_KINDS for record in records], bool)
        with np.errstate(all="ignore"):
            self._lons, self._lats, self._extents = _circles_around(records)

    def __getitem__(self, position: int) -> Delivered | None:
        if position not in self._known:
            self._known[position] = self._read(position)
        return self._known[position]

    def distance_bounds(self, origin: Point) -> tuple[Floats, Floats]:
        """Both are infinite for one without a location."""
        with np.errstate(all="ignore"):
            metres = _metres(origin.lon, origin.lat, self._lons, self._lats)
            least, most = metres * (1 - _SPHERE_ERROR) - self._extents, metres + self._extents
        return np.where(np.isnan(least), np.inf, least), np.where(np.isnan(most), np.inf, most)

    @cached_property
    def by_own_id(self) -> dict[str, int]:
        return {record.source_id: position for position, record in enumerate(self.records)}

    @cached_property
    def categories(self) -> set[str]:
        return {category for record in self.records for category in record.categories[:_FEW]}

    @cached_property
    def names(self) -> set[str]:
        return {record.name.casefold() for record in self.records if record.kind not in PROSE_KINDS}


def _circles_around(records: Sequence[Record]) -> tuple[Floats, Floats, Floats]:
    """The first location of each, and how far all of them reach from there."""
    firsts = [each.locations[0] if each.locations else None for each in records]
    lons = np.array([first.lon if first else np.nan for first in firsts], float)
    lats = np.array([first.lat if first else np.nan for first in firsts], float)
    extents = np.zeros(len(records))
    wide = [
        (position, location)
        for position, each in enumerate(records)
        for location in each.locations[:MOST_LOCATIONS]
        if location.wkb or len(each.locations) > 1
    ]
    if wide:
        owners = np.array([position for position, _ in wide])
        bounds = np.array([(each.lon, each.lat) * 2 for _, each in wide], float)
        shapes = [each.wkb if each.wkb and len(each.wkb) <= MOST_SHAPE_BYTES else None for _, each in wide]
        with suppress(NotImplementedError):  # a curve, which no sound record has
            of_shapes = shapely.bounds(shapely.from_wkb(np.array(shapes, object), on_invalid="ignore"))
            bounds = np.where(np.isnan(of_shapes), bounds, of_shapes)
        for column, row in ((0, 1), (0, 3), (2, 1), (2, 3)):
            np.fmax.at(extents, owners, _metres(lons[owners], lats[owners], bounds[:, column], bounds[:, row]))
    return lons, lats, extents


def _metres(lon: float | Floats, lat: float | Floats, lons: Floats, lats: Floats) -> Floats:
    """On a sphere so large that it never gives too little."""
    across = np.sin(np.radians(lons - lon) / 2) ** 2 * np.cos(np.radians(lat)) * np.cos(np.radians(lats))
    half_chord = np.sqrt(np.minimum(np.sin(np.radians(lats - lat) / 2) ** 2 + across, 1))
    metres: Floats = 2 * MAX_EARTH_RADIUS * np.arcsin(half_chord)
    return metres
