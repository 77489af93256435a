from contextlib import contextmanager

import pytest
from django.conf import settings

from server.alerts import trails
from server.catalog.models import Change
from tests.support.parts import UNDER_TEST
from tests.support.people import circle, fix
from tests.support.status import Sensor
from tests.support.worlds import place, store

pytestmark = pytest.mark.skipif(bool(UNDER_TEST.opensearch), reason="These take the embedded index away.")


@contextmanager
def index_away():
    folder = settings.DATA_FOLDER / "index"
    away = folder.rename(folder.with_name("away"))
    try:
        yield
    finally:
        away.rename(folder)


@pytest.fixture
def council(person):
    return person("council", official=True)


def test_alerts_do_not_wait_for_the_index(owner, council, van):
    owner.subscribe("match", q="flood", **circle())
    owner.subscribe("match", q="pharmacy", device=van.id, radius=100)
    owner.subscribe("enter", device=van.id, **circle())
    with index_away():
        council.publish("Flood")
        van.report(fix(0))
        assert sorted(owner.new()) == ["enter", "match"]


def test_what_a_device_passed_meanwhile_alerts_afterwards_once_and_in_order(owner, van, monkeypatch):
    monkeypatch.setattr(trails, "FIXES_AT_ONCE", 3)
    store([place(f"Pharmacy {number}", 2_000 * number, "amenity/pharmacy") for number in range(6)])
    owner.subscribe("match", q="pharmacy", device=van.id, radius=100)
    van.report(fix(0, 0))
    assert owner.new("title") == ["Pharmacy 0"]
    with index_away():
        for number in range(1, 9):
            van.report(fix(1_000 * number, 600 * number))
        assert owner.new() == []
    van.report(fix(10_000, 6_000))
    assert owner.new("title") == [f"Pharmacy {number}" for number in range(1, 6)]


def test_a_trail_holds_nothing_from_before_the_subscription_or_that_was_deleted(owner, van):
    store([place(name, 5_000 * at, "amenity/pharmacy") for at, name in enumerate(("Before", "Deleted", "Passed"))])
    van.report(fix(0, 0))
    with index_away():
        owner.subscribe("match", q="pharmacy", device=van.id, radius=100)
        van.report(fix(5_000, 7_200), fix(10_000, 14_400))
        assert owner.new() == []
        moment = van.history()[1]["time"]
        owner.call("DELETE", f"devices/{van.id}/positions?since={moment}&until={moment}")
    assert owner.new("title") == ["Passed"]


def test_a_question_that_needs_the_index_waits_for_it_and_holds_up_no_other(owner, council):
    store([place("Ateneum", 0, "tourism/museum")])
    questions = ("concert within 500 m of Ateneum", "concert")
    needy, plain = (owner.subscribe("match", q=text, **circle(5_000)) for text in questions)
    with index_away():
        council.publish("First concert", 50)
        council.publish("Far concert", 4_500)
        assert owner.new("subscription") == [plain, plain]
    council.publish("Second concert", 60)
    alerts = [(alert["subscription"], alert["title"]) for alert in owner.new_alerts()]
    assert [title for id, title in alerts if id == needy] == ["First concert", "Second concert"]
    assert [title for id, title in alerts if id == plain] == ["Second concert"]
    assert not Change.objects.exclude(consumer="index").exists()


def test_a_change_of_the_shortest_wait_alerts_afterwards(owner):
    store(offices := [place(name, 10 * at, "amenity/post_office") for at, name in enumerate("AB")])
    sensor = Sensor()
    sensor.set(offices[0], wait_minutes=10)
    owner.subscribe("match", q="post office with the shortest wait", **circle())
    with index_away():
        sensor.set(offices[1], wait_minutes=2)
        assert owner.new() == []
    assert owner.new("title") == ["B"]
