from itertools import pairwise

from server.community.crawling.errands import VOLUNTEERS
from server.community.directory import entries
from tests.support.installation import wait_until
from tests.support.nodes import TRAVELLER, UNSHARED, USER
from tests.support.sites import Site, page

PATIENCE = 180


def copies_at(node, origin, source):
    query = (
        "SELECT count(*) FROM catalog_resource JOIN community_copy ON source_id = source"
        " WHERE original_id = ? AND name = ?"
    )
    return node.rows(query, origin.id, source)[0][0]


def test_a_subscription_gets_another_nodes_events_once_each_across_an_outage(five):
    home, monaco = five.helsinki, five.monaco
    publisher, subscriber = monaco.server.add_user(f"{USER}-publishes"), home.server.add_user(f"{USER}-subscribes")
    monaco.run("source", "set", "events", "--visibility", "shared")

    def publish(name):
        publisher.post("events", name=name, key=name.split()[0], lat=monaco.place.lat, lon=monaco.place.lon)

    def titles():
        return [alert["title"] for alert in subscriber.get("alerts")["results"]]

    publish("Old regatta")
    area = {"type": "Point", "coordinates": TRAVELLER}
    subscription = subscriber.post("subscriptions", on="match", name=UNSHARED, area=area, radius=2_000)
    publish("First concert")
    wait_until(titles, PATIENCE)
    with five.partition(home):
        publish("Second concert")
        publisher.request("DELETE", "events/Old").raise_for_status()
        wait_until(lambda: monaco.id not in home.peers_up(), PATIENCE)
        assert titles() == ["First concert"]
    wait_until(lambda: len(titles()) > 1, PATIENCE)
    publish("Third concert")
    wait_until(lambda: "Third concert" in titles() and copies_at(home, monaco, "events") == 3, PATIENCE)
    assert titles() == ["First concert", "Second concert", "Third concert"]

    subscriber.request("DELETE", f"subscriptions/{subscription['id']}").raise_for_status()
    wait_until(lambda: not home.rows("SELECT 1 FROM community_copy"), PATIENCE)
    monaco.run("source", "remove", "events")


def test_a_mirrored_region_outlives_its_node(five):
    lost, mirror, asker = five.hobart, five.lisbon, five.helsinki
    near = {"lat": lost.place.lat, "lon": lost.place.lon, "radius": 5_000}

    def found(node):
        return {each["name"] for each in node.server.search("cafe", **near)}

    wait_until(
        lambda: copies_at(mirror, lost, "places") == 2 and (mirror.id, lost.id) in asker.knows_covers(), PATIENCE
    )
    with five.without(lost):
        for node in (mirror, asker):
            wait_until(lambda node=node: "Cafe Hobart" in found(node), PATIENCE)
        (credit,) = asker.server.http.get("/api/v1/search", params={"q": "cafe", **near}).json()["credits"]
        assert lost.url.removeprefix("http://") in credit["text"]
    assert not mirror.rows("SELECT 1 FROM catalog_resource WHERE record LIKE ?", f"%{UNSHARED}%")


def test_three_nodes_divide_the_crawl_of_a_site(five):
    owner, volunteers, paths = five.vaduz, (five.lisbon, five.hobart), [f"/page{number}" for number in range(45)]
    for volunteer in volunteers:
        volunteer.run("community", "allow", owner.id)  # the site is on a private host
    query = "SELECT 1 FROM community_entry WHERE key = ? AND length(value) > 0"
    wait_until(lambda: len(owner.rows(query, entries.key_of(VOLUNTEERS))) == 2, PATIENCE)
    with Site({path: page(f"Page {path}") for path in paths}) as site:
        site.pages |= {"/": page("Home", *paths, "/secret"), "/secret": page("Secret")}
        site.pages["/robots.txt"] = "User-agent: *\nDisallow: /secret\nCrawl-delay: 0.05"
        owner.run("load", site.url, "--name", "site", "--type", "site", "--visibility", "shared", "--every", "never")
    assert sorted(site.paths()) == sorted(["/", *paths])
    assert min(later.time - earlier.time for earlier, later in pairwise(site.visits())) >= 0.05
    assert len(owner.server.search(source="site", kind="page", limit=100)) == 46
    # One request of each is for robots.txt.
    assert all(node.rows("SELECT sum(requests) FROM community_errands")[0][0] > 1 for node in volunteers)
    owner.run("source", "remove", "site")
