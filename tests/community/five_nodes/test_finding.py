import json

from tests.support.installation import wait_until
from tests.support.nodes import TRAVELLER, USER

THERE = {"lat": TRAVELLER.lat, "lon": TRAVELLER.lon}


def answered(node, q, **parameters):
    """On a busy machine another node may miss the deadline."""

    def whole():
        page = node.server.http.get("/api/v1/search", params={"q": q, **parameters}).raise_for_status().json()
        return page if page["nodes"] and not page["partial"] else None

    return wait_until(whole)


def theirs(page):
    found = (feature["properties"] for feature in page["features"])
    return {each["name"]: each for each in found if "node" in each}


def test_a_traveller_asks_the_node_at_home_and_finds_anothers_places(five):
    page = answered(five.hobart, "cafe", **THERE, radius=5_000)
    assert [node["id"] for node in page["nodes"]] == [five.monaco.id]
    assert {"Cafe Monaco", "Bakery Monaco"} <= theirs(page).keys()
    cafe = theirs(page)["Cafe Monaco"]
    assert (cafe["node"]["url"], cafe["source"], round(cafe["distance"])) == (five.monaco.url, "places", 220)
    for node in (five.hobart, five.helsinki):  # the second was not shown it, as with a link that is passed on
        opened = wait_until(lambda: node.server.http.get(f"/api/v1/resources/{cafe['id']}").json().get("properties"))  # noqa: B023
        assert opened["name"] == "Cafe Monaco"


def test_a_town_is_asked_about_by_name_and_from_the_shell(five):
    assert "Cafe Vaduz" in theirs(answered(five.hobart, "cafe in Vaduz"))
    found = wait_until(lambda: theirs(json.loads(five.hobart.run("search", "cafe in Vaduz", "--json").stdout)))
    assert found["Cafe Vaduz"]["node"]["id"] == five.vaduz.id


def test_anothers_events_are_found_once_shared_and_without_their_author(five):
    author = five.vaduz.server.add_user(f"{USER}-finding", "--admin")
    event = author.post("events", name="Lantern parade", key=USER, lat=five.vaduz.place.lat, lon=five.vaduz.place.lon)
    five.vaduz.run("source", "set", "events", "--visibility", "shared")
    try:
        found = theirs(answered(five.hobart, "lantern parade in Vaduz"))["Lantern parade"]
        assert (found["kind"], found["official"], USER in json.dumps(found)) == ("event", False, False)
        five.vaduz.run("source", "set", "events", "--visibility", "public")
        assert "Lantern parade" not in theirs(answered(five.hobart, "lantern parade in Vaduz"))
    finally:
        author.request("DELETE", f"resources/{event['id']}")
