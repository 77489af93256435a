import random
from datetime import timedelta

import pytest
from django.utils import timezone

from server.community.coarseness import coarse_cell
from server.community.search import answers
from server.community.search.protocol import LONGEST_EXCERPT, RESOURCE, SEARCH, Question, Wanted
from server.geo.box import Point
from server.geo.cells import Cell
from server.geo.geodesic import distance
from server.geo.location import Location
from tests.community.searching import ask, holding, shown, there
from tests.support.nodes import TRAVELLER
from tests.support.origins import Origin, go_round
from tests.support.worlds import place, results, store

pytestmark = pytest.mark.usefixtures("patience")
CAFE, CELL = "amenity/cafe", coarse_cell(TRAVELLER)


def question(*words, **fields):
    return Question(CELL, 30_000, (words,) if words else (), **fields)


def names(answer):
    return sorted(each.record.name for each in answer.resources)


def scattered(count, spread):
    chance, (lon, lat) = random.Random(1), CELL.box.centre
    points = [(lon + chance.uniform(-spread, spread), lat + chance.uniform(-spread, spread) / 2) for _ in range(count)]
    return [place(f"C{n}", 0, CAFE, locations=(Location(*point),)) for n, point in enumerate(points)]


def test_only_shared_sources_answer_and_nothing_is_passed_on(peer, owner):
    store([there("Corner", 0, CAFE), place("Corner at home", 0, CAFE)], "open", "shared")
    for visibility in ("public", "members", "private"):
        twin = there("Corner", 5, CAFE, tags={"opening_hours": "24/7"})
        store([twin, there(f"Corner {visibility}", 900, CAFE)], visibility, visibility)
    [twin] = [each.match.entry.id for each in results("corner", near=TRAVELLER, source="public", radius=50)]
    owner.post(f"resources/{twin}/status", values={"wait_minutes": 4})
    asker, third = peer(), holding(peer(), there("Corner elsewhere", 0, CAFE))
    [sent] = asker.ask(SEARCH, question("corner")).resources
    assert (sent.source, sent.record.name, sent.record.tags, sent.status) == ("open", "Corner", {}, {})
    assert asker.ask(RESOURCE, Wanted(sent.key)).resource == sent
    assert asker.ask(RESOURCE, Wanted(twin)).resource is None
    assert asker.ask(SEARCH, question("corner", of=third.id)).resources == []
    assert not third.requests(SEARCH)


def test_the_askers_guesses_count_only_where_the_words_find_nothing(peer):
    store([there("Corner", 0, CAFE), there("Chez Zorglub", 300, "shop/books")], visibility="shared")
    asker = peer()
    assert names(asker.ask(SEARCH, question("xylqz", guesses=(CAFE,)))) == ["Corner"]
    assert names(asker.ask(SEARCH, question("zorglub", guesses=(CAFE,)))) == ["Chez Zorglub"]


def test_a_mirror_answers_for_its_origin_under_the_origins_names(peer, monkeypatch, client):
    monkeypatch.setattr("django.conf.settings.MIRROR_QUOTA", 100)
    origin, asker = peer("Monaco"), peer()
    Origin(origin).has(copied := there("Corner", 0, CAFE))
    go_round(2)
    store([there("Corner two", 500, CAFE)], visibility="shared")
    assert names(asker.ask(SEARCH, question("corner"))) == ["Corner two"]
    [sent] = asker.ask(SEARCH, question("corner", of=origin.id)).resources
    assert (sent.record.name, sent.source) == ("Corner", "shared")
    assert asker.ask(RESOURCE, Wanted(sent.key)).of == origin.id
    holding(origin, copied)
    assert [len(each) for each in shown(ask(client, "corner"), "also")] == [1, 0]


@pytest.mark.parametrize(("count", "spread"), [(2_500, 0.08), (500, 0.25), (30, 0.2)])
def test_the_answer_holds_the_nearest_for_anyone_in_the_cell(peer, count, spread):
    store(cafes := scattered(count, spread), visibility="shared")
    answer, box = peer().ask(SEARCH, question("cafe", categories=(CAFE,))), CELL.box
    assert not answer.is_thinned
    for east in (0, 0.3, 0.5, 1):
        for north in (0, 0.25, 1):
            user = Point(box.west + east * box.width, box.south + north * (box.north - box.south))
            nearest = sorted(cafes, key=lambda cafe: distance(user, cafe.locations[0].point))[:10]
            assert {cafe.name for cafe in nearest} <= set(names(answer))


def test_too_many_are_thinned_evenly_and_said_to_be(peer, monkeypatch):
    monkeypatch.setattr(answers, "MOST_PLACES", 600)
    store(scattered(1_500, 0.04), visibility="shared")
    answer = peer().ask(SEARCH, question(categories=(CAFE,)))
    assert answer.is_thinned
    assert len(answer.resources) <= 600
    assert len({Cell.at(each.record.locations[0].point, CELL.level + 2) for each in answer.resources}) == 16


def test_slips_needs_landmarks_and_events_are_answered(peer):
    now, hour = timezone.now(), timedelta(hours=1)
    records = [
        there("Aslanian", 0, "amenity/pharmacy"),
        there("Greens", 0, CAFE, tags={"diet:vegan": "yes"}),
        there("Gare", 0, "railway/station"),
        there("Fair", kind="event", starts=now, ends=now + hour),
        there("Regatta", kind="event", starts=now - 3 * hour, ends=now - hour),
    ]
    store(records, visibility="shared")
    asker = peer()
    assert names(asker.ask(SEARCH, question("aslanain"))) == ["Aslanian"]
    assert names(asker.ask(SEARCH, question("apteekki", categories=("amenity/pharmacy",)))) == ["Aslanian"]
    assert names(asker.ask(SEARCH, question(needs=("vegan",)))) == ["Greens"]
    assert names(asker.ask(SEARCH, question(landmarks=True))) == ["Gare"]
    assert names(asker.ask(SEARCH, question(kinds=("event",)))) == ["Fair"]
    assert names(asker.ask(SEARCH, question(kinds=("event",), past=True))) == ["Fair", "Regatta"]
    for odd in (question('"', "*"), question(needs=('a" OR',), live=("%",)), question("x", categories=('"',))):
        assert asker.ask(SEARCH, odd).is_thinned is False


def test_a_long_text_is_sent_as_the_passages_that_matter(peer):
    text = "It starts here. " + "Nothing much. " * 500 + "Beekeeping is taught. " + "Nothing more. " * 500
    store([there("Courses", kind="page", text=text, locations=())], visibility="shared")
    [sent] = peer().ask(SEARCH, question("beekeeping")).resources
    assert len(sent.record.text) <= LONGEST_EXCERPT
    assert sent.record.text.startswith("It starts here.")
    assert "Beekeeping" in sent.record.text


@pytest.mark.parametrize(
    "fields", [{"cell": [13, 0, 0]}, {"cell": [2, 9, 0]}, {"reach": 5}, {"subjects": [[]]}, {"subjects": [["a"] * 41]}]
)
def test_a_question_that_no_search_asks_is_refused(peer, fields):
    asker = peer()
    assert asker.post(SEARCH, asker.signed(SEARCH, {"cell": CELL, "reach": 30_000, **fields})).status_code == 400
