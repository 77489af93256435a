import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from server.geo.box import Point
from tests.support.installation import wait_until
from tests.support.phones import DESKTOP, KEEP_PIXELS, PIXELS, names_of, results, search, settle, submit, tab, title
from tests.support.worlds import FORUM, HERE, away, node, osm_file

MARKUP = "<img src=x onerror=alert(1)>"
MOST_BYTES_TO_FIRST_RESULTS = 60_000


def drag_map(page, pixels):
    settle(page)
    page.mouse.move(180, 150)
    page.mouse.down()
    page.mouse.move(180 + pixels, 150, steps=4)
    page.mouse.up()


def test_a_shared_link_opens_the_card_and_back_leads_home(town, phone):
    page = phone(f"{town.url}/#/place/{town.search('Eliel')[0]['id']}", user_agent="Mozilla/5.0 (Linux; Android 15)")
    expect(page.locator(".week dd").first).to_have_text("All day")
    expect(page.get_by_role("link", name="Call")).to_have_attribute("href", "tel:+3589123")
    expect(page.get_by_role("link", name="Directions")).to_have_attribute("href", re.compile(r"^geo:60\..*\(Eliel\)$"))
    page.get_by_role("button", name="Back").tap()
    expect(page.get_by_role("searchbox")).to_be_visible()


def test_suggestions_while_typing_and_the_keyboard(demo_server, phone):
    page = phone(demo_server.url, FORUM, device=DESKTOP)
    expect(page.get_by_role("heading", name="Nearby")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("stockm")
    expect(results(page).first).to_have_text("Stockmann")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".marker.highlighted")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("Stockmann")
    expect(title(page)).to_be_focused()
    page.go_back()
    page.go_back()  # all the keys made one entry
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_suggestions_stand_in_for_a_slow_reply_which_never_replaces_a_newer_one(demo_server, phone):
    page, held = phone(demo_server.url, FORUM, service_workers="block"), []
    page.route("**/api/v1/search?q=hotel*", lambda route: held.append(route))
    submit(page, "hotel")
    expect(page.locator(".facts", has_text="Hotel").first).to_be_visible()
    search(page, "toilets")
    toilets = names_of(demo_server.search("toilets", lat=FORUM.lat, lon=FORUM.lon))
    expect(results(page)).to_have_text(toilets)
    for route in held:
        route.continue_()
    settle(page)
    assert held
    assert results(page).all_inner_texts() == toilets


def test_each_chip_can_be_removed(demo_server, phone):
    page = phone(demo_server.url, FORUM)
    search(page, "Vegan restaurant near Ateneum open after 18:00")
    expect(page.locator(".chip")).to_have_text(["Restaurant", "near Ateneum", "after 18:00", "vegan"])
    for chip, left in (("near Ateneum", "Vegan restaurant open after 18:00"), ("after 18:00", "Vegan restaurant")):
        page.get_by_role("button", name=f"Remove “{chip}”").tap()
        expect(page.get_by_role("searchbox")).to_have_value(left)


def test_search_this_area_keeps_the_position_out_of_the_link(demo_server, phone):
    page = phone(f"{demo_server.url}/#/search?q=restaurant", FORUM)
    expect(results(page)).to_have_count(20)
    drag_map(page, -60)
    page.get_by_role("button", name="Search this area").tap()
    expect(page.locator(".chip")).to_have_text(["Restaurant", "this area"])
    edges = map(float, re.search(r"bbox=(.*)", page.url)[1].split("%2C"))
    assert all((edge * 128).is_integer() for edge in edges)
    settle(page)
    for marker in page.locator(".marker").all():
        expect(marker).to_be_in_viewport()


def test_the_sheet_follows_a_finger(town, phone):
    page = phone(town.url, HERE)
    expect(page.get_by_role("heading", name="Nearby")).to_be_visible()
    touch = page.context.new_cdp_session(page)
    for start, end, stop in ((520, 120, "full"), (20, 660, "peek")):
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 180, "y": start}]})
        for step in range(1, 9):
            point = {"x": 180, "y": start + (end - start) * step / 8}
            touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(page.locator("body")).to_have_attribute("data-stop", stop)
        settle(page)


