import time
from datetime import UTC, datetime, timedelta

import pytest

from server.catalog.models import Source
from server.catalog.records import Feed
from server.common.errors import Refusal
from server.sources import defining, running, schedule
from server.sources.feeds import placing
from tests.support.feeds import CAGLIARI, Followed, alert, atom, calendar, held_by, info, item, rss
from tests.support.people import circle
from tests.support.worlds import place, store

pytestmark = pytest.mark.usefixtures("catalogue")

DAY = 86_400
STORY = (
    "<link>https://courier.example.it/1</link><pubDate>Mon, 03 Apr 2006 10:00:00 GMT</pubDate><description>"
    "Heavy rain flooded streets in Cagliari on Monday, and the mayor, Massimo Zedda, closed the schools.</description>"
)


def incidents(*names):
    geometry = {"type": "Point", "coordinates": CAGLIARI}
    properties = [{"title": name, "guid": name, "pubDate": "05/03/2020 9:00:00 PM"} for name in names]
    return {"type": "FeatureCollection", "features": [{"geometry": geometry, "properties": p} for p in properties]}


def test_an_item_and_its_feed_are_described(publisher):
    feed = Followed(publisher, home="Sassari")
    feed.says(rss(item("Floods close schools", STORY), more="<link>https://courier.example.it/</link>"))
    (page,), (own,) = feed.items, held_by("feed", "feed")
    assert (page.kind, page.language, page.address.town, page.official) == ("page", "en", "Cagliari", False)
    assert "topic/flood" in page.categories
    assert set(page.mentions) == {"Cagliari", "Massimo Zedda"}
    assert page.feed == own.feed == Feed("news", "IT")
    assert (own.name, own.url, own.address.town) == ("The Courier", "https://courier.example.it/", "Sassari")
    assert (own.published, own.tags["feed_url"]) == (datetime(2006, 4, 3, 10, tzinfo=UTC), feed.source.address)


def test_stated_coordinates_beat_the_text_and_the_home_places_no_news(publisher):
    feed = Followed(publisher, home="Sassari")
    feed.says(rss(item("Floods", f"{STORY}<georss:point>60 25</georss:point>"), item("Ten tips for sleep")))
    assert {each.name: [spot.lat for spot in each.locations] for each in feed.items} == {
        "Floods": [60],
        "Ten tips for sleep": [],
    }


def test_a_private_source_locates_no_public_item(publisher):
    store([place("Zorblat Tower", 0, "tourism/attraction", prominence=0.5)], visibility="private")
    story = item("Fire at Zorblat Tower", "<description>A fire broke out at Zorblat Tower in Helsinki.</description>")
    precisions = {}
    for visibility in ("public", "private"):
        feed = Followed(publisher, visibility, wishes={"visibility": visibility})
        feed.says(rss(story))
        precisions[visibility] = feed.items[0].locations[0].precision
    assert precisions["private"] < 1_000 < precisions["public"]


def test_what_has_not_changed_is_neither_fetched_nor_geoparsed_nor_alerted(publisher, owner, monkeypatch):
    owner.subscribe("match", q="flood", **circle(5_000, CAGLIARI))
    feed, parsed, geoparse = Followed(publisher, home="Cagliari"), [], placing.geoparse
    feed.says(rss())
    feed.says(rss(item("Floods", STORY)))
    assert owner.new("title") == ["Floods"]
    monkeypatch.setattr(placing, "geoparse", lambda text, *rest: parsed.append(text) or geoparse(text, *rest))
    assert feed.says().not_modified
    assert publisher.statuses(feed.path)[-1] == 304
    feed.says(rss(item("Other"), item("Floods", STORY)))
    assert parsed == ["Other\n"]
    feed.says(rss(item("Floods", STORY, guid="a new id")))
    assert (feed.names, owner.new()) == (["Floods", "Other"], [])


def test_items_stay_while_listed_and_for_the_stated_time_after(publisher, clock):
    feed = Followed(publisher, keep="7d")
    feed.says(rss(item("Old", STORY), item("Gone")))
    feed.says(rss(item("Old", STORY)))
    clock(6 * DAY)
    feed.says()
    assert feed.names == ["Gone", "Old"]
    clock(400 * DAY)
    feed.says()
    assert feed.names == ["Old"]


