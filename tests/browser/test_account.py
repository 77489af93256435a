import json
import re
import zipfile

from playwright.sync_api import expect

from tests.support.phones import give_credentials, results, search, tab, title
from tests.support.worlds import HERE


def test_the_administrator_is_created_invites_someone_and_signs_out_and_in(quick_installation, phone):
    installation = quick_installation()
    with installation.serve("--no-demo") as server:
        page = phone(re.search(r"http\S+#setup=\w+", server.log.read_text())[0])
        expect(title(page)).to_have_text("Create the administrator")
        assert page.url.endswith("/#/join")
        give_credentials(page, "first")
        expect(page.get_by_text("No region is loaded")).to_be_visible()
        tab(page, "You")
        page.get_by_role("link", name="People").tap()
        page.get_by_role("button", name="Invite someone").tap()
        invited = phone(page.locator(".copyable code").inner_text())
        give_credentials(invited, "second")
        expect(invited.get_by_role("searchbox")).to_be_visible()

        tab(page, "You")
        page.get_by_role("button", name="Sign out").tap()
        expect(page.get_by_role("searchbox")).to_be_visible()
        tab(page, "Devices")
        give_credentials(page, "nobody")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        give_credentials(page, "first")
        expect(title(page)).to_have_text("Devices")


def test_a_server_that_requires_an_account_asks_first_and_then_opens_the_link(quick_installation, phone):
    installation = quick_installation()
    installation.environment |= {"HEREABOUTS_REQUIRE_SIGN_IN": "on", "HEREABOUTS_SIGN_UP": "on"}
    with installation.serve("--no-demo") as server:
        page = phone(f"{server.url}/#/search?q=Lisbon")
        page.get_by_role("button", name="Create an account").tap()
        give_credentials(page, "newcomer")
        expect(results(page).first).to_have_text("Lisbon")


def test_the_profile_saved_places_and_tokens_reach_the_export(town, member):
    page = member("keeper", HERE)
    search(page, "Posti")
    page.get_by_role("link", name=re.compile("^Posti Post")).tap()
    page.get_by_role("button", name="Save").tap()
    expect(page.get_by_role("button", name="Save")).to_have_attribute("aria-pressed", "true")
    page.goto(f"{town.url}/#/you/profile")
    page.get_by_label("Interests").fill("sushi\nmuseums")
    page.get_by_label("vegan").check()
    page.get_by_role("button", name="Save").tap()
    expect(title(page)).to_have_text("Posti")

    page.goto(f"{town.url}/#/you/tokens")
    page.get_by_label("Name").fill("Script")
    page.get_by_role("button", name="Create").tap()
    script = town.client(page.locator(".copyable code").inner_text())
    assert script.get("account")["name"] == "keeper"
    page.get_by_role("button", name="Revoke Script").tap()
    expect(page.get_by_text("Script")).to_have_count(0)
    assert script.request("GET", "account").status_code == 401

    page.goto(f"{town.url}/#/you/account")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export everything").tap()
    profile = json.loads(zipfile.ZipFile(download.value.path()).read("profile.json"))
    assert (profile["interests"], profile["diet"]) == (["sushi", "museums"], ["vegan"])
    assert [place["name"] for place in profile["saved_places"]] == ["Posti"]


def test_deleting_the_account_needs_its_name(town, member):
    page = member("leaver")
    page.goto(f"{town.url}/#/you/account")
    page.get_by_text("Delete the account").tap()
    for typed, status in (("someone", 200), ("leaver", 401)):
        page.get_by_label("Type your user name").fill(typed)
        page.get_by_role("button", name="Delete for good").tap()
        expect(
            page.get_by_text("not your user name") if status == 200 else page.get_by_role("searchbox")
        ).to_be_visible()
        assert page.api.request("GET", "account").status_code == status
