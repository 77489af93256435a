import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.worlds import HERE, node, osm_file

pytestmark = pytest.mark.browser

FORUM = (60.1692, 24.9381)


def type_query(page, text):
    page.get_by_role("searchbox").press_sequentially(text)


def result_names(page):
    return page.locator("#results .name")


def test_search_for_a_cafe_and_open_it(demo_server, phone, screenshot):
    nearest = demo_server.search("cafe", lat=FORUM[0], lon=FORUM[1])
    page = phone(demo_server.url, FORUM)
    expect(page.get_by_role("img", name="You are here")).to_be_in_viewport()
    screenshot(page, "start")

    type_query(page, "cafe")
    expect(result_names(page)).to_have_text([cafe["name"] or cafe["label"] for cafe in nearest])
    expect(page.locator("#results .distance").first).to_have_text(f"{nearest[0]['distance']:.0f} m")
    expect(page.locator(".marker")).to_have_count(20)
    screenshot(page, "results")

    result_names(page).first.tap()
    expect(page.get_by_role("heading")).to_have_text(nearest[0]["name"])
    expect(page.locator("#card")).to_contain_text("OpenStreetMap contributors")
    expect(page.locator(".marker.selected")).to_have_text("1")
    screenshot(page, "card")

    page.go_back()
    page.get_by_role("button", name="Show more").tap()
    expect(result_names(page)).to_have_count(40)
    assert any(re.search(r"/tiles/\d+/\d+/14/", url) for url in page.requested)
    assert [url for url in page.requested if not url.startswith((demo_server.url, "blob:", "data:"))] == []


def test_someone_far_away_gets_the_demo_and_the_command(demo_server, phone, screenshot):
    page = phone(demo_server.url, (-33.87, 151.21))
    expect(page.locator("#elsewhere")).to_contain_text(re.compile("central Helsinki.*hereabouts load", re.DOTALL))
    page.get_by_role("button", name="Pharmacies").tap()
    expect(page.locator("#results .distance").first).to_have_text(re.compile(r"^\d+ m$"))
    expect(page.locator("#elsewhere")).to_be_in_viewport()
    screenshot(page, "elsewhere")


def test_without_a_position_search_starts_from_the_map(demo_server, phone):
    page = phone(demo_server.url)
    page.get_by_role("button", name="Locate me").tap()
    expect(page.get_by_role("alert")).to_contain_text("Location is turned off")
    type_query(page, "ateneum")
    expect(result_names(page).first).to_have_text("Ateneum")


def test_half_a_word_and_a_reference(demo_server, phone, screenshot):
    page = phone(demo_server.url, FORUM)
    type_query(page, "stockm")
    expect(result_names(page).first).to_have_text("Stockmann")
    page.get_by_role("searchbox").fill("sushi near ateneum open after 18:00")
    expect(page.get_by_role("status")).to_contain_text("Distances are from Ateneum")
    screenshot(page, "reference")


def test_after_choosing_another_town_search_goes_on_from_there(demo_server, phone):
    page = phone(demo_server.url, FORUM)
    type_query(page, "Tampere")
    expect(page.locator("#results .facts").first).to_contain_text("City")
    result_names(page).first.tap()
    page.get_by_role("searchbox").fill("cafe")
    expect(page.locator("#results .facts").first).to_contain_text("Helsinki")
    expect(page.locator("#results .distance").first).to_have_text(re.compile(r"^1\d\d km$"))


def test_search_works_without_webgl(demo_server, phone):
    page = phone(demo_server.url, FORUM, script="HTMLCanvasElement.prototype.getContext = () => null")
    expect(page.locator("#map")).to_contain_text("cannot be drawn")
    type_query(page, "toilets")
    expect(result_names(page)).not_to_have_count(0)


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


def test_an_outside_style_replaces_the_tiles_and_a_name_stays_text(installation, phone, tmp_path, outside_style):
    name = "<img src=x onerror=alert(1)>"
    installation.run("load", osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="cafe", name=name)))
    installation.environment["HEREABOUTS_MAP_STYLE"] = outside_style
    with installation.serve() as server:
        page = phone(server.url, (HERE.lat, HERE.lon))
        type_query(page, "cafe")
        page.locator(".marker").tap()
        expect(page.get_by_role("heading")).to_have_text(name)
        expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
        assert outside_style in page.requested
        assert not any("/tiles/" in url for url in page.requested)
