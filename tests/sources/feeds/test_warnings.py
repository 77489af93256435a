import json
from zoneinfo import ZoneInfo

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
    ends = feed.items[0].ends.astimezone(ZoneInfo("Europe/Rome"))
    text = f"Official, from Civil Protection. Moderate. South. Until {ends:%a} {ends.day} {ends:%b %H:%M}."
    assert (first["title"], first["text"]) == ("Flood warning", text)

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


def test_a_warning_that_falls_back_on_home_says_so_to_operator_and_user(publisher, person, south):
    operator, feed = person("operator", admin=True), Followed(publisher, home="Cagliari")
    feed.says(alert("1", info(coded("Zone 7", "EMMA_ID", "IT2"))))
    assert "Not placed, so sent to all of --home: Flood warning (Zone 7; EMMA_ID IT2)" in feed.source.summary
    assert operator.new() == ["source"]
    assert "For Zone 7, which may not be near you" in south.new("text")[0]


@pytest.mark.parametrize(
    ("name", "scheme", "code", "towns"),
    [
        ("Yorkshire &amp; Humber", "EMMA_ID", "UK003", []),
        ("London &amp; South East England", "EMMA_ID", "UK004", [(-0.1, 51.5)]),
        ("Highlands &amp; Eilean Siar", "EMMA_ID", "UK006", [(-6.9, 57.8)]),
        ("Main-Kinzig-Kreis und Stadt Hanau", "EMMA_ID", "DE009", [(8.9, 50.1)]),
        ("Campiña sevillana", "EMMA_ID", "ES090", []),
        ("Clare", "EMMA_ID", "EI03", []),
        ("Nowhereton, Bayern", "EMMA_ID", "DE001", []),
        ("Coastal waters from Cape Flattery to James Island", "UGC", "PZZ150", []),
        ("Michigan City", "UGC", "LMZ046", []),
        ("Multnomah", "UGC", "TXC001", []),
    ],
)
def test_a_fragment_of_a_name_is_no_match_and_the_operator_is_told(feed, person, name, scheme, code, towns):
    operator = person("operator", admin=True)
    feed.says(alert("1", info(coded(name, scheme, code))))
    assert [tuple(each.point) for each in feed.items[0].locations] == [pytest.approx(each, abs=0.3) for each in towns]
    assert ("Placed only in part: " if towns else "Not placed: ") in feed.source.summary
    assert operator.new() == ["source"]


def all_clear(block):
    return block.replace("<event>", "<responseType>AllClear</responseType><event>")


@pytest.mark.parametrize("way", ["cancel", "a poll later", "all clear", "in one message"])
def test_a_partial_cancellation_reaches_its_own_area_once(feed, south, north, way):
    feed.says(atom(alert("1", info(SOUTH + NORTH), sent=-1)))
    assert (len(south.new()), len(north.new())) == (1, 1)
    rest = alert("3", info(SOUTH), kind="Update", after="1", sent=-0.4)
    listed = {
        "all clear": [alert("2", all_clear(info(NORTH)), after="1", sent=-0.5), rest],
        "in one message": [alert("3", all_clear(info(NORTH)), info(SOUTH), after="1", sent=-0.4)],
    }.get(way, [alert("2", info(NORTH), kind="Cancel", after="1", sent=-0.5), rest])
    if way == "a poll later":
        feed.says(atom(rest))
    feed.says(atom(*listed))
    (lifted,) = north.new_alerts()
    assert (lifted["title"], lifted["text"]) == ("Cancelled: Flood warning", "Official, from Civil Protection. North.")
    assert (running.run("feed", force=True).outcome["changed"], south.new()) == (0, [])
    feed.says(atom(alert("4", info(SOUTH), kind="Cancel", after="3")))
    assert (south.new("title"), north.new()) == (["Cancelled: Flood warning"], [])


@pytest.mark.parametrize("rest", ["", "<entry><title>All is quiet</title></entry>"])
def test_the_last_warning_ends_when_it_leaves_its_list(feed, rest):
    feed.says(atom(alert("1", info())))
    feed.says(atom().replace("</feed>", f"{rest}</feed>"))
    (warning,) = [each for each in feed.items if each.kind == "event"]
    assert (warning.ends.isoformat() < hours(1), warning.official) == (True, True)


def test_green_is_no_warning_and_lifts_the_one_before_it(feed, south):
    level = "<parameter><valueName>awareness_level</valueName><value>1; green; Minor</value></parameter>"
    green, titles = info(SOUTH + level, "Minor", "Flood: nothing to report"), []
    for number, block in enumerate([green, info(SOUTH), green]):
        feed.says(atom(alert(f"m{number}", block, after=f"m{number - 1}")))
        titles.append(south.new("title"))
    assert titles == [[], ["Flood warning"], ["Cancelled: Flood warning"]]


def test_a_warning_that_is_kept_as_it_was_does_not_count_as_changed(feed):
    feed.says(atom(alert("1", all_clear(info(coded("Sassari", "EMMA_ID", "IT1"))))))
    assert running.run("feed", force=True).outcome["changed"] == 0
