import base64
import json
import time
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.people import fix
from tests.support.phones import give_credentials, move, settle, tab, title
from tests.support.worlds import HERE, away


def reported(page):
    [device] = page.api.get("devices")["results"]
    return [round(each["lon"], 5) for each in page.api.get(f"devices/{device['id']}/positions")["results"]]


def go_to(page, metres):
    """Returns once the page has heard of it."""
    move(page, position := away(metres))
    heard = """async (lon) => {
      const { me } = await import("/static/app/core/position.js");
      await new Promise((resolve) => me.watch((fix) => fix?.point[0] === lon && resolve()));
    }"""
    page.evaluate(heard, position.lon)
    return round(position.lon, 5)


def test_this_phone_reports_moves_only_while_on_and_queues_them_offline(member):
    page = member("reporter", HERE)
    tab(page, "Devices")
    expect(page.get_by_text("A browser reports only while this app is open")).to_be_visible()
    page.get_by_role("switch", name="Share this phone's position").check()
    expect(page.get_by_role("list", name="All devices")).to_contain_text("This phone")
    for jitter in (3, 6, 2):
        go_to(page, jitter)
    page.context.set_offline(True)
    moves = [go_to(page, 100), go_to(page, 200)]
    expect(page.get_by_text("Positions waiting to be sent: 2")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("Positions waiting")).to_have_count(0)
    page.get_by_role("switch", name="Share this phone's position").uncheck()
    expect(page.get_by_role("link", name="Sharing your position")).to_have_count(0)
    go_to(page, 300)
    settle(page)
    assert reported(page) == [round(HERE.lon, 5), *moves]


def test_each_tracking_app_is_set_up_with_a_token_that_reports(town, member):
    page = member("fleet")
    tab(page, "Devices")
    page.get_by_text("Add a tracking app", exact=True).tap()
    page.get_by_label("The device's name").fill("Äijä")
    page.get_by_role("button", name="Continue").tap()
    codes = {}
    for app in ("Traccar", "Overland", "OwnTracks"):
        expect(page.get_by_role("img", name="QR code")).to_be_visible()
        with page.expect_request("**/api/v1/qr") as asked:
            page.get_by_role("button", name=app).tap()
        codes[app] = asked.value.post_data_json["text"]

    own = json.loads(base64.b64decode(parse_qs(urlsplit(codes["OwnTracks"]).query)["inline"][0]))
    location = {"_type": "location", "lat": 1, "lon": 1, "tst": int(time.time())}
    town.http.post(own["url"], json=location, auth=(own["username"], own["password"])).raise_for_status()
    town.http.get(f"{codes['Traccar']}&lat=2&lon=2").raise_for_status()
    overland = {name: value for name, [value] in parse_qs(urlsplit(codes["Overland"]).query).items()}
    batch = {"locations": [{"geometry": {"type": "Point", "coordinates": [3, 3]}, "properties": {}}]}
    town.client(overland["token"]).post(urlsplit(overland["url"]).path, batch)
    assert sorted(reported(page)) == [1, 2, 3]


def test_a_shared_device_moves_live_until_the_share_ends(town, member):
    friend, owner = member("friend"), member("sharer")
    van = owner.api.device()
    owner.goto(f"{town.url}/#/devices/{van.id}")
    owner.get_by_text("Share with someone").tap()
    owner.get_by_label("Their user name").fill("friend")
    owner.get_by_role("button", name="Share", exact=True).tap()
    expect(owner.get_by_role("list", name="Who sees it")).to_contain_text("friend")

    van.post("positions", fix(900))
    tab(friend, "Devices")
    marker = friend.locator(".device-marker")
    expect(marker).to_be_in_viewport()
    settle(friend)
    before = marker.get_attribute("style")
    van.post("positions", fix(950, battery=41))
    expect(friend.get_by_role("list", name="All devices")).to_contain_text("battery 41%")
    expect(marker).not_to_have_attribute("style", before)
    owner.get_by_role("button", name="Stop sharing with friend").tap()
    expect(marker).to_have_count(0)


def test_tracks_go_by_the_phones_own_days(town, member):
    page = member("hiker", timezone_id="Europe/Helsinki")
    van = page.api.device()
    times = {0: "2024-05-01T20:40Z", 500: "2024-05-01T20:50Z", 2_000: "2024-05-01T21:30Z"}
    van.post("positions", [fix(metres) | {"time": at} for metres, at in times.items()])
    page.goto(f"{town.url}/#/devices/{van.id}")
    page.get_by_role("link", name="Tracks").tap()
    expect(page.get_by_label("Day", exact=True)).to_have_value("2024-05-02")
    page.get_by_role("button", name="Previous day").tap()
    expect(page.get_by_role("list", name="Trips")).to_contain_text("23:40 – 23:50")
    expect(page.locator(".distance")).to_have_text("500 m")
    page.get_by_role("button", name="Delete this day").tap()
    expect(page.get_by_text("There are no positions on this day")).to_be_visible()
    expect(title(page)).to_have_text("Van")
    assert len(reported(page)) == 1


def test_after_signing_out_and_in_the_phone_is_the_same_device(member):
    page = member("returner", HERE)
    tab(page, "Devices")
    page.get_by_role("switch", name="Share this phone's position").check()
    expect(page.get_by_role("list", name="All devices")).to_contain_text("This phone")
    tab(page, "You")
    page.get_by_role("button", name="Sign out").tap()
    expect(page.get_by_role("searchbox")).to_be_visible()
    tab(page, "Devices")
    give_credentials(page, "returner")
    page.get_by_role("switch", name="Share this phone's position").check()
    expect(page.get_by_role("link", name="Sharing your position")).to_be_visible()
    assert len(page.api.get("devices")["results"]) == 1
