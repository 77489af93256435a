"""One press release in five feeds is one result and one alert."""

from datetime import UTC, datetime

import pytest

from server.accounts.viewers import Viewer
from server.catalog.models import Source
from server.catalog.records import Feed
from server.geo.location import Location
from server.index import indexer
from server.index.copies import are_copies
from tests.support.news import NOW, RELEASE, area, event, found, page
from tests.support.people import circle, fix
from tests.support.worlds import away, results, store

pytestmark = pytest.mark.usefixtures("catalogue")
TITLE = "Harbour library opens"
STOCK = (
    "This event was located automatically and has not been reviewed by a seismologist. Its position and its strength"
    " may change as more stations report, so please check again later."
)
WARNINGS = Feed("warnings")


def at(metres):
    return (Location(*away(metres)),)


def test_copies_are_one_result_wherever_they_are_located():
    store([page(TITLE, RELEASE, None), page(TITLE, RELEASE, None)], "wire")
    store([page("City gets a library", f"{RELEASE} Subscribe to our newsletter.", 300_000)], "far")
    store([page(f"{TITLE} | Courier", RELEASE, 100)], "near")
    store([page(TITLE, RELEASE, None)], "inner", "private")
    (result,) = results("harbour library", at=NOW)
    assert (result.source.name, [source.name for _, source in result.also]) == ("near", ["wire", "wire", "far"])
    assert len(results("harbour library", Viewer.OPERATOR, at=NOW)[0].also) == 4
    assert found("harbour library", source="far") == ["City gets a library"]


def test_a_copy_that_is_rewritten_or_removed_leaves_the_others():
    store([page(TITLE, RELEASE, source_id="a")], "one")
    store([page(TITLE, RELEASE, source_id="b")], "two")
    store([page("Harbour library burns", STOCK, source_id="b")], "two")
    assert len(found("harbour library")) == 2
    store([], "one")
    assert found("harbour library") == ["Harbour library burns"]


@pytest.mark.parametrize("of_one_source", [True, False])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        (page("Quake", STOCK, feed=WARNINGS, locations=at(0)), page("Quake", STOCK, feed=WARNINGS, locations=at(9e4))),
        (page("Quake", STOCK, feed=WARNINGS), page("Quake", STOCK, feed=WARNINGS, days=0.01)),
        (page("Quake, Fiji", STOCK, None, feed=WARNINGS), page("Quake, Chile", STOCK, None, feed=WARNINGS)),
        (
            page("Quake in Fiji", STOCK, mentions=("Fiji",)),
            page("Quake in Chile", STOCK, 900_000, mentions=("Chile",)),
        ),
        (event("Gale", STOCK, severity="minor"), event("Gale", STOCK, severity="severe")),
        (event("Gale", STOCK, locations=area(9_000)), event("Gale", STOCK, locations=area(9_000, away(9_000)))),
        (event("Choir", RELEASE), event("Choir", RELEASE, in_days=7)),
        (event("Choir", RELEASE), event("Choir", RELEASE, feed=None)),
        (page("Road closed"), page("Road closed", metres=50_000)),
        (page("Road closed"), page("Road closed", days=2)),
        (page(TITLE, RELEASE), page(TITLE, RELEASE, days=365)),
    ],
)
def test_these_stay_two(one, other, of_one_source):
    assert are_copies(one, one, of_one_source=of_one_source)
    assert not are_copies(one, other, of_one_source=of_one_source)
    assert not are_copies(other, one, of_one_source=of_one_source)


def test_episodes_under_one_stock_text_stay_two():
    assert not are_copies(page("On bees", STOCK), page("On wasps", STOCK), of_one_source=True)


def arrive(record, name, visibility="public", *, index=True):
    """In a later poll, as a first load alerts only for events."""
    first = page("Welcome", source_id="first", metres=None)
    store([first], name, visibility, index=index)
    Source.objects.filter(name=name).update(loaded_at=NOW)
    store([first, record], name, visibility, index=index)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("make", [page, event])
def test_copies_are_one_alert(owner, make, indexed):
    now = datetime.now(UTC)
    owner.subscribe("match", q="harbour", **circle(5_000))
    for name in "abc":
        arrive(make(TITLE, RELEASE, now=now), name, index=indexed)
    assert owner.new("title") == [TITLE]
    arrive(make(TITLE, RELEASE, now=now), "d", index=indexed)
    assert owner.new() == []
    indexer.catch_up()


def test_a_copy_alerts_those_who_could_not_get_the_first(owner):
    owner.subscribe("match", q="harbour", **circle(5_000))
    arrive(page(TITLE, RELEASE), "inner", "private")
    arrive(page(TITLE, RELEASE, 300_000), "far")
    assert owner.new() == []
    arrive(page(TITLE, RELEASE), "near")
    (alert,) = owner.new_alerts()
    assert [each["source"] for each in alert["resource"]["properties"]["also"]] == ["far"]


def test_a_subscription_asks_what_a_search_does(owner):
    now = datetime.now(UTC)
    owner.subscribe("match", q="floods past 2 days", **circle(5_000))
    arrive(page("Strade allagate", topics=["flood"], now=now), "topic")
    arrive(page("Flood of old", days=9, now=now), "old")
    arrive(page("Floods cost the nation dearly", locations=area(400_000), now=now), "wide")
    assert owner.new("title") == ["Strade allagate"]


def test_a_device_that_comes_to_a_town_gets_only_its_fresh_news(owner, van):
    now = datetime.now(UTC)
    store([page("Today's", metres=9_000, now=now), page("Last month's", metres=9_000, days=30, now=now)])
    owner.subscribe("match", q="news", device=van.id, radius=500)
    van.report(fix(9_000))
    assert owner.new("title") == ["Today's"]


def test_a_warning_that_escalates_in_two_feeds_alerts_once(owner):
    now = datetime.now(UTC)
    owner.subscribe("match", q="gale", **circle(5_000))
    for severity, alerts in (("minor", [False]), ("severe", [True])):
        for name in "ab":
            store([event("Gale", STOCK, now=now, source_id="1", official=True, severity=severity)], name)
        assert owner.new("urgent") == alerts


def test_an_event_that_moves_here_in_two_feeds_alerts_once(owner):
    now = datetime.now(UTC)
    owner.subscribe("match", q="fair", **circle(5_000))
    for metres, alerts in ((90_000, []), (0, ["Fair"])):
        for name in "ab":
            store([event("Fair", RELEASE, now=now, source_id="1", metres=metres)], name)
        assert owner.new("title") == alerts


def test_an_event_that_someone_publishes_has_topics(owner):
    owner.subscribe("match", q="music", **circle())
    assert owner.publish("Choir and orchestra in concert")["properties"]["topics"] == ["music"]
    assert len(owner.new()) == 1