def test_the_3d_view_raises_an_orange_pillar_for_the_first_result(demo_server, phone, screenshot):
    is_orange = "(red, at, all) => at % 4 === 0 && red > 90 && red > 2 * all[at + 1] && all[at + 2] < 50"
    count_orange = f"{PIXELS}.filter({is_orange}).length"
    page = phone(f"{demo_server.url}/#/search?q=pharmacy", FORUM, script=KEEP_PIXELS)
    settle(page)
    assert page.evaluate(count_orange) == 0
    page.get_by_role("button", name="3D view").tap()
    expect(page.get_by_role("button", name="3D view")).to_have_attribute("aria-pressed", "true")
    screenshot(page, "3d")
    assert page.evaluate(count_orange) > 100


def test_someone_far_away_gets_the_demo_and_the_command(demo_server, phone):
    page = phone(demo_server.url, Point(151.21, -33.87))
    expect(page.locator(".notice")).to_contain_text(re.compile("central Helsinki.*hereabouts load", re.DOTALL))
    page.get_by_role("link", name="Pharmacy", exact=True).tap()
    expect(page.locator(".chip")).to_have_text("Pharmacy")
    expect(page.locator(".distance").first).to_have_text(re.compile(r"^\d+ m$"))


def test_with_location_denied_search_starts_from_the_map(demo_server, phone):
    page = phone(demo_server.url)
    page.get_by_role("button", name="Locate me").tap()
    expect(page.get_by_role("alert")).to_contain_text("Allow it in the browser's settings, or move the map")
    search(page, "ateneum")
    expect(results(page).first).to_have_text("Ateneum")
    expect(page.get_by_text("Distances are from the middle of the map")).to_be_visible()


def test_after_choosing_another_town_search_goes_on_from_there(demo_server, phone):
    page = phone(demo_server.url, FORUM)
    search(page, "Tampere")
    page.get_by_role("link", name=re.compile("^Tampere City")).tap()
    expect(title(page)).to_have_text("Tampere")
    page.go_back()
    search(page, "cafe")
    expect(page.locator(".chip")).to_have_text("Cafe")
    expect(page.locator(".distance").first).to_have_text(re.compile(r"^1\d\d km$"))


def test_first_results_come_before_the_map_library_and_within_the_budget(demo_server, phone):
    held = []

    def withhold_the_map(page):
        page.route("**/vendor/maplibre/**", lambda route: held.append(route))

    page = phone(demo_server.url, FORUM, prepare=withhold_the_map, service_workers="block")
    search(page, "pharmacy")
    expect(page.locator(".chip")).to_have_count(1)
    own = {url for url in page.requested if "/api/" not in url and "/maplibre/" not in url}
    sent = [demo_server.http.get(url, headers={"accept-encoding": "gzip"}) for url in own]
    print(weight := sum(reply.num_bytes_downloaded for reply in sent), "bytes")
    assert weight <= MOST_BYTES_TO_FIRST_RESULTS
    assert held
    for route in held:
        route.continue_()
    expect(page.locator(".marker").first).to_be_visible()


def test_search_works_without_webgl(demo_server, phone):
    page = phone(demo_server.url, FORUM, script="HTMLCanvasElement.prototype.getContext = () => null")
    expect(page.locator("#map")).to_contain_text("cannot be drawn")
    search(page, "ateneum")
    results(page).get_by_text("Ateneum", exact=True).first.tap()
    expect(title(page)).to_have_text("Ateneum")


def test_search_works_without_javascript(demo_server, phone):
    page = phone(demo_server.url, java_script_enabled=False)
    page.wait_for_url("**/search")
    submit(page, "museum near Ateneum")
    page.get_by_role("link", name="Ateneum", exact=True).tap()
    expect(title(page)).to_have_text("Ateneum")
    expect(page.locator(".week dt")).to_have_count(7)


