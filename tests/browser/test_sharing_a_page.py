"""A page that is shared to the app, or pasted into it."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import SERIOUS, axe
from tests.support.phones import results, title, worker_of
from tests.support.publishers import Publisher
from tests.support.worlds import away

# What a phone's share sheet does with the manifest's `share_target`.
SHARE = """async (shared) => {
  const { action, method, enctype, params } = (await (await fetch("/manifest.webmanifest")).json()).share_target;
  const form = Object.assign(document.createElement("form"), { action, method, enctype });
  for (const [key, value] of Object.entries(shared))
    form.append(Object.assign(document.createElement("input"), { name: params[key], value }));
  document.body.appendChild(form).submit();
}"""


@pytest.fixture
def article():
    with Publisher() as publisher:
        html = "<html><head><title>Which painkillers work?</title></head><body><p>Ask at a pharmacy.</p></body></html>"
        yield publisher.put("/secret-ailment", html)


def test_a_shared_address_gives_suggestions_and_is_in_no_link_or_log(town, member, article, screenshot):
    page = member("sharer", away(150))
    worker_of(page)
    page.evaluate(SHARE, {"title": "Painkillers", "text": f"Read this: {article}."})
    expect(results(page)).to_have_text(["Eliel"])
    expect(page.get_by_text("Which painkillers work?")).to_be_visible()
    expect(page.get_by_text("Related by: pharmacy")).to_be_visible()
    screenshot(page, "shared-page")
    assert page.url == f"{town.url}/#/related"
    assert "secret" not in " ".join([*page.requested, town.log.read_text()])
    assert "shared" not in page.evaluate("caches.keys()")

    results(page).tap()
    expect(title(page)).to_have_text("Eliel")
    page.go_back()
    expect(results(page)).to_have_text(["Eliel"])
    assert sum(url.endswith("/api/v1/related") for url in page.requested) == 1


def test_without_an_account_an_address_needs_its_text_and_the_place_can_be_chosen(town, phone, article):
    page = phone(f"{town.url}/#/related", away(150), script=axe())

    def paste(text):
        page.get_by_label("Address or text").fill(text)
        page.get_by_role("button", name="Suggest").tap()

    paste(article)
    expect(page.get_by_text("Sign in to have this page fetched")).to_be_visible()
    paste("A new pharmacy has opened in Tampere, Finland.")
    expect(results(page)).to_have_text(["Eliel"])
    assert page.evaluate(SERIOUS) == []
    page.get_by_label("Look near").select_option(label="Tampere")
    expect(page.locator("#view")).to_contain_text("Nothing related was found near Tampere.")
