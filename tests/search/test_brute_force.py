"""Search must give what a scan of everything gives, in the same order, on every page."""

import math
import random
from itertools import islice

import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

from server.catalog.reading import all_entries
from server.catalog.records import Record
from server.geo.box import Box, Point
from server.geo.geodesic import WGS84
from server.geo.location import Location
from server.search.query import Request
from tests.support.strategies import boxes, points, radii
from tests.support.worlds import away, every_page, store

CROWDED = Point(24.94, 60.17)
TOWNS = [CROWDED, Point(180, -16.8), Point(0, 90), Point(120, -89.999), Point(0, 0), Point(-73.9, 40.7)]
KINDS = {"cafe": "amenity/cafe", "pharmacy": "amenity/pharmacy", "zoo": "tourism/zoo"}
ON_ONE_POINT = ON_NONE = 2_500


def scattered(chance):
    if chance.random() < 0.15:
        return Point(chance.uniform(-180, 180), chance.uniform(-90, 90))
    return away(10 ** chance.uniform(0, 5), chance.uniform(0, 360), chance.choice(TOWNS))


def shape(chance):
    lon, lat = scattered(chance)
    size = 10 ** chance.uniform(-4, 0)
    lat = min(lat, 90 - size)
    corners = [(lon, lat), (lon + size, lat + size * chance.random()), (lon + size * chance.random(), lat + size)]
    return Location.of(chance.choice([shapely.Polygon, shapely.LineString])(corners))


@pytest.fixture(scope="module")
def world(module_catalogue):
    chance = random.Random(2)
    locations = [
        *((Location(*scattered(chance)),) for _ in range(2_500)),
        *(tuple(Location(*scattered(chance)) for _ in range(3)) for _ in range(200)),
        *(shape(chance) for _ in range(150)),
        *((Location(lon, lat),) for lon in (-180, 0, 180) for lat in (-90, -16.8, 0, 90)),
        *[(Location(*CROWDED),)] * ON_ONE_POINT,
        *[()] * ON_NONE,
    ]
    chance.shuffle(locations)
    store(
        Record(
            source_id=str(number),
            kind="place",
            name=" ".join(chance.sample(["Quux", "Zorp", "Blix", "Vrel", "Thuk"], chance.randint(1, 3))),
            categories=tuple(chance.choices(list(KINDS.values()), [70, 29, 1])),
            locations=where,
            prominence=chance.choice([0, 0, 0, 0.3]),
        )
        for number, where in enumerate(locations)
    )
    return [entry for page in all_entries(10_000) for entry in page]


def touches(location, box):
    if location.wkb:
        return location.touches(box)
    lons = {location.lon, -location.lon} if abs(location.lon) == 180 else {location.lon}
    in_width = any(half.west <= lon <= half.east for half in box.halves() for lon in lons)
    return box.south <= location.lat <= box.north and (in_width or abs(location.lat) == 90)


def scan(entries, near, radius=None, box=None):
    found = []
    for entry in entries:
        distances = [
            location.distance_from(near) if location.wkb else WGS84.inv(*near, *location.point)[2]
            for location in entry.record.locations
            if box is None or touches(location, box)
        ]
        distance = min(distances, default=math.inf)
        if (distances or box is None) and (radius is None or distance <= radius):
            found.append((distance, entry.id))
    return sorted(found)


def of_kind(world, text):
    return [entry for entry in world if not text or KINDS[text] in entry.record.categories]


def searched(request, most=None):
    return [(result.match.distance, result.match.entry.id) for result in islice(every_page(request), most)]


in_town = st.builds(away, st.floats(0, 5).map(lambda power: 10**power), st.floats(0, 360), st.sampled_from(TOWNS))
origins = points | in_town | st.sampled_from(TOWNS)
texts = st.sampled_from(["", *KINDS])
limits = st.integers(1, 40)


@settings(max_examples=60)
@given(texts, origins, limits)
def test_nearest(world, text, near, limit):
    found = searched(Request(text=text, near=near, limit=limit), 3 * limit)
    assert found == scan(of_kind(world, text), near)[: 3 * limit]


@settings(max_examples=60)
@given(texts, origins, radii, limits)
@example("", CROWDED, 0, 10)
def test_radius(world, text, near, radius, limit):
    found = searched(Request(text=text, near=near, radius=radius, limit=limit), 5 * limit)
    assert found == scan(of_kind(world, text), near, radius)[: 5 * limit]


@settings(max_examples=60)
@given(texts, origins, boxes | st.builds(Box.around, in_town, st.floats(1, 50_000)), limits)
@example("", CROWDED, Box(179, -18, -179, -16), 40)
@example("", CROWDED, Box(180, -90, 180, 90), 40)
def test_box(world, text, near, box, limit):
    found = searched(Request(text=text, near=near, box=box, limit=limit), 5 * limit)
    assert found == scan(of_kind(world, text), near, box=box)[: 5 * limit]


@pytest.mark.parametrize("near", [CROWDED, Point(-179.99, -16.8)])
def test_every_page_through_the_crowd_and_those_without_a_location(world, near):
    found = searched(Request(near=near, limit=100))
    assert found == scan(world, near)
    assert sum(distance == math.inf for distance, _ in found) == ON_NONE


@pytest.mark.parametrize(("near", "radius", "limit"), [(CROWDED, None, 97), (Point(180, -16.8), 3_000, 3)])
def test_pages_of_a_name_search_hold_each_match_once(world, near, radius, limit):
    named = [entry for entry in world if {"Quux", "Zorp"} <= set(entry.record.name.split())]
    found = searched(Request(text="quux zorp", near=near, radius=radius, limit=limit))
    assert sorted(found) == scan(named, near, radius)
    assert found == searched(Request(text="quux zorp", near=near, radius=radius, limit=50))
