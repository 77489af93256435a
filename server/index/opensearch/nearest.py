"""Resources in exact geodesic order, from an index that measures on a sphere.

OpenSearch lists centres by spherical distance. That bounds how near anything unread can be, and whatever has been read
is held back until it lies within the bound.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, product
from typing import NamedTuple

import msgspec

from server.geo.box import MAX_EARTH_RADIUS, MIN_EARTH_RADIUS, Box
from server.geo.cells import ROOT, Cell
from server.geo.geodesic import HALF_MERIDIAN, distance, distance_range
from server.index.interface import Candidate, Scope
from server.index.opensearch.client import Json
from server.index.opensearch.reader import LARGEST_PAGE, Hit, Reader, Search, all_of

SPHERE_RADIUS = 6_371_008.7714  # Lucene's
ROUNDING_METRES = 2  # for its coordinates, its quick sines and its scores of 32 bits
PIVOT_METRES = 1_000  # a hit at this distance scores a half
FEW = 40  # reading this many costs less than searching each layer
SPARE_HITS = 6  # on the first page, which mostly spares a second
# From afar, the sphere's error of up to 1% may span a city. Then its cells are searched one by one.
MOST_HELD_BACK = 300
FAR_METRES = 20_000
SMALLEST_CELL_SHARE = 1e-4  # of its distance

circles_in = msgspec.msgpack.Decoder(list[tuple[float, float, float]]).decode


class Layer(NamedTuple):
    """The resources whose circles are no larger than `radius`, and have their centres in `field`."""

    field: str
    radius: float

    def touching(self, box: Box) -> Json:
        return self.centred_in(box.widened(self.radius))

    def centred_in(self, box: Box) -> Json:
        west, south, east, north = box.grown(1e-6, 1e-6)
        return {"geo_bounding_box": {self.field: {"left": west, "bottom": south, "right": east, "top": north}}}


class _Region(NamedTuple):
    """What is unread of a query's resources in one layer and one cell."""

    at_least: float
    number: int  # settles ties
    query: Json
    layer: Layer
    cell: Cell
    search: Search


def touches(box: Box, lon: float, lat: float, radius: float) -> bool:
    return box.intersects(Box(lon, lat, lon, lat).widened(radius)) if radius else box.contains((lon, lat))


class Outwards:
    def __init__(self, reader: Reader, scope: Scope, after: Candidate) -> None:
        self._reader, self._scope, self._after = reader, scope, after
        self._regions: list[_Region] = []  # heaps, like the next
        self._found: list[Candidate] = []
        self._seen, self._numbers = set[int](), count()

    def candidates(self, queries: Sequence[Json], layers: Sequence[Layer], wanted: int) -> Iterator[Candidate]:
        regions, found = self._regions, self._found
        first = Search({}, ["_score", "id"], ["circles"], min(wanted + SPARE_HITS, LARGEST_PAGE))
        for query, layer in product(self._unless_few(queries) if len(layers) > 1 else queries, layers):
            self._queue(0, query, layer, ROOT, first._replace(after=self._skip(layer)))
        while regions or found:
            if found and (not regions or found[0].at_least < regions[0].at_least):
                yield heappop(found)
                continue
            reach, due = found[0].at_least if found else regions[0].at_least, []
            while regions and regions[0].at_least <= reach:
                due.append(heappop(regions))
            for region, hits in zip(due, self._reader.pages(each.search for each in due), strict=True):
                self._take(hits)
                self._go_on(region, hits)

    def _unless_few(self, queries: Sequence[Json]) -> Iterator[Json]:
        """Most names have so few resources that one plain search reads them all."""
        pages = self._reader.pages(Search(query, ["_doc", "id"], ["circles"], FEW) for query in queries)
        for query, hits in zip(queries, pages, strict=True):
            if len(hits) < FEW:
                self._take(hits)
            else:
                yield query

    def _skip(self, layer: Layer) -> tuple[float, ...]:
        """With a box nothing is skipped, as a resource's nearest centre need not be the one that counts."""
        metres = (self._after.at_least - layer.radius) * SPHERE_RADIUS / MAX_EARTH_RADIUS - ROUNDING_METRES
        return (PIVOT_METRES / (PIVOT_METRES + metres), 0) if metres > 0 and not self._scope.box else ()

    def _queue(self, at_least: float, query: Json, layer: Layer, cell: Cell, search: Search) -> None:
        origin, radius, box = self._scope
        if at_least > radius:
            return
        filters = [query]
        filters += [layer.centred_in(cell.box)] if cell != ROOT else []
        filters += [layer.touching(box)] if box else []
        filters += [layer.centred_in(Box.around(origin, radius + layer.radius))] if radius < HALF_MERIDIAN else []
        # A score for nearness lets Lucene skip what is far, where sorting by distance would measure every match.
        nearness = {"distance_feature": {"field": layer.field, "origin": origin, "pivot": f"{PIVOT_METRES}m"}}
        search = search._replace(query={"bool": {"must": nearness, "filter": all_of(*filters)}})
        heappush(self._regions, _Region(at_least, next(self._numbers), query, layer, cell, search))

    def _take(self, hits: list[Hit]) -> None:
        origin, reach, box = self._scope
        for hit in hits:
            if (id := hit.sort[1]) in self._seen or not hit.fields:
                continue
            self._seen.add(id)
            bounds = [
                max(metres - radius, 0.0)
                for lon, lat, radius in circles_in(hit["circles"])
                if box is None or touches(box, lon, lat, radius)
                if ((metres := distance(origin, (lon, lat))) + radius, id) > self._after
            ]
            if bounds and min(bounds) <= reach:
                heappush(self._found, Candidate(min(bounds), id))

    def _go_on(self, region: _Region, hits: list[Hit]) -> None:
        _, _, query, layer, cell, search = region
        if not (following := search.following(hits)):
            return
        on_the_sphere = PIVOT_METRES * (1 / hits[-1].sort[0] - 1)
        metres = on_the_sphere * MIN_EARTH_RADIUS / SPHERE_RADIUS - ROUNDING_METRES
        at_least = max(region.at_least, metres - layer.radius)
        is_large = cell.box.radius > max(metres * SMALLEST_CELL_SHARE, layer.radius)
        if len(self._found) > MOST_HELD_BACK and metres > FAR_METRES and is_large:
            for child in cell.children():
                to_child = distance_range(self._scope.origin, child.box)[0] - layer.radius
                self._queue(max(at_least, to_child), query, layer, child, following._replace(size=MOST_HELD_BACK // 4))
        else:
            self._queue(at_least, query, layer, cell, following)
