from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from server.catalog.records import Feed
from server.community import peers
from server.community.copies import copying, following, parcels
from server.community.copies.parcels import MANIFEST, PARCELS, Bodies, SignedManifest
from server.community.copies.provenance import provenances
from server.community.models import Original, Parcel, Peer
from server.community.models.peers import Rule
from server.geo.cells import Cell
from server.geo.location import Location
from tests.community.conftest import health_noted
from tests.support.origins import Origin, cell_of, copied, copies, go_round
from tests.support.people import circle, fix
from tests.support.worlds import HERE, away, place, store

NOW = datetime.now(UTC).replace(microsecond=0)


def event(name, metres=0, hours=6, **fields):
    return place(
        name, metres, kind="event", starts=NOW - timedelta(hours=2), ends=NOW + timedelta(hours=hours), **fields
    )


def warning(severity="moderate", **fields):
    tags = {"feed": "Civil Protection", "identifier": "w1", "series": "w1"}
    stated = {"text": "The river is rising.", "feed": Feed("warnings"), "tags": tags, "official": True, **fields}
    return event("Flood warning", source_id="w1", severity=severity, **stated)


def told(owner, field="title"):
    go_round()
    return owner.new(field)


@pytest.fixture
def origin(peer):
    origin = Origin(peer("Monaco"))
    origin.has(place("Cafe"))
    return origin


@pytest.fixture
def subscription(owner):
    return owner.subscribe("match", **circle(1_000))


def test_an_event_alerts_once_in_its_nodes_name(origin, owner, subscription):
    concert = event("Concert", author="Somebody")
    origin.has(concert, event("Far concert", 5_000))
    (text,) = told(owner, "text")
    assert text.startswith("Unofficial, from the node Monaco. ")
    origin.has(replace(concert, text="Bring a chair."), event("Market"))
    (resource,) = told(owner, "resource")
    assert (resource["properties"]["name"], resource["properties"]["source"]) == ("Market", "shared@Monaco")
    origin.loses(concert)
    assert told(owner) == []
    assert copied() == ["Far concert", "Market"]
    assert not any(each.is_mirrored for each in provenances().values())


def test_a_new_subscription_hears_of_what_came_after_it_however_late_the_first_copy(origin, owner):
    origin.has(*(event(f"Old {number}") for number in range(12)))
    owner.subscribe("match", **circle(1_000))
    origin.has(event("New"), event("Over by now", hours=-1))
    assert told(owner) == ["New"]
    assert len(copied()) == 14


@pytest.mark.parametrize("seconds", [-110, 110])
def test_what_is_new_is_judged_by_the_other_nodes_clock(origin, owner, seconds):
    origin.clock_lead = seconds
    origin.has(event("Old"), ago=60)
    owner.subscribe("match", **circle(1_000))
    origin.has(event("New"))
    assert told(owner) == ["New"]


def test_only_changed_parcels_are_fetched_and_a_broken_copy_is_resumed(origin, owner, subscription):
    origin.has(*(event(f"Event {number}") for number in range(15)))
    answers = iter([lambda wanted: Bodies(origin.parcels(wanted).bodies[:1]), lambda wanted: Bodies([])])
    origin.peer.answers[PARCELS] = lambda wanted: next(answers, origin.parcels)(wanted)
    assert len(told(owner)) == 5
    origin.peer.heard.clear()
    assert len(told(owner)) == 10
    origin.has(event("One more"))
    assert told(owner) == ["One more"]
    assert len(origin.fetched()) == 3


def test_an_escalation_and_a_cancellation_follow_a_warning(origin, owner, subscription):
    origin.has(warning())
    assert told(owner, "text")[0].startswith("Unofficial, from the node Monaco (Civil Protection). Moderate.")
    origin.has(warning(text="The river is still rising."))
    assert told(owner) == []
    origin.has(warning("severe"))
    assert told(owner) == ["Now severe: Flood warning"]
    origin.has(replace(warning("severe"), cancelled=True, ends=NOW))
    assert told(owner) == ["Cancelled: Flood warning"]


