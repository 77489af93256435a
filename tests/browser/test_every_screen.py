"""Each view, on a small phone and a desktop, light and dark. They are left in screenshots/ to be looked at."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import OVERFLOWS, SERIOUS, axe
from tests.support.installation import wait_until
from tests.support.people import circle, fix
from tests.support.phones import DESKTOP, PHONE, title
from tests.support.worlds import away

ROOT = Path(__file__).parents[2]

# By route: the link that opens it.
SCREENS = {
    "": "",
    "search": "search?q=pharmacy+open+now",
    "filters": "filters?q=pharmacy",
    "place/:id": "place/{place}",
    "place/:id/status": "place/{place}/status",
    "spot": "spot?saved=Home",
    "report": "report?event={event}",
    "follow": "follow?place={place}",
    "follow/share": "follow/share?place={place}",
    "join": "join",
    "alerts": "alerts",
    "alerts/list": "alerts/list",
    "alerts/delivery": "alerts/delivery",
    "alerts/new": "alerts/new?place={place}",
    "alerts/draw": "alerts/draw",
    "alerts/:id": "alerts/{subscription}",
    "devices": "devices",
    "devices/:id": "devices/{device}",
    "devices/:id/track": "devices/{device}/track",
    "devices/:id/app": "devices/{device}/app",
    "you": "you",
    "you/sign-in": "you/sign-in",
    "you/places": "you/places",
    "you/profile": "you/profile",
    "you/submissions": "you/submissions",
    "you/geoparse": "you/geoparse",
    "you/panel": "you/panel",
    "related": "related",
    "add-place": "add-place",
    "you/tokens": "you/tokens",
    "you/account": "you/account",
    "you/users": "you/users",
}


def test_every_route_is_listed():
    routes = (ROOT / "mobile_client/static/app/core/routes.js").read_text()
    assert set(re.findall(r'^  "?([\w/:-]*)"?: \{', routes, re.MULTILINE)) == set(SCREENS)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("size", ["phone", "desktop"])
def test_axe_finds_nothing_serious(town, member, screenshot, size, scheme):
    at = away(150)
    device = {"phone": PHONE, "desktop": DESKTOP}[size]
    page = member(f"{size}-{scheme}", at, "--admin", device=device, color_scheme=scheme, script=axe())
    user, van = page.api, page.api.device()
    user.request("PATCH", "profile", {"saved_places": [{"name": "Home", "lat": at.lat, "lon": at.lon}]})
    ids = {"place": town.search("Eliel")[0]["id"], "device": van.id}
    ids["subscription"] = user.post("subscriptions", on="enter", name="the depot", device=van.id, **circle())["id"]
    ids["event"] = user.post("events", name="Market", text="Until noon.", lat=0, lon=0, severity="minor")["id"]
    van.post("positions", [fix(metres, battery=80) for metres in (600, 300, 20)])
    wait_until(lambda: user.get("alerts")["results"])
    page.reload()
    expect(page.get_by_role("link", name="Home")).to_be_visible()

    faults = {}
    for route, link in SCREENS.items():
        page.goto(f"{town.url}/#/{link.format(**ids)}")
        screenshot(page, f"{size}-{scheme}/{re.sub(r'[/:]+', '-', route) or 'home'}")
        expect(title(page)).not_to_have_text(re.compile("Not found|could not be opened"))
        page.evaluate("document.querySelectorAll('#view details').forEach((each) => each.open = true)")
        faults[route] = page.evaluate(SERIOUS) + ["overflows"] * page.evaluate(OVERFLOWS)
    for path in ("/search", "/search?q=pharmacy", f"/place/{ids['place']}", "/place/0"):
        page.goto(town.url + path)
        faults[path] = page.evaluate(SERIOUS) + ["overflows"] * page.evaluate(OVERFLOWS)
    assert {screen: found for screen, found in faults.items() if found} == {}
