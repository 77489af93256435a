import csv
import io
import threading
import time
from datetime import timedelta

import msgspec
import pytest
from django.test import override_settings
from django.utils import timezone
from msgspec.structs import replace

from server.catalog.status import Report
from server.community import peers
from server.community.coarseness import coarse_cell
from server.community.models import Shown
from server.community.models.peers import Rule
from server.community.resources import Resource
from server.community.search.protocol import RESOURCE, SEARCH, Found
from server.geo.cells import Cell
from tests.community.conftest import health_noted
from tests.community.searching import CREDIT, all_pages, answer_with, ask, holding, shown, states, there
from tests.support.installation import wait_until
from tests.support.nodes import TRAVELLER
from tests.support.people import circle
from tests.support.scripted_peers import Sent
from tests.support.worlds import HERE, away, place, store

pytestmark = pytest.mark.usefixtures("patience")
PHARMACY, CAFE = "amenity/pharmacy", "amenity/cafe"


def event(name, metres=0, hours=1, **fields):
    starts = timezone.now() + timedelta(hours=hours)
    return there(name, metres, kind="event", starts=starts, ends=starts + timedelta(hours=2), **fields)


def test_the_nodes_that_cover_the_area_are_asked_and_credited(peer, client):
    store([place("At home", 0, PHARMACY)])
    monaco = holding(peer("Monaco"), there("Far", 900, PHARMACY), there("Near", 100, PHARMACY), there("No", 5, CAFE))
    elsewhere = holding(peer("Helsinki"), at=HERE)
    page = ask(client, "pharmacy", explain="true")
    assert shown(page) == ["Near", "Far", "At home"]
    assert shown(page, "distance")[:2] == [100, 900]
    node = {"id": monaco.id, "name": "Monaco", "url": monaco.url, "via": None}
    assert shown(page, "node") == [node, node, None]
    assert page["credits"] == [CREDIT, {"text": "Monaco", "url": monaco.url}]
    assert (page["partial"], page["nodes"]) == (False, [{**node, "state": "answered"}])
    assert not elsewhere.requests(SEARCH)


@pytest.mark.parametrize(
    ("q", "parameters"),
    [
        ("pharmacy in Monaco", {"at": HERE}),
        ("pharmacy Monaco", {"at": HERE}),
        ("pharmacy", {"at": None, "bbox": "7.41,43.72,7.44,43.75"}),
        ("pharmacy near 43.7368, 7.4246", {"at": HERE}),
        ("apteekki", {"lang": "fi"}),
        ("find a pharmacy in Monaco", {"at": HERE}),
        ("Pharmacie Centrale", {}),
        ("pharmacie centarle", {}),
    ],
)
def test_the_area_is_where_the_query_is_about(peer, client, q, parameters):
    store([place("At home", 0, PHARMACY)])
    holding(peer(), there("Pharmacie Centrale", 100, PHARMACY))
    assert shown(ask(client, q, **parameters))[0] == "Pharmacie Centrale"


def test_a_landmark_is_looked_for_there_without_being_named(peer, client):
    store([place("Central", 0, "railway/station"), place("At home", 10, PHARMACY)])
    places = there("Gare", 800, "railway/station"), there("By me", 0, PHARMACY), there("By it", 790, PHARMACY)
    monaco = holding(peer(), *places)
    assert shown(ask(client, "pharmacy near the station"))[:2] == ["By it", "By me"]
    assert b"station" not in b"".join(each.signed for each in monaco.heard)


@pytest.mark.parametrize(
    "q", ["cafe", "cafe open now", "corner", "vegan cafe", "cafe -two", "best cafe", "corner cafe"]
)
@pytest.mark.parametrize("parameters", [{}, {"radius": 450}])
def test_a_result_is_matched_and_scored_as_it_would_be_here(peer, client, owner, q, parameters):
    hours = [{"opening_hours": "24/7"}, {"opening_hours": "off"}, {"diet:vegan": "yes"}, {}]
    names = ["Corner", "Corner Two", "Old Corner Cafe", "Tea"]
    records = [
        there(f"{names[n % 4]}", 90 + 200 * (n * 7 % 10), CAFE, tags=hours[n % 3], prominence=n % 4 / 10)
        for n in range(10)
    ]
    assert owner.request("PATCH", "profile", {"diet": ["vegan"]}).status_code == 200
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {owner.token}"
    monaco = holding(peer(), *records)
    theirs = ask(client, q, explain="true", **parameters)
    store(records)
    ours = ask(client, q, explain="true", local="true", **parameters)
    for field in ("name", "distance", "open", "score"):
        assert shown(theirs, field) == shown(ours, field)
    assert len(monaco.requests(SEARCH)) == 1
    assert ours["features"] or parameters


