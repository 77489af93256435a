import time
from collections import Counter

import pytest
from django.test import override_settings

from server.accounts import limits, users
from server.accounts.models import Token, TokenKind
from server.accounts.tokens import issue
from server.alerts import lifecycle, outbox
from server.common.errors import TooOften
from server.common.times import iso
from server.community.directory import publishing
from server.community.models import Notice
from server.config.clock_jumps import allow_for_jumps
from server.monitoring import clock as readings
from server.monitoring.models import ClockReading
from server.sources import defining, events
from server.sources.running import run_next_due
from tests.support.people import fix
from tests.support.tables import cafes

HOUR, DAY, YEAR = 3_600, 86_400, 365 * 86_400


class Machine:
    """A server whose clock can be set, and for which time can pass."""

    def __init__(self, clock, monkeypatch):
        self._clock, self._passed, self._monkeypatch, steady = clock, 0, monkeypatch, readings._steady
        monkeypatch.setattr(readings, "_steady", lambda: steady() + self._passed)
        self.restart()

    def restart(self, off_for=0):
        self._monkeypatch.setattr(readings, "_uptime_at_boot", None)
        self._watchman = readings.Watchman()
        self.jump(off_for)

    def jump(self, seconds):
        self._clock(seconds)
        allow_for_jumps(self._watchman)

    def run_for(self, seconds):
        self._passed += seconds
        self.jump(seconds)


@pytest.fixture
def machine(clock, monkeypatch):
    yield Machine(clock, monkeypatch)
    ClockReading.objects.all().delete()


def tidy():
    lifecycle.forget_what_is_too_old()
    lifecycle.end_expired_shares()
    users.forget_expired()
    events.forget_long_ended()


@pytest.mark.parametrize("leap", [Machine.jump, Machine.restart])
def test_a_leap_ahead_deletes_nothing_until_it_has_lasted(machine, owner, van, person, leap):
    def kept():
        sessions = Token.objects.filter(kind=TokenKind.SESSION).count()
        return len(van.history()), sessions, len(events.published_by(owner.user.pk))

    owner.call("PATCH", "account", {"keep_days": 30})
    van.report(fix(0))
    issue(owner.user.pk, TokenKind.SESSION, "browser")
    owner.publish("Fair")
    owner.post(f"devices/{van.id}/shares", user=(friend := person("friend")).name, until=iso(time.time() + YEAR))
    leap(machine, 3 * YEAR)
    machine.run_for(6 * DAY)
    tidy()
    assert kept() == (1, 1, 1)
    machine.jump(-3 * YEAR)
    assert friend.get(f"devices/{van.id}")["id"] == van.id
    leap(machine, 3 * YEAR)
    machine.run_for(8 * DAY)
    tidy()
    assert kept() == (0, 0, 0)


def test_a_night_without_power_delays_deleting_by_minutes(machine):
    machine.restart(off_for=8 * HOUR)
    assert time.time() - readings.surely_past() > 7 * HOUR
    machine.run_for(HOUR / 4)
    assert time.time() - readings.surely_past() < 60


@pytest.mark.parametrize("seconds", [YEAR, -YEAR])
def test_a_jump_neither_fires_a_silence_nor_keeps_it_from_firing(machine, owner, van, seconds, caplog):
    owner.subscribe("silent", device=van.id, seconds=HOUR)
    machine.jump(seconds)
    machine.run_for(HOUR - 600)
    assert owner.new() == []
    machine.run_for(601)
    assert owner.new() == ["silent"]
    assert sum("The clock has jumped" in message for message in caplog.messages) == 1


def test_a_devices_right_time_is_taken_while_the_servers_is_behind(machine, van):
    right, wrong = fix(0), fix(0, time=time.time() + DAY)
    machine.jump(-YEAR)
    receipt = van.report(right, wrong)
    assert (receipt["stored"], receipt["reasons"]) == (1, {"dated in the future": 1})


@pytest.mark.parametrize("leap", [Machine.jump, Machine.restart])
def test_nothing_waits_for_a_clock_that_was_set_back(machine, owner, publisher, leap):
    defining.add(publisher.put("/cafes.csv", cafes(3)), wishes=defining.Wishes(interval=HOUR))
    assert [run_next_due(), run_next_due()] == [True, False]
    with override_settings(PRIVATE_HOSTS=["127.0.0.1"]):
        channel = owner.post("channels", type="webhook", url=publisher.url)
    owner.post(f"channels/{channel['id']}/test")
    (once := limits.Limit("tries", 1, HOUR)).spend("me")
    with pytest.raises(TooOften):
        once.spend("me")
    leap(machine, -YEAR)
    assert run_next_due()
    assert len(outbox.claim(time.time(), 1, Counter(), 1)) == 1
    once.spend("me")


def test_an_entry_of_the_directory_that_was_signed_by_a_wrong_clock_is_signed_again(machine):
    machine.jump(YEAR)
    publishing.publish("test", {"topic": 1})
    machine.jump(-YEAR)
    publishing.publish("test", {"topic": 2})
    (issued,) = Notice.objects.filter(group="test").values_list("issued", flat=True)
    Notice.objects.filter(group="test").delete()
    assert issued <= time.time()