def test_markup_in_a_name_stays_text(town, phone):
    policy = town.http.get("/").headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
    page = phone(f"{town.url}/#/search?q=cafe", away(380, 0))
    expect(results(page)).to_have_text([MARKUP])
    page.locator(".marker").tap()
    expect(title(page)).to_have_text(MARKUP)
    page.get_by_role("button", name="Save").tap()
    expect(page.get_by_role("button", name="Save")).to_have_attribute("aria-pressed", "true")
    for path in (page.url, f"{town.url}/#/you/places", f"{town.url}/search?q=cafe", page.url.replace("/#", "")):
        page.goto(path)
        expect(page.get_by_role("main").get_by_text(MARKUP).first).to_be_visible()
        assert page.locator("img, a[href^='javascript']").count() == 0


def test_language_units_and_theme(town, phone):
    page = phone(f"{town.url}/#/search?q=Posti", HERE, locale="en-US")
    expect(page.locator(".distance").first).to_have_text("0.7 mi")
    tab(page, "You")
    page.get_by_label("Units").select_option("metric")
    page.get_by_label("Theme").select_option("dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_label("Language").select_option("de")
    expect(page.get_by_role("link", name="Gemerkte Orte")).to_be_visible()
    page.go_back()
    expect(page.locator(".distance").first).to_have_text("1,2 km")


def test_results_download_as_a_file(town, phone):
    page = phone(f"{town.url}/#/search?q=pharmacy", HERE)
    page.get_by_role("button", name="Filter, share and download").tap()
    assert page.locator(".copyable code").inner_text().endswith("lon=24.90&lat=60.20")
    with page.expect_download() as download:
        page.get_by_role("button", name="GPX").tap()
    assert "<name>Eliel</name>" in download.value.path().read_text()


def test_the_api_page_can_be_browsed(demo_server, phone):
    page = phone(f"{demo_server.url}/api/v1/docs")
    expect(page.locator(".opblock-summary-path", has_text="reverse")).to_be_visible()
    assert [url for url in page.requested if not url.startswith((demo_server.url, "data:"))] == []


@pytest.fixture
def outside_style():
    class Style(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(json.dumps({"version": 8, "sources": {}, "layers": []}).encode())

    with HTTPServer(("127.0.0.1", 0), Style) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/style.json"
        server.shutdown()


def test_an_outside_style_replaces_the_tiles(quick_installation, phone, tmp_path, outside_style):
    installation = quick_installation()
    installation.run("load", osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="cafe")))
    installation.environment["HEREABOUTS_MAP_STYLE"] = outside_style
    with installation.serve() as server:
        page = phone(server.url, HERE)
        settle(page)
        assert outside_style in page.requested
        assert not any("/tiles/" in url for url in page.requested)


def test_live_status_shows_its_age_and_is_renewed_on_an_open_card(town, member):
    page, post_office = member("queuer"), town.search("Posti")[0]["id"]
    page.goto(f"{town.url}/#/place/{post_office}")
    page.get_by_role("link", name="Report how it is now").tap()
    page.get_by_label("What").fill("wait minutes")
    page.get_by_label("Value").fill("4")
    page.get_by_role("button", name="Report").tap()
    expect(page.get_by_text("said by a visitor, just now")).to_be_visible()
    page.api.post(f"resources/{post_office}/status", values={"wait_minutes": 40})
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator(".live")).to_have_text("40")


def test_a_search_submitted_before_the_app_has_started_waits_for_it(town, phone):
    held = []
    page = phone(town.url, HERE, prepare=lambda page: page.route("**/api/v1/map?", lambda route: held.append(route)))
    submit(page, "Eliel")
    wait_until(lambda: page.evaluate("true") and held)[0].continue_()  # events arrive during a call
    expect(results(page).first).to_have_text("Eliel")
    assert page.url == f"{town.url}/#/search?q=Eliel"
