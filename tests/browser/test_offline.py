import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

import mobile_client
from tests.support.installation import wait_until
from tests.support.phones import KEEP_PIXELS, PIXELS, results, search, settle, tab, title, worker_of
from tests.support.worlds import HERE, node, osm_file, way

KEPT = """async () => ({
  storage: JSON.stringify(localStorage),
  tiles: (await caches.has("tiles")) ? (await (await caches.open("tiles")).keys()).map(({ url }) => url) : [],
})"""
COLOURS_ON_MAP = f"new Set(new Uint32Array({PIXELS}.buffer)).size"


def test_it_opens_without_the_server_with_the_last_results_saved_places_and_tiles(quick_installation, phone, tmp_path):
    installation = quick_installation()
    street = node(2, -9, -1), node(3, 9, 1), way(4, [2, 3], highway="primary", name="Pitkäkatu")
    installation.run("load", osm_file(tmp_path / "town.osm", node(1, 1, 0, amenity="cafe", name="Kulma"), *street))
    with installation.serve() as server:
        page = phone(server.url, HERE, script=KEEP_PIXELS)
        worker_of(page)
        assert page.context.new_cdp_session(page).send("Page.getAppManifest")["errors"] == []
        search(page, "cafe")
        expect(page.locator(".chip")).to_have_text("Cafe")
        results(page).tap()
        page.get_by_role("button", name="Save").tap()
        for part in ("/14/", "/world/"):
            wait_until(lambda part=part: part in " ".join(page.evaluate(KEPT)["tiles"]))

    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    tile = next(url for url in page.evaluate(KEPT)["tiles"] if "/14/" in url)
    page.goto("about:blank")
    page.goto(server.url)
    expect(page.get_by_text("Offline", exact=True)).to_be_visible()
    expect(results(page)).to_have_text(["Kulma"])
    settle(page)
    assert page.evaluate(COLOURS_ON_MAP) > 10  # with no tile there would be only the sea's
    assert page.evaluate("async (url) => (await fetch(url)).ok", tile)
    page.locator(".chips").get_by_role("link", name="Kulma").tap()
    expect(title(page)).to_have_text("Kulma")
    expect(page.get_by_text("Check your connection")).to_be_visible()


def test_signing_out_clears_what_was_kept(town, member):
    page = member("borrower", HERE)
    worker_of(page)
    search(page, "Posti")
    page.get_by_role("link", name=re.compile("^Posti Post")).tap()
    page.get_by_role("button", name="Save").tap()
    tile = wait_until(lambda: [url for url in page.evaluate(KEPT)["tiles"] if re.search(r"/tiles/\d+/\d+/12/", url)])
    assert "Posti" in page.evaluate(KEPT)["storage"]
    tab(page, "You")
    page.get_by_role("button", name="Sign out").tap()
    expect(page.get_by_role("searchbox")).to_be_visible()
    kept = page.evaluate(KEPT)
    assert not re.search("Posti|borrower", kept["storage"])
    assert tile[0] not in kept["tiles"]


def test_a_new_version_is_offered_and_taken(quick_installation, phone, tmp_path):
    installation = quick_installation()
    copy = shutil.copytree(Path(mobile_client.__file__).parent, tmp_path / "release/mobile_client")
    installation.environment["PYTHONPATH"] = f"{copy.parent}:{Path(mobile_client.__file__).parents[1]}"
    with installation.serve("--no-demo") as server:
        page = phone(server.url)
        worker_of(page)
    box = copy / "static/app/search/box.js"
    box.write_text(box.read_text().replace("Search nearby", "Search anew"))
    with installation.serve("--no-demo", port=server.http.base_url.port):
        page.reload()
        expect(page.get_by_placeholder("Search nearby")).to_be_visible()
        page.get_by_role("button", name="Update").tap()
        expect(page.get_by_placeholder("Search anew")).to_be_visible()
        assert len([name for name in page.evaluate("caches.keys()") if name != "tiles"]) == 1


def test_signing_out_offline_leaves_nothing_to_go_back_to_and_ends_the_session_later(town, member):
    page = member("passer-by", HERE)
    worker_of(page)
    search(page, "clinic")
    tab(page, "You")
    expect(title(page)).to_have_text("passer-by")
    page.context.route("**/api/v1/**", lambda route: route.abort())
    page.get_by_role("button", name="Sign out").tap()
    expect(page.get_by_text("Offline", exact=True)).to_be_visible()
    page.go_back()
    expect(page).to_have_url(f"{town.url}/")
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.context.unroute_all()
    page.reload()
    wait_until(lambda: [token["kind"] for token in page.api.get("tokens")["results"]] == ["api"])