@pytest.mark.parametrize(("rule", "urgent"), [(Rule.NONE, [False]), (Rule.ALLOWED, [True])])
def test_only_an_allowed_nodes_warning_is_urgent(origin, owner, subscription, rule, urgent):
    peers.set_rule(origin.peer.row, rule)
    origin.has(warning("extreme"))
    assert told(owner, "urgent") == urgent


def test_an_allowed_nodes_warning_in_force_reaches_a_new_subscriber_and_stops_being_official_with_the_rule(
    origin, owner
):
    peers.set_rule(origin.peer.row, Rule.ALLOWED)
    origin.has(warning("severe"), ago=3_600)
    owner.subscribe("match", **circle(1_000))
    (resource,) = told(owner, "resource")
    assert resource["properties"]["official"]
    peers.set_rule(origin.peer.row, Rule.NONE)
    assert told(owner) == []
    assert not owner.get(f"resources/{resource['id']}")["properties"]["official"]


def test_a_feed_that_is_also_here_or_at_a_third_node_alerts_once(origin, peer, owner, subscription):
    store([warning()], "own")
    assert owner.new("title") == ["Flood warning"]
    for each in (origin, Origin(peer("Nice"))):
        each.has(warning())
    assert told(owner) == []
    assert len(copies()) == 2


def test_a_peers_copy_does_not_mask_an_official_warning(origin, owner, subscription):
    origin.has(warning("severe"))
    assert told(owner, "urgent") == [False]
    store([warning("severe")], "own")
    assert owner.new("urgent") == [True]


def test_a_mirror_passes_on_what_was_missed_but_can_neither_alter_it_nor_turn_time_back(
    origin, peer, owner, subscription, clock
):
    first = event("First")
    origin.has(first)
    stale, mirror = origin.signed(), peer("Mirror")
    assert told(owner) == ["First"]
    origin.has(event("Second"))
    latest = origin.signed()
    origin.peer.close()
    mirror.cover(mirrors={origin.id: [cell_of(first)]})

    forger = Origin(mirror)
    forger.sources = {"shared": {"1": (event("Forged"), 2e9)}}
    assert told(owner) == []
    mirror.answers[MANIFEST] = lambda wanted: SignedManifest(latest)
    mirror.answers[PARCELS] = lambda wanted: Bodies(list(forger.bodies.values()))
    assert told(owner) == []
    assert copied() == ["First"]

    mirror.answers[PARCELS] = origin.parcels
    clock(copying.RETRY_SECONDS)
    assert told(owner) == ["Second"]
    mirror.answers[MANIFEST] = lambda wanted: SignedManifest(stale)
    assert told(owner) == []
    assert copied() == ["First", "Second"]


def test_an_outage_loses_nothing_even_if_the_node_leaves_the_directory(origin, owner, subscription):
    origin.has(event("Before"))
    assert told(owner) == ["Before"]
    health_noted()
    Peer.objects.update(failures=1)
    origin.has(event("Meanwhile"))
    origin.peer.row.entry_set.all().delete()
    assert told(owner) == []
    assert copies()[0].error == copying.AWAY
    Peer.objects.update(failures=0)
    assert told(owner) == ["Meanwhile"]
    assert copies()[0].error == ""


@pytest.mark.parametrize("ending", ["deleted", "paused", "blocked", "unshared"])
def test_the_copies_go_when_they_are_no_longer_wanted_and_are_no_news_when_they_return(
    origin, owner, subscription, ending
):
    origin.has(event("Concert"))
    assert told(owner) == ["Concert"]
    shared = origin.sources
    end, resume = {
        "deleted": (
            lambda: owner.call("DELETE", f"subscriptions/{subscription}"),
            lambda: owner.subscribe("match", **circle(1_000)),
        ),
        "paused": [
            lambda p=p: owner.call("PATCH", f"subscriptions/{subscription}", {"paused": p}) for p in (True, False)
        ],
        "blocked": [lambda rule=rule: peers.set_rule(origin.peer.row, rule) for rule in (Rule.BLOCKED, Rule.NONE)],
        "unshared": [lambda sources=sources: setattr(origin, "sources", sources) for sources in ({}, shared)],
    }[ending]
    end()
    go_round()
    assert (copies(), Parcel.objects.count()) == ([], 0)
    resume()
    origin.peer.cover([Cell.at(HERE, 9)])
    assert told(owner) == []
    assert copied() == ["Concert"]