def test_incidents_that_leave_a_live_list_end(publisher):
    feed = Followed(publisher)
    feed.says(incidents("Bush fire", "Gas leak"))
    assert {(each.kind, each.starts.month, each.ends, each.official) for each in feed.items} == {
        ("event", 3, None, True)
    }
    feed.says(incidents("Gas leak"))
    assert [each.name for each in feed.items if each.ends] == ["Bush fire"]
    feed.says(incidents())
    assert all(each.ends for each in feed.items)


@pytest.mark.parametrize("reply", ["<html><body>Down for maintenance", "", (500, {}), atom(alert("a", info()))[:150]])
def test_a_bad_reply_ends_nothing(publisher, reply):
    feed = Followed(publisher)
    feed.says(atom(alert("a", info())))
    before = feed.items
    with pytest.raises(Refusal):
        feed.says(reply)
    assert (feed.items, feed.source.failures) == (before, 1)


def test_the_pace_follows_the_feed_unless_the_operator_has_set_it(publisher):
    feed, fixed = Followed(publisher), Followed(publisher, "fixed", wishes={"interval": 777})
    intervals = []
    for content in (rss(item("1")), None, rss(item("2"))):
        feed.says(content)
        fixed.says(content)
        intervals.append(feed.source.interval)
    assert intervals[2] < intervals[0] < intervals[1]
    assert fixed.source.interval == 777


def test_warnings_go_first_and_have_processes_of_their_own(publisher):
    news, warnings = Followed(publisher, "news"), Followed(publisher, "warnings")
    news.says(rss(item("1")))
    warnings.says(atom(alert("a", info())))
    assert warnings.source.interval <= 120
    Source.objects.update(due=time.time() - 1)
    Source.objects.filter(name="news").update(due=1)
    assert [each.name for each in schedule.waiting(time.time())] == ["warnings", "news"]
    assert [running.run_next_due(urgent_only=True) for _ in range(2)] == [True, False]


def test_a_calendars_events_are_at_their_venues_in_local_time(publisher, owner):
    day = f"{datetime.now(UTC) + timedelta(days=9):%Y%m%d}"
    events = {
        name: f"UID:{name}\nSUMMARY:{name}\nDTSTART:{day}T120000\nLOCATION:{venue}"
        for name, venue in {"A": "Via Roma 1\\, Cagliari", "B": "Cagliari", "C": "Fisher Hall"}.items()
    }
    owner.subscribe("match", **circle(5_000, CAGLIARI))
    feed = Followed(publisher)
    feed.says(calendar(*events.values()))
    assert {(each.address.town, each.time_zone, each.official) for each in feed.items} == {
        ("Cagliari", "Europe/Rome", False)
    }
    assert {each.starts.hour for each in feed.items} <= {10, 11}
    assert sorted(owner.new("title")) == ["A", "B", "C"]
    feed.says(calendar(events["A"] + "\nSTATUS:CANCELLED", events["B"]))
    assert (feed.names, owner.new("title")) == (["A", "B"], ["Cancelled: A"])


EPISODE = '<enclosure url="https://example.org/1.mp3" type="audio/mpeg"/>'
GERMAN = "Der Stadtrat hat am Abend beschlossen, dass die alte Brücke über den Fluss im Sommer erneuert werden soll"


@pytest.mark.parametrize(
    ("content", "language", "described"),
    [
        (rss(item(GERMAN, guid="1"), more="<language>en-US</language>"), "de", Feed()),
        (rss(item("1", EPISODE), title="Tea blog", more="<language>fr-CA</language>"), "fr", Feed("blog", "CA", True)),
        (rss(item("Bicycle, $80"), item("Sofa for $120")), "en", Feed("classifieds")),
        (rss(item("Fair", "<startdate>2030-05-01</startdate>")), "en", Feed("events")),
    ],
)
def test_a_feeds_language_country_and_type(publisher, content, language, described):
    Followed(publisher).says(content)
    assert [(each.language, each.feed) for each in held_by("feed", "feed")] == [(language, described)]


@pytest.mark.parametrize("options", [{"home": "Xqzzyville"}, {"keep": "long"}, {"budget": "0"}, {"feed_type": "x"}])
def test_a_bad_option_is_refused_at_once(publisher, options):
    with pytest.raises(Refusal, match="--"):
        defining.add(publisher.url, "feed", defining.Wishes(options=options))
