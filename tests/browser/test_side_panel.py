"""The extension, as the server packs it, in Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.accessibility import OVERFLOWS, SERIOUS, axe
from tests.support.fixtures import missing
from tests.support.phones import find_chromium, results
from tests.support.publishers import Publisher
from tests.support.side_panel import DRIVER_ENVIRONMENT, Reader

SCREENSHOTS = Path(__file__).parents[2] / "screenshots"
MARKUP = "<img src=x onerror=alert(1)>"
COFFEE = """<!doctype html><title>Brewing better coffee</title><nav>Secret menu</nav>
<p>A good <b>café</b> grinds its coffee for each cappuccino.<p id=aside>Ask a pharmacy about caffeine pills.
<form><input value="Secret input"><textarea>Secret note</textarea><select><option>Secret choice</select></form>
<div contenteditable>Secret draft</div><p hidden>Secret text<script>"Secret script"</script>"""
PILLS = "<!doctype html><title>Which painkillers work?</title><p>Any pharmacy sells paracetamol."
PRIMES = "<!doctype html><title>Prime numbers</title><p>Euclid proved that they never end."


@pytest.fixture(scope="module")
def driver():
    if find_chromium() is None:
        missing("Chromium is not on PATH.")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in DRIVER_ENVIRONMENT.items():
            patch.setenv(name, value)
        with sync_playwright() as playwright:
            yield playwright


@pytest.fixture
def reader(driver, town, tmp_path):
    reader = Reader(driver, town, tmp_path)
    yield reader
    reader.context.close()
    assert reader.errors == []


@pytest.fixture(scope="module")
def sites():
    """One site, and another on the server's own host, which the browser lets the extension read from the start."""
    with Publisher() as publisher:
        for path, html in {"/coffee": COFFEE, "/pills": PILLS, "/primes": PRIMES}.items():
            publisher.files[path] = (200, {"Content-Type": "text/html; charset=utf-8"}, html.encode())
        yield publisher.url.replace("127.0.0.1", "localhost"), publisher.url


def paths_sent(reader, sites):
    return [request.post_data_json["url"].rpartition("/")[2] for request in reader.sent(but_to=sites)]


def let_it_settle(panel):
    """The panel's own timer runs out before this one, so whatever it would send unasked is on its way."""
    panel.evaluate("chrome.tabs.query({}).then(() => new Promise((resolve) => setTimeout(resolve, 600)))")


def test_nothing_leaves_before_the_user_asks_and_never_what_is_in_a_form(reader, sites, town):
    site, beside_the_server = sites
    answered = town.log.read_text().count("api/v1/related")
    reader.tab.goto(f"{site}/pills")
    panel = reader.press_toolbar_button()
    expect(panel.get_by_text("Nothing is sent until")).to_be_visible()
    let_it_settle(panel)
    reader.tab.goto(f"{beside_the_server}/coffee?session=Secret#Secret")
    expect(panel.locator(".site")).to_have_text("127.0.0.1")
    reader.tab.locator("textarea").fill("Secret typing")
    reader.press_toolbar_button()
    let_it_settle(panel)
    panel.get_by_role("button", name="Suggest for this page").click()

    expect(results(panel).first).to_have_text(MARKUP)
    expect(panel.get_by_role("link", name=MARKUP)).to_have_attribute("href", re.compile(rf"^{town.url}/#/place/\d+$"))
    (request,) = reader.sent(but_to=sites)
    assert request.url == f"{town.url}/api/v1/related"
    assert request.post_data_json == {
        "url": f"{beside_the_server}/coffee",
        "title": "Brewing better coffee",
        "text": "A good café grinds its coffee for each cappuccino.\nAsk a pharmacy about caffeine pills.",
    }
    assert town.log.read_text().count("api/v1/related") == answered + 1

    # A selection stands for the page, but for what it has of a form.
    reader.tab.evaluate("getSelection().setBaseAndExtent(aside.firstChild, 6, document.querySelector('div'), 1)")
    panel.get_by_role("button", name="Suggest for this page").click()
    expect(results(panel).first).to_have_text("Eliel")
    assert reader.sent(but_to=sites)[1].post_data_json["text"] == "pharmacy about caffeine pills."

    # On a site that the panel cannot see, it says that the toolbar button asks.
    reader.tab.goto(f"{site}/primes")
    expect(panel.get_by_text("press the Hereabouts button")).to_be_visible()
    expect(results(panel)).to_have_count(0)
    reader.press_toolbar_button()
    expect(panel.locator("#results")).to_contain_text("Nothing related was found nearby.")
    assert paths_sent(reader, sites) == ["coffee", "coffee", "primes"]


def test_an_allowed_site_is_followed_until_it_is_revoked(reader, sites):
    site, other = sites
    reader.tab.goto(f"{site}/coffee")
    reader.consent_to("http://localhost/*")
    panel = reader.press_toolbar_button()
    panel.get_by_role("switch", name="Always on this site").click()
    expect(results(panel).first).to_have_text(MARKUP)
    reader.tab.goto(f"{other}/primes")
    expect(panel.get_by_text("Nothing is sent until")).to_be_visible()
    let_it_settle(panel)
    reader.tab.goto(f"{site}/pills")
    expect(results(panel).first).to_have_text("Eliel")

    panel.get_by_text("Settings", exact=True).click()
    panel.get_by_role("button", name="Revoke localhost").click()
    expect(panel.get_by_text("None yet.")).to_be_visible()
    reader.wait_for(lambda: panel.evaluate("async () => (await chrome.permissions.getAll()).origins.length === 1"))
    reader.tab.goto(f"{site}/coffee")
    let_it_settle(panel)
    reader.tab.goto(f"{other}/primes")
    expect(panel.locator(".site")).to_have_text("127.0.0.1")
    panel.get_by_role("button", name="Suggest for this page").click()
    expect(panel.locator("#results")).to_contain_text("Nothing related")
    assert paths_sent(reader, sites) == ["coffee", "pills", "primes"]


def test_the_settings_are_tried_and_then_used_and_axe_finds_nothing_serious(reader, sites, town):
    user = town.add_user("reader")
    user.request("PATCH", "profile", {"saved_places": [{"name": "Home", "lat": 60.17, "lon": 24.95}]})
    reader.tab.goto(f"{sites[0]}/pills")
    panel = reader.press_toolbar_button()
    panel.get_by_text("Settings", exact=True).click()

    def save(**fields):
        for name, value in fields.items():
            panel.locator(f"[name={name}]").fill(value)
        panel.get_by_role("button", name="Save").click()

    save(server=sites[1])
    expect(panel.get_by_role("alert")).to_contain_text("No Hereabouts server answers")
    save(server=f"{town.url}/#/you", token="wrong")
    expect(panel.get_by_role("alert")).to_contain_text("This token is unknown")
    save(token=user.token, place="home")
    expect(panel.get_by_label("Look near")).to_contain_text("Home")
    panel.get_by_role("button", name="Suggest for this page").click()
    expect(panel.locator(".distance")).to_have_text(["560 m"])
    assert reader.sent(but_to=sites)[-1].headers["authorization"] == f"Bearer {user.token}"

    panel.evaluate(axe())
    for scheme in ("light", "dark"):
        panel.emulate_media(color_scheme=scheme)
        assert (panel.evaluate(SERIOUS), panel.evaluate(OVERFLOWS)) == ([], False)
        panel.screenshot(path=SCREENSHOTS / f"side-panel-{scheme}.png")