def test_a_fence_or_a_search_for_places_follows_nobody(origin, owner, van):
    owner.watch_fence(van)
    owner.subscribe("match", kind="place", **circle())
    go_round()
    assert (origin.peer.requests(MANIFEST), Original.objects.count()) == ([], 0)


def test_a_node_cannot_tell_subscriptions_apart_by_what_is_asked_of_it(origin, owner, person):
    origin.has(event("Near"), event("Across town", 15_000), event("In another land", 400_000))

    def asked():
        go_round()
        heard = origin.peer.requests(MANIFEST), sorted(origin.fetched())
        origin.peer.heard.clear()
        return heard

    first = owner.subscribe("match", q="flood", **circle(50))
    of_one = asked()
    assert copied() == ["Across town", "Near"]
    owner.call("DELETE", f"subscriptions/{first}")
    asked()
    for name in ("second", "third"):
        person(name).subscribe("match", q="concert", **circle(2_000, away(9_000)))
    assert asked() == of_one


def test_a_followed_device_gets_events_and_its_travels_cause_no_request(origin, owner, van, clock):
    origin.has(event("Far", 40_000), event("Farther", 80_000))
    subscription = owner.subscribe("match", device=van.id, radius=500)
    van.report(fix(0))
    go_round()
    origin.has(event("Beside the van", 100))
    assert told(owner) == ["Beside the van"]
    origin.peer.heard.clear()
    for metres in (20_000, 2_000_000, 0):
        clock(10)
        van.report(fix(metres))
        go_round()
        assert len(copied()) == 3
    assert origin.fetched() == []
    assert len(origin.peer.requests(MANIFEST)) == 3
    owner.call("DELETE", f"subscriptions/{subscription}")
    go_round()
    assert copies() == []


def test_subscriptions_are_read_as_they_change(community, owner):
    subscribers = following.Subscribers()
    assert subscribers.interest().extent.cells == {}
    subscription = owner.subscribe("match", **circle())
    assert list(subscribers.interest().extent.cells) == [Cell.at(HERE, following.AREA_LEVEL)]
    owner.call("DELETE", f"subscriptions/{subscription}")
    assert subscribers.interest().extent.cells == {}


def test_one_node_gets_only_so_much_room(origin, owner, subscription, monkeypatch):
    monkeypatch.setattr(copying, "MOST_FOLLOWED", 10)
    origin.has(*(event(f"Event {number}") for number in range(25)))
    go_round()
    assert len(copied()) == 10
    assert "beyond the limit of 10 for one node: 15" in copies()[0].summary


def test_what_a_label_does_not_account_for_is_left_out():
    def unpacked(records, **falsified):
        origin = Origin.__new__(Origin)
        origin.per_parcel, origin.bodies = 10, {}
        (label,) = origin._labels({each.source_id: (each, 0) for each in records}, False)
        return [
            item.resource.record.name
            for item in parcels.unpack(replace(label, **falsified), origin.bodies[label.digest])
        ]

    unsound = replace(event("Unsound"), locations=(Location(*HERE, precision=-1),))
    records = [event("One"), unsound, event("Two")]
    assert unpacked(records) == ["One", "Two"]
    assert unpacked(records, count=1) == ["One"]
    for falsified in ({"size": 100}, {"are_events": False}, {"cell": Cell(10, 0, 0)}):
        assert unpacked(records, **falsified) == []
