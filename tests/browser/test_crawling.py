import json
import threading

from playwright.sync_api import expect

from tests.support.phones import PASSWORD, results, search
from tests.support.sites import Site, page
from tests.support.worlds import HERE


def test_what_a_crawl_finds_joins_a_members_thin_results(quick_installation, phone, screenshot):
    installation = quick_installation()
    released = threading.Event()

    def slowly(visit):
        released.wait()
        return page("Beekeeping for beginners", text="An evening course at the library.")

    installation.environment["HEREABOUTS_CRAWL_DELAY"] = "0"
    with Site({"/": page("Home", ("bees", "Courses")), "/bees": slowly}) as site:
        installation.run("load", site.url, "--type=site", "--visibility=public", "--pages=1", "--on-demand=on")
        with installation.serve("--no-demo") as server:
            app = phone(json.loads(installation.run("user", "add", "keeper", "--json").stdout)["password_link"], HERE)
            app.get_by_label("Password").fill(PASSWORD)
            app.get_by_label("Password").press("Enter")
            search(app, "beekeeping")
            expect(app.get_by_text("Looking for more")).to_be_visible()
            screenshot(app, "crawling")
            released.set()
            expect(results(app)).to_have_text(["Beekeeping for beginners"])
            expect(app.get_by_text("Looking for more")).to_be_hidden()
            assert server.search("beekeeping")
