"""The real command and the real server."""

from tests.support.feeds import CAGLIARI, SASSARI, item, rss
from tests.support.installation import wait_until
from tests.support.people import circle
from tests.support.receivers import BrowserKeys

STORY = "<description>Heavy rain flooded streets in Cagliari overnight, and schools stay closed.</description>"


def test_an_item_without_coordinates_is_pushed_to_a_phone_subscribed_to_its_town(
    quick_installation, publisher, receiver
):
    installation = quick_installation()
    installation.environment["HEREABOUTS_PRIVATE_HOSTS"] = receiver.url.partition("//")[2]
    url, older = f"{publisher.url}/feed.xml", item("Last year's flood in Cagliari")
    publisher.put("/feed.xml", rss(older))
    with installation.serve("--no-demo") as server:
        phone, people = BrowserKeys(), {}
        for name, town in (("near", CAGLIARI), ("far", SASSARI)):
            people[name] = user = server.add_user(name)
            user.post("channels", type="push", url=f"{receiver.url}/{name}", keys=phone.public)
            user.post("subscriptions", on="match", q="flood", **circle(5_000, town))
        installation.run("source", "add", url, "--name", "courier", "--visibility", "public", "--every", "5s")
        wait_until(lambda: server.search("flood", source="courier"))
        publisher.put("/feed.xml", rss(item("Floods close schools", STORY), older))

        (push,) = wait_until(lambda: receiver.at("/near"))
        shown = phone.decrypt(push.body)
        assert (shown["title"], shown["body"]) == ("Floods close schools", "Cagliari, Italy. From The Courier.")
        assert people["far"].get("alerts")["results"] == []
        assert "Traceback" not in server.log.read_text()


def test_running_a_list_runs_its_feeds_and_a_dead_one_harms_no_other(quick_installation, publisher):
    installation = quick_installation()
    urls = [f"{publisher.url}/dead", publisher.put("/feed", rss(item("Floods close schools", STORY)))]
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    installation.run("source", "add", publisher.put("/list.opml", f"<opml><body>{outlines}</body></opml>"))
    installation.run("source", "run")
    assert "Floods close schools" in installation.run("search", "floods").stdout