def test_events_pages_and_live_values_are_found(peer, client):
    now = time.time()
    records = (
        event("Harbour concert", 300),
        event("Old concert", hours=-5),
        there("Concert halls", kind="page", url="https://example.org/halls", locations=(), text="Where to go."),
        there("Port", 50, "amenity/bicycle_rental"),
    )
    holding(peer("Monaco"), *records, status={"bikes": Report(4, "sensor", now, now + 600)})
    assert shown(ask(client, "concert")) == ["Harbour concert", "Concert halls"]
    assert shown(ask(client, kind="event"), "author") == ["Monaco"]
    assert shown(ask(client, "latest concert"))[0] == "Harbour concert"
    assert shown(ask(client, "bikes available", kind="place"), "status") == [{"bikes": 4}]


def test_duplicates_are_merged_and_this_nodes_own_speaks(peer, client):
    same = there("Pharmacie du Port", 100, PHARMACY, source_id="node/1")
    shared, fair = there("Pharmacie Aslanian", 300, PHARMACY), event("Pharmacy fair", url="https://example.org/f")
    store([same])
    holding(peer("One"), same, shared, fair)
    holding(peer("Two"), there("Pharmacie du port", 110, PHARMACY), there("Aslanian", 310, PHARMACY), fair)
    page = ask(client, "pharmacy")
    assert [len(each) for each in shown(page, "also")] == [1, 2, 1]
    assert [each is None for each in shown(page, "node")] == [False, True, False]
    assert {each["node"]["name"] for each in shown(page, "also")[1]} == {"One", "Two"}


def test_a_twin_that_the_viewer_may_not_see_hides_nothing(peer, client):
    same = there("Pharmacie du Port", 100, PHARMACY, source_id="node/1")
    store([same], visibility="private")
    holding(peer(), same)
    assert shown(ask(client, "pharmacy"), "also") == [[]]


