import json

from server.catalog.models import Demand
from server.sources import defining
from server.sources.site.focus import Focus
from tests.support.sites import Crawled, Site, page
from tests.support.traps import word

OTHERS = [word(number) for number in range(90)]
VADUZ = "lat=47.14&lon=9.52"


def town_site():
    """Far more pages than a demand may fetch, with the wanted one last, behind a link that does not name it."""
    return {
        "/": page("Home", *((name, name) for name in OTHERS), ("p1", "Chemist in Schaan"), ("p2", "Apotheke Vaduz")),
        **{f"/{name}": page(name) for name in OTHERS},
        "/p1": page("Schaan"),
        "/p2": page("Health", ("p3", "Details")),
        "/p3": page("Night pharmacy", text="The pharmacy in Vaduz is open at night."),
    }


def test_related_terms_and_the_town_raise_a_link():
    focus = Focus("pharmacy", "Vaduz")
    ranked = ["Pharmacies in Vaduz", "Stadtapotheke Vaduz", "pharmacy", "chemist", "Council minutes"]
    scores = list(map(focus.of, ranked))
    assert scores == sorted(set(scores), reverse=True)
    assert Focus("swimming pool", "Vaduz").of("/schwimmbad") > Focus("swimming pool", "Vaduz").of("Steuern in Vaduz")
    assert Focus("buy aspirin", "").of("Pharmacy") > Focus("buy aspirin", "").of("Bakery")


def test_a_topic_and_a_town_steer_a_limited_crawl(site):
    site.pages = town_site()
    crawled = Crawled(site, topic="pharmacy", home="Vaduz", pages="5")
    report = crawled.run()
    assert {"Health", "Schaan", "Night pharmacy"} < set(crawled.titles)
    assert len(crawled.titles) == 5
    assert report.skipped.total() == 89


def test_who_may_start_a_crawl_and_when(site, person, client):
    site.pages, member = town_site(), person("member")
    crawled = Crawled(site, pages="1", home="Vaduz")
    crawled.run()
    assert member.post(f"crawls?q=pharmacy&{VADUZ}")["state"] == "no sites"
    defining.change("site", defining.Wishes(visibility="private", options={"on_demand": "on"}))
    assert member.post(f"crawls?q=pharmacy&{VADUZ}")["state"] == "no sites"
    defining.change("site", defining.Wishes(visibility="public"))
    assert client.post(f"/api/v1/crawls?q=pharmacy&{VADUZ}").status_code == 401
    assert member.refusal("POST", "crawls")[0] == 400
    assert member.post("crawls?q=pharmacy&lat=60&lon=25")["state"] == "no sites"

    started = member.post(f"crawls?q=pharmacy&{VADUZ}")
    assert member.post(f"crawls?q=pharmacy&{VADUZ}") == started == {"id": started["id"], "state": "crawling"}
    assert person("other").refusal("GET", f"crawls/{started['id']}")[0] == 404
    crawled.run_if_due()
    assert member.get(f"crawls/{started['id']}")["state"] == "done"
    assert "Night pharmacy" in crawled.titles
    assert len(crawled.titles) < 20
    assert list(Demand.objects.values_list("topic", "town")) == [("", "")]
    for name in OTHERS[:3]:
        member.publish(f"Quince fair {name}", geometry={"type": "Point", "coordinates": [9.52, 47.14]})
    assert member.post(f"crawls?q=quince&{VADUZ}")["state"] == "not needed"


def test_finds_stream_to_the_waiting_client_and_stay_for_the_next(quick_installation):
    installation = quick_installation()
    installation.environment["HEREABOUTS_CRAWL_DELAY"] = "0"
    with Site(town_site()) as site:
        wishes = "--type", "site", "--visibility", "public", "--pages", "1", "--on-demand", "on"
        installation.run("load", site.url, *wishes)
        with installation.serve("--no-demo") as server:
            member, search = server.add_user("member"), f"q=pharmacy&{VADUZ}"
            started = member.post(f"crawls?{search}")
            with member.socket(f"/ws/crawls/{started['id']}?{search}") as socket:
                messages = [json.loads(socket.recv(60))]
                while "state" not in messages[-1]:
                    messages.append(json.loads(socket.recv(60)))
            assert [each["properties"]["name"] for each in messages[:-1]].count("Night pharmacy") == 1
            assert messages[-1]["state"] == "done"
            assert "Night pharmacy" in [each["name"] for each in server.search("pharmacy", lat=47.14, lon=9.52)]
            assert "pharmacy" not in server.log.read_text()
