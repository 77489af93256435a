import json

import pytest
import shapely

from server.sources import defining, running
from server.sources.staleness import problem_of
from tests.support.feeds import CAGLIARI, SASSARI, Followed, alert, around, atom, coded, hours, info, item, rss
from tests.support.people import circle

pytestmark = pytest.mark.usefixtures("catalogue")

SOUTH, NORTH = around(CAGLIARI, "South"), around(SASSARI, "North")


@pytest.fixture
def feed(publisher):
    return Followed(publisher)


@pytest.fixture
def south(person):
    (user := person("south")).subscribe("match", q="flood", **circle(1_000, CAGLIARI))
    return user


@pytest.fixture
def north(person):
    (user := person("north")).subscribe("match", q="flood", **circle(1_000, SASSARI))
    return user


def load_boundary(folder, properties, **wishes):
    geometry = shapely.Point(CAGLIARI).buffer(0.1).__geo_interface__
    features = [{"type": "Feature", "geometry": geometry, "properties": properties}]
    (path := folder / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    running.load(path, wishes=defining.Wishes(**wishes))


@pytest.mark.parametrize("served", [atom, str], ids=["in a list", "on its own"])
def test_escalation_and_cancellation_follow_the_warning_and_a_reissue_is_silent(feed, south, north, served):
    feed.says(served(alert("1", info(SOUTH), sent=-0.4)))
    (first,) = south.new_alerts()
    assert (first["title"], first["text"]) == ("Flood warning", "Official, from Civil Protection.")

    feed.says(served(alert("2", info(SOUTH, ends=9), kind="Update", after="1", sent=-0.3)))
    assert south.new() == []

    feed.says(served(alert("3", info(NORTH, "Extreme"), kind="Update", after="2", sent=-0.2)))
    assert [(each["title"], each["urgent"]) for each in south.new_alerts()] == [("Now extreme: Flood warning", True)]
    assert north.new("title") == ["Flood warning"]

    feed.says(served(alert("4", kind="Cancel", after="3")))
    assert south.new("title") == north.new("title") == ["Cancelled: Flood warning"]

    feed.says(served(alert("3", info(NORTH, "Extreme"), kind="Update", after="2", sent=-0.2)))  # from a stale cache
    assert ([each.cancelled for each in feed.items], north.new()) == ([True], [])


def test_a_small_escalation_alerts_once_and_an_easing_not_at_all(feed, south):
    titles = []
    for number, severity in enumerate(["Minor", "Moderate", "Severe", "Minor"]):
        feed.says(atom(alert(f"m{number}", info(severity=severity), after=f"m{number - 1}")))
        titles += south.new("title")
    assert titles == ["Flood warning", "Now moderate: Flood warning", "Now severe: Flood warning"]


def test_a_reissue_that_refers_to_nothing_or_comes_after_a_gap_is_silent(feed, south):
    for listed in ([alert("1", info())], [alert("2", info(ends=8))], [], [alert("3", info(), after="2")]):
        feed.says(atom(*listed))
    assert (len(feed.items), south.new("title")) == (1, ["Flood warning"])


def test_a_list_that_holds_a_whole_history_gives_its_outcome(feed, south):
    history = [alert("1", info(), sent=-2), alert("2", info(severity="Severe"), after="1", sent=-1)]
    feed.says(atom(alert("3", kind="Cancel", after="2"), *history))
    assert ([(each.severity, each.cancelled) for each in feed.items], south.new()) == ([("severe", True)], [])
    assert running.run("feed", force=True).outcome["changed"] == 0


def test_zones_keep_their_records_whatever_their_order(feed, south, north):
    feed.says(atom(alert("1", info(SOUTH, "Severe"), info(NORTH, "Minor"))))
    assert (len(south.new()), len(north.new())) == (1, 1)
    feed.says(atom(alert("2", info(NORTH, "Minor"), info(SOUTH, "Severe"), after="1")))
    assert (len(feed.items), south.new(), north.new()) == (2, [], [])


def test_a_warning_that_is_split_repeats_nothing_and_both_halves_can_be_cancelled(feed, south, north):
    feed.says(atom(alert("1", info(SOUTH + NORTH))))
    assert (len(south.new()), len(north.new())) == (1, 1)
    halves = [alert("2", info(SOUTH), after="1"), alert("3", info(NORTH), after="1")]
    feed.says(atom(*halves))
    assert (south.new(), north.new()) == ([], [])
    feed.says(atom(halves[0], alert("4", kind="Cancel", after="3")))
    assert (south.new(), north.new("title")) == ([], ["Cancelled: Flood warning"])


def test_a_late_subscriber_to_a_severe_warning_hears_of_its_cancellation(feed, owner):
    feed.says(alert("1", info(severity="Severe")))
    assert owner.new() == []
    owner.subscribe("match", **circle(1_000, CAGLIARI))
    feed.says(alert("2", kind="Cancel", after="1"))
    assert owner.new("title") == ["Flood warning", "Cancelled: Flood warning"]


def test_an_index_leads_to_its_warnings_which_are_fetched_once(feed, publisher, south):
    def index(*ids):
        return rss(*(item(id, f"<link>{publisher.url}/{id}.cap</link>", guid=f"entry-{id}") for id in ids))

    publisher.put("/a.cap", alert("a", info()))
    feed.says(index("a", "b"))
    assert feed.names == ["Flood warning", "b"]
    publisher.put("/b.cap", alert("b", info(NORTH, headline="Storm warning")))
    feed.says()
    assert (feed.names, publisher.statuses("/a.cap")) == (["Flood warning", "Storm warning"], [200])
    feed.says(index("a"))
    assert [each.name for each in feed.items if each.ends.isoformat() > hours(1)] == ["Flood warning"]
    assert south.new("title") == ["Flood warning"]


@pytest.mark.parametrize(
    ("scheme", "code", "properties", "options"),
    [
        ("EMMA_ID", "IT019", {"code": "IT019", "type": "EMMA_ID"}, {}),
        ("NUTS3", "ITG2F", {"NUTS_ID": "ITG2F"}, {}),
        ("UGC", "ORZ006", {"STATE_ZONE": "OR006"}, {}),
        ("SAME", "006037", {"GEOID": "06037"}, {}),
        ("Zona", "Sard-B", {"sigla": "Sard-B"}, {"area_codes": "Zona=sigla"}),
    ],
)
def test_an_unplaced_warning_is_shown_and_then_placed_by_a_boundary(
    feed, person, south, tmp_path, scheme, code, properties, options
):
    operator = person("operator", admin=True)
    feed.says(alert("1", info(coded("Zone 7", scheme, code))))
    assert f"Not placed: Flood warning (Zone 7; {scheme} {code})" in feed.source.summary
    assert (operator.new(), south.new()) == (["source"], [])
    assert problem_of(feed.source)
    load_boundary(tmp_path, properties, options=options)
    feed.says()
    assert (south.new("title"), problem_of(feed.source)) == (["Flood warning"], "")


def test_neither_another_scheme_nor_a_private_boundary_places_a_warning(feed, tmp_path):
    load_boundary(tmp_path, {"NUTS_ID": "IT019"})
    feed.says(alert("1", info(coded("Zone 7", "EMMA_ID", "IT019"))))
    load_boundary(tmp_path, {"EMMA_ID": "IT019"}, visibility="private")
    feed.says()
    assert feed.items[0].locations == ()


def test_the_areas_name_comes_before_the_declared_area(publisher, south, north):
    feed = Followed(publisher, home="Cagliari")
    named, unknown = coded("Sassari", "EMMA_ID", "IT1"), coded("Zone 7", "EMMA_ID", "IT2")
    feed.says(atom(alert("1", info(named, headline="Named flood")), alert("2", info(unknown, headline="Other flood"))))
    assert (north.new("title"), south.new("title")) == (["Named flood"], ["Other flood"])
