"""The shortlists must lose nothing, and subscriptions must agree with search."""

import random
from collections import Counter

import pytest
import shapely

from server.accounts.viewers import Viewer
from server.alerts import fences
from server.alerts.definitions import NamedArea
from server.catalog.records import Address, Record
from server.geo.box import Box, Point
from server.geo.location import Location
from server.search.query import Request
from server.tracking.fixes import Fix
from tests.support.people import LONG_AGO, circle
from tests.support.worlds import HERE, away, every_page, store

CENTRES = {"town": HERE, "antimeridian": Point(180, -17), "pole": Point(0, 89.99)}


def near(chance, centre, metres=3_000):
    return away(chance.uniform(0, metres), chance.uniform(0, 360), centre)


def any_area(chance, centre):
    middle, size = near(chance, centre), chance.uniform(30, 900)
    corners = [away(size, bearing + chance.uniform(0, 80), middle) for bearing in (0, 120, 240)]
    return chance.choice(
        [
            circle(size, middle),
            {"area": shapely.Polygon(corners).__geo_interface__, "radius": 0},
            {"area": shapely.LineString(corners).__geo_interface__, "radius": size / 5},
        ]
    )


@pytest.mark.parametrize("where", CENTRES)
@pytest.mark.parametrize("seed", range(2))
def test_the_rtree_finds_what_testing_every_subscription_finds(owner, where, seed):
    chance, centre = random.Random(seed), CENTRES[where]
    devices = [owner.device(), owner.device()]
    subscriptions, stays, previous, expected = {}, {}, {}, Counter()
    position, time = dict.fromkeys(devices, centre), LONG_AGO

    for _ in range(4):
        for id in chance.sample(sorted(subscriptions), len(subscriptions) // 4):
            owner.call("DELETE", f"subscriptions/{id}")
            del subscriptions[id]
        for _ in range(25):
            on, device, area = chance.choice(["enter", "leave"]), chance.choice(devices), any_area(chance, centre)
            id = owner.subscribe(on, device=device.id, **area)
            subscriptions[id] = on, device, (built := NamedArea(**area).build())
            stays[id] = fences.Stay(0) if device in previous and fences.is_inside(built, previous[device]) else None
        for device in devices:
            batch = []
            for _ in range(60):
                time += chance.choice([10, 30, 600])
                position[device] = near(chance, centre if chance.random() < 0.1 else position[device], 900)
                batch.append(Fix(time, *position[device], chance.choice([None, 10, 80, 900])))
            device.report(*({"time": f.time, "lon": f.lon, "lat": f.lat, "accuracy": f.accuracy} for f in batch))
            for fix in batch:
                for id, (on, watched, area) in subscriptions.items():
                    if watched is device:
                        stays[id], happened = fences.advance(area, stays[id], previous.get(device), fix)
                        expected[id] += sum(transition.on == on for transition in happened)
                previous[device] = fix
        assert Counter(owner.new("subscription")) == +expected != Counter()
        expected.clear()


@pytest.mark.parametrize("where", CENTRES)
def test_match_finds_what_search_finds(owner, where):
    chance, centre = random.Random(where), CENTRES[where]
    texts = ["", "cafe", "pharmacy", "zoo", "zorp", "zorp cafe", "apteekki", "blix quuxville", '"cafe"', "coffee"]
    store([])
    asked = {}
    for text in texts * 4:
        middle, size, kind = near(chance, centre), chance.uniform(200, 2_500), chance.choice(["", "", "event"])
        request = {"text": text, "kinds": frozenset(filter(None, [kind])), "source": "test", "limit": 100}
        box = Box.around(middle, size)
        if chance.random() < 0.5 or box.width > 180:
            area, request = circle(size, middle), Request(**request, near=middle, radius=size)
        else:
            area, request = {"area": shapely.box(*box).__geo_interface__}, Request(**request, box=box)
        asked[owner.subscribe("match", q=text, kind=kind, source="test", **area)] = request

    def located():
        line = shapely.LineString([start := near(chance, centre), near(chance, start, 400)])
        points = tuple(Location(*near(chance, centre)) for _ in range(2))
        return chance.choice([(), points[:1], points[:1], points, Location.of(line)])

    store(
        Record(
            source_id=str(number),
            kind=chance.choice(["place", "place", "event"]),
            name=" ".join(chance.sample(["Zorp", "Blix", "Cafe", "Zoo", "Pharmacy"], 2)),
            categories=(chance.choice(["amenity/cafe", "amenity/pharmacy", "amenity/bar"]),),
            address=Address(town=chance.choice(["Quuxville", "Elsewhere"])),
            locations=located(),
        )
        for number in range(200)
    )
    alerted = sorted((alert["subscription"], int(alert["resource"]["id"])) for alert in owner.new_alerts())
    searched = [(id, found.match.entry.id) for id, each in asked.items() for found in every_page(each, Viewer.MEMBER)]
    assert [asked[id] for id, _ in set(alerted) ^ set(searched)] == []
    assert alerted == sorted(searched)
    assert len(alerted) > 50