@pytest.mark.parametrize("q", ["cafe", "corner", "cafe open now"])
def test_pages_have_no_repeats_or_gaps_and_ask_nothing_more(peer, client, q):
    records = [there(f"Corner {n}", 40 * (n // 2), CAFE, bearing=n * 50, source_id=f"node/{n}") for n in range(90)]
    store(records[:60:3])
    one, two = holding(peer("One"), *records[:70]), holding(peer("Two"), *records[50:])
    pages = list(all_pages(client, ask(client, q, limit=8)))
    assert sorted(name for page in pages for name in shown(page)) == sorted(each.name for each in records)
    assert len(one.requests(SEARCH)) == len(two.requests(SEARCH)) == 1


def test_a_peer_cannot_fill_the_page(peer, client):
    store([there("Ours", 800, CAFE), place("At home", 0, CAFE)])
    holding(peer("Honest"), there("Theirs", 900, CAFE))
    holding(peer("Loud"), *(there(f"Fake {n}", n, CAFE) for n in range(50)))
    pages = list(all_pages(client, ask(client, "cafe")))
    assert shown(pages[0])[-3:] == ["Fake 17", "Ours", "Theirs"]
    names = [name for page in pages for name in shown(page)]
    assert len(names) == len(set(names)) == 53


def test_a_peer_cannot_vouch_stray_or_boast(peer, client):
    records = (
        event("Flood", official=True, author="Police", severity="extreme", url="javascript:alert(1)"),
        place("Flood at home"),
        there("Flood nowhere", locations=()),
        there("Flood", 100, prominence=1),
    )
    holding(peer("Loud"), *records, is_official_there=True)
    found = {each["properties"]["kind"]: each["properties"] for each in ask(client, "flood", explain=1)["features"]}
    assert [each["name"] for each in found.values()] == ["Flood", "Flood"]
    assert [found["event"][name] for name in ("official", "author", "url")] == [False, "Loud", None]
    assert found["place"]["score"]["prominence"] < 0.2


@pytest.mark.parametrize("reply", [Sent(status=500), Sent(b"nonsense"), {"resources": [{"key": "x"}]}])
def test_a_node_that_fails_costs_only_its_own_results(peer, client, reply):
    holding(peer("Sound"), there("Found", 0, CAFE))
    holding(peer("Broken")).answers[SEARCH] = lambda question: reply
    page = ask(client, "cafe")
    assert (shown(page), page["partial"], states(page)) == (["Found"], True, {"Sound": "answered", "Broken": "failed"})


def test_a_reply_is_partial_where_not_every_node_is_asked(peer, client, monkeypatch):
    monkeypatch.setattr("server.community.search.gathering.MOST_NODES", 1)
    holding(peer("Far"), at=away(25_000, 0, TRAVELLER))
    holding(peer("Near"))
    page = ask(client, "cafe")
    assert (states(page), page["partial"]) == ({"Near": "answered"}, True)


def test_a_stalled_node_is_waited_for_once_and_taken_back_when_it_answers(peer, client, monkeypatch):
    slow = holding(peer("Slow"), there("Found", 0, CAFE))
    slow.stalls.add(SEARCH)
    with monkeypatch.context() as hurried:
        hurried.setattr("server.community.search.gathering.DEADLINE_SECONDS", 0.3)
        assert ask(client, "cafe")["partial"]
    health_noted()
    monkeypatch.setattr("server.community.search.gathering.DEADLINE_SECONDS", 3_600)  # which nobody waits for
    assert states(ask(client, "cafe", radius=400_000)) == {"Slow": "failed"}
    slow.stalls.clear()
    assert wait_until(lambda: shown(ask(client, "cafe"))) == ["Found"]


def test_a_mirror_stands_in_for_a_lost_node_unless_that_is_blocked(peer, client):
    origin, mirror = holding(peer("Origin"), there("Live", 0, CAFE)), peer("Mirror")
    mirror.answers[SEARCH] = lambda question: answer_with([there("Copy", 0, CAFE)] if question.of == origin.id else [])
    mirror.cover(mirrors={origin.id: [Cell.at(TRAVELLER, 10)]})
    assert shown(ask(client, "cafe")) == ["Live"]
    assert not mirror.requests(SEARCH)
    origin.close()
    page = ask(client, "cafe")
    assert (shown(page), page["partial"], states(page)) == (["Copy"], True, {"Origin": "mirrored"})
    assert shown(page, "node") == [{"id": origin.id, "name": "Origin", "url": origin.url, "via": "Mirror"}]
    peers.set_rule(origin.row, Rule.BLOCKED)
    assert ask(client, "cafe")["nodes"] == []


def test_results_can_be_taken_as_they_come(peer, client):
    store([there("Ours", 500, CAFE)])
    released = {name: threading.Event() for name in ("One", "Two")}
    for metres, name in enumerate(released):
        reply = answer_with([there(name, 200 * metres, CAFE)])
        holding(peer(name)).answers[SEARCH] = lambda _, name=name, reply=reply: released[name].wait(60) and reply
    page = ask(client, "cafe", heard=0)
    assert (shown(page), page["partial"], states(page)) == (["Ours"], True, {"One": "waiting", "Two": "waiting"})
    released["Two"].set()
    assert shown(ask(client, "cafe", heard=1)) == ["Two", "Ours"]
    released["One"].set()
    page = ask(client, "cafe", heard=2)
    assert (shown(page), page["partial"]) == (["One", "Two", "Ours"], False)


def test_a_result_is_opened_without_telling_its_node(peer, client):
    record = there("Found", 0, CAFE, tags={"opening_hours": "24/7"})
    monaco = holding(peer("Monaco"), record)
    monaco.answers[RESOURCE] = lambda wanted: Found(Resource(1, replace(record, name="Later"), "map"))
    [id] = shown(ask(client, "cafe"), "id")
    opened = client.get(f"/api/v1/resources/{id}").json()["properties"]
    assert (opened["id"], opened["name"], opened["credit"], len(opened["week"])) == (id, "Found", CREDIT, 7)
    assert "from Monaco" in client.get(f"/place/{id}").text
    assert not monaco.requests(RESOURCE)
    Shown.objects.update(expires=0)
    assert client.get(f"/api/v1/resources/{id}").json()["properties"]["name"] == "Later"
    for unknown in (f"{id}0", "n", f"n{'0' * 16}_1"):
        assert client.get(f"/api/v1/resources/{unknown}").status_code == 404
    monaco.close()
    assert client.get(f"/api/v1/resources/{id}").status_code == 502


def test_files_and_the_plain_page_credit_the_node_and_say_what_is_missing(peer, client):
    holding(peer("=Monaco"), there("<Found>", 0, CAFE))
    holding(peer("Lost")).close()
    asked = {"q": "cafe", "lat": TRAVELLER.lat, "lon": TRAVELLER.lon}
    replies = {ending: client.get(f"/api/v1/search.{ending}", asked) for ending in ("csv", "gpx", "atom", "x3d")}
    for reply in replies.values():
        assert all(text in reply.text for text in ("Found", "=Monaco", CREDIT["text"]))
        assert reply.headers["Hereabouts-Partial"] == "true"
    assert next(csv.DictReader(io.StringIO(replies["csv"].text)))["node"] == "'=Monaco"
    page = client.get("/search", asked).text
    assert all(text in page for text in ("&lt;Found&gt;", "from =Monaco", "Lost did not answer"))


def test_all_who_stand_in_one_cell_ask_the_same(peer, client, owner):
    monaco = holding(peer())
    home = {"name": "Villa Rosa", "lat": TRAVELLER.lat, "lon": TRAVELLER.lon}
    profile = {"saved_places": [home], "diet": ["vegan"], "interests": ["sailing"], "language": "sv"}
    assert owner.request("PATCH", "profile", profile).status_code == 200
    ask(client, "pharmacy", at=coarse_cell(TRAVELLER).box.centre)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {owner.token}"
    ask(client, "pharmacy", at=away(150, 10, TRAVELLER), radius=321, lang="fi", limit=3)
    ask(client, "pharmacy", at=None, bbox="7.4241,43.7361,7.4252,43.7372")
    ask(client, "pharmacy near Villa Rosa", at=HERE)
    ask(client, "pharmacy open now within 300 m of 43.736849, 7.424617", at=HERE)
    ask(client, "pharmacy near 12 Rue Grimaldi")
    ask(client, "wheelchair accessible pharmacy -grimaldi")
    questions = [each for each in monaco.requests(SEARCH) if not each.landmarks]
    assert len(questions) == 7
    assert [msgspec.json.decode(msgspec.json.encode(each)) for each in set(questions)] == [
        {"cell": list(coarse_cell(TRAVELLER)), "reach": 30_000, "subjects": [["pharmacy"]], "categories": [PHARMACY]}
    ]
    ask(client, "pharmacy Rue Grimaldi 12 lähellä")
    for q in ("43.736849 7.424617 pharmacy", "Villa Rosa", "pharmacy Villa Rosa", "bus 5 near 12 Rue Grimaldi"):
        ask(client, q)
    said = {word for each in monaco.requests(SEARCH) for subject in each.subjects for word in subject}
    assert said == {"pharmacy", "bus", "5"}


@pytest.mark.parametrize(
    ("q", "sent"),
    [
        ("pharmacy 12 Rue Grimaldi", "pharmacy"),
        ("pharmacy at 12 Rue Grimaldi", "pharmacy"),
        ("pharmacy Rue Grimaldi 12", "pharmacy"),
        ("Apotheke Hauptstraße 12", "apotheke"),
        ("cheap cafe within walking distance of Hotel de Paris", "cheap cafe"),
        ("Aunt Edna's cafe", "cafe"),
        ("43 44 12 N 7 25 28 E cafe", "e cafe"),
        ("gym", "gym"),
        ("I need a pharmacy", "pharmacy"),
        ("apteekki Rue Grimaldi 12 lähellä auki nyt, kiitos", "apteekki"),
        ("where is a pharmacy near Rue Grimaldi please", "pharmacy"),
        ("get a coffee near Rue Grimaldi", "get a coffee"),
        ("I need a bed and a meal in Rue Grimaldi", "bed and a meal"),
        ("Luigi a Piazza Grimaldi", "luigi"),
        ("farmacia a Via Grimaldi", "farmacia"),
        ("Cafe de Paris", "cafe de paris"),
        ("Church Street 12", "church street 12"),
        ("12 Rue Grimaldi", "12 rue grimaldi"),
    ],
)
def test_what_is_sought_is_sent_without_where_the_user_is(peer, client, owner, q, sent):
    monaco = holding(peer())
    saved = [{"name": name, "lat": TRAVELLER.lat, "lon": TRAVELLER.lon} for name in ("Aunt Edna", "Gym")]
    assert owner.request("PATCH", "profile", {"saved_places": saved}).status_code == 200
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {owner.token}"
    ask(client, q)
    assert {" ".join(subject) for each in monaco.requests(SEARCH) for subject in each.subjects} == {sent}


@pytest.mark.parametrize("q", ["quelque chose à manger", "andare a mangiare"])
def test_a_need_that_looks_like_a_place_is_sent_as_kinds(peer, client, q):
    monaco = holding(peer())
    ask(client, q)
    [question] = [each for each in monaco.requests(SEARCH) if not each.landmarks]
    assert "amenity/restaurant" in question.categories
    assert q.split()[-1] not in question.subjects[0]


def test_nothing_else_leaves(peer, client, owner):
    monaco, here = holding(peer(), there("Found", 0, CAFE)), {"lat": TRAVELLER.lat, "lon": TRAVELLER.lon}
    for path in ("api/v1/suggest", "opensearch/suggest", "photon/api", "api/v1/for-you", "api/v1/reverse"):
        assert client.get(f"/{path}", {"q": "cafe", **here}).status_code == 200
    assert client.get("/nominatim/search", {"q": "cafe in Monaco"}).status_code == 200
    owner.post("subscriptions", on="match", q="cafe", **circle(500, TRAVELLER))
    assert ask(client, "cafe", local="true")["nodes"] == ask(client, "43.736849, 7.424617")["nodes"] == []
    with override_settings(COMMUNITY=False):
        assert not {"nodes", "partial"} & ask(client, "cafe").keys()
    assert not monaco.requests(SEARCH)
