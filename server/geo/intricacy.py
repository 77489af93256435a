"""Limits on what makes a shape costly. A scribble of a few thousand vertices would take gigabytes to make valid."""

import math
from collections.abc import Iterable

import numpy as np
import shapely

from server.common.errors import Refusal
from server.geo.box import MIN_EARTH_RADIUS

MAX_VERTICES = 300_000  # a large country's border
MAX_WIDENED_VERTICES = 50_000  # of one shape
MAX_PARTS = 10_000
MAX_DEGREES = 10_000  # of all edges, as measuring a distance takes a step for each bit of them
MAX_CROSSINGS = 50_000
MAX_CLOSE_PAIRS = 1_000_000  # of edges whose boxes meet
_PAIRS_AT_ONCE = 4_000_000


class Intricacy:
    """Of all the shapes in one request."""

    def __init__(self) -> None:
        self._vertices = self._parts = self._crossings = self._close_pairs = 0
        self._degrees = 0.0

    def add(self, shape: shapely.Geometry) -> None:
        self._vertices += shapely.get_num_coordinates(shape)
        if self._vertices > MAX_VERTICES:
            raise Refusal(f"Shapes can have at most {MAX_VERTICES:,} vertices in all. Simplify them.")
        if isinstance(shape, shapely.Point):
            return
        paths = paths_of(shape)
        self._parts += len(paths)
        if self._parts > MAX_PARTS:
            raise Refusal(f"Shapes can have at most {MAX_PARTS:,} points, lines and rings in all.")
        starts, steps = _edges_of(paths)
        self._degrees += shape.length
        if self._degrees > MAX_DEGREES:
            raise Refusal(f"The edges of shapes can be at most {MAX_DEGREES:,}° long in all.")
        one, other = self._close_pairs_among(starts, steps)
        self._crossings += int((_splits(starts, steps, one, other) & _splits(starts, steps, other, one)).sum())
        if self._crossings > MAX_CROSSINGS:
            raise Refusal(f"A shape's edges can cross at most {MAX_CROSSINGS:,} times. Are its vertices in order?")

    def _close_pairs_among(self, starts: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """A few edges at a time, since all of them may be close to all others."""
        ends = np.column_stack([starts, starts + steps])
        edges = shapely.linestrings(np.stack([ends.real, ends.imag], axis=-1))
        tree, at_once = shapely.STRtree(edges), _PAIRS_AT_ONCE // max(len(starts), 1)
        found = [np.empty((2, 0), dtype=int)]
        for first in range(0, len(starts), at_once):
            pairs = tree.query(tree.geometries[first : first + at_once])
            pairs[0] += first
            found.append(pairs[:, pairs[1] > pairs[0] + 1])
            self._close_pairs += found[-1].shape[1]
            if self._close_pairs > MAX_CLOSE_PAIRS:
                raise Refusal("This shape is too tangled. Are its vertices in order? If so, simplify it.")
        return np.hstack(found)


def check_widening(shapes: Iterable[tuple[shapely.Geometry, float]]) -> None:
    """Each is given with its radius, which puts a circle's length of edges around each of its parts."""
    degrees = 0.0
    for shape, radius in shapes:
        if radius and not isinstance(shape, shapely.Point):
            if shapely.get_num_coordinates(shape) > MAX_WIDENED_VERTICES:
                raise Refusal(f"A shape with a radius can have at most {MAX_WIDENED_VERTICES:,} vertices. Simplify it.")
            degrees += len(paths_of(shape)) * math.degrees(math.tau * radius / MIN_EARTH_RADIUS)
    if degrees > MAX_DEGREES:
        raise Refusal("That radius is too wide for so many parts. Give one outline around them.")


def paths_of(shape: shapely.Geometry) -> np.ndarray:
    """Its points, lines and rings."""
    parts = shapely.get_parts(shape)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    return np.concatenate([parts[shapely.get_dimensions(parts) < 2], shapely.get_rings(parts)])


def _edges_of(paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each one's start and its step the short way round, as complex numbers."""
    vertices, owners = shapely.get_coordinates(paths, return_index=True)
    lons, lats = vertices.T
    starts = (lons[:-1] + 180) % 360 - 180 + 1j * lats[:-1]
    steps = (np.diff(lons) + 180) % 360 - 180 + 1j * np.diff(lats)
    is_edge = owners[1:] == owners[:-1]
    return starts[is_edge], steps[is_edge]


def _splits(starts: np.ndarray, steps: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether the line through the one edge has the other's ends on its two sides."""
    to_start, turned = starts[other] - starts[one], steps[one].conj()
    is_between: np.ndarray = (to_start * turned).imag * ((to_start + steps[other]) * turned).imag < 0
    return is_between
