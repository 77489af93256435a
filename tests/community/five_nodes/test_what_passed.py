"""Runs last, and so sees the traffic of every scenario."""

import zlib

import pytest
import shapely

from server.community.directory.holding import FIND
from server.geo.cells import Cell
from tests.support.installation import wait_until
from tests.support.leaks import leaks
from tests.support.nodes import TRAVELLER, UNSHARED, USER


def test_no_exact_position_user_name_or_unshared_resource_passed(five):
    traveller = five.hobart.server.add_user(f"{USER}-abroad")
    saved = {"name": f"{USER} hotel", "lat": TRAVELLER.lat, "lon": TRAVELLER.lon}
    profile = {"interests": [f"{USER} tea"], "saved_places": [saved]}
    traveller.request("PATCH", "profile", profile).raise_for_status()
    here = f"lat={TRAVELLER.lat}&lon={TRAVELLER.lon}"
    wait_until(lambda: "Cafe Monaco" in str(traveller.get(f"search?q=cafe&{here}")))
    for parameters in (
        f"q=cafe&{here}&radius=50",
        f"q=cafe&bbox={TRAVELLER.lon},{TRAVELLER.lat},{TRAVELLER.lon + 0.01},{TRAVELLER.lat + 0.01}",
        f"q=cafe near {TRAVELLER.lat},{TRAVELLER.lon}",
        f"q=cafe near {USER} hotel",
        f"q={UNSHARED}&{here}",
    ):
        assert f"Cafe {UNSHARED}" not in str(traveller.get(f"search?{parameters}")["features"])
    five.monaco.finds(f"Cafe {UNSHARED}", TRAVELLER)  # for its own users, it is there

    assert not leaks(five.traffic)
    assert any(b"Cafe Monaco" in exchange.reply for exchange in five.traffic)
    for node in five.nodes:  # nothing went round the proxies
        addresses = dict(node.rows("SELECT id, address FROM community_peer"))
        assert all(addresses[other.id] == other.url for other in five.nodes if other is not node)


@pytest.mark.parametrize(
    ("secret", "leak"),
    [
        (round(TRAVELLER.lat, 3), "position"),
        (Cell.at(TRAVELLER, 13), "position"),
        (shapely.Point(TRAVELLER).wkb, "position"),
        (USER.title(), "user"),
        (zlib.compress(f"Cafe {UNSHARED}".encode()), "unshared"),
    ],
)
def test_the_capture_would_see(five, scripted, secret, leak):
    careless = scripted()
    careless.sender = {}
    careless.post(FIND, careless.signed(FIND, {"secret": secret}, five.hobart), five.hobart)
    (exchange,) = [each for each in five.traffic if each.sender == careless.id]
    five.traffic.remove(exchange)
    assert leaks([exchange]) == {("find", leak)}
