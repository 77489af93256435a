"""What is sent when. `test_delivery` covers the sending itself."""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from server.alerts import outbox
from server.alerts.definitions import QuietHours
from server.alerts.outbox import Outcome
from tests.support.people import circle, decider, fix


@pytest.fixture
def council(person):
    return person("council", official=True)


@pytest.fixture(autouse=True)
def channel(owner):
    return owner.post("channels", type="webhook", url="https://hooks.example/in")


def claim():
    decider.catch_up()
    return outbox.claim(time.time(), 10, Counter(), 10)


def sent(outcome=Outcome()):  # noqa: B008
    """The titles in each message that is due."""
    found = []
    while messages := claim():
        outbox.settle([(message, outcome) for message in messages], time.time())
        found += [[alert["title"] for alert in message.alerts] for message in messages]
    return found


def test_a_flood_is_one_digest_which_a_severe_warning_passes(owner, council, clock):
    owner.subscribe("match", **circle())
    titles = [f"Stall {number}" for number in range(20)]
    for title in titles:
        council.publish(title)
    council.publish("Fire", severity="severe")
    assert sent() == [["Fire"]]
    clock(outbox.DIGEST_SECONDS + 1)
    assert sent() == [titles]
    assert len(owner.new_alerts()) == 21
    council.publish("Later")
    assert sent() == [["Later"]]


def test_a_trickle_turns_into_a_digest(owner, council, clock):
    owner.subscribe("match", **circle())
    messages = []
    for number in range(12):
        council.publish(str(number))
        messages += sent()
    clock(outbox.DIGEST_SECONDS)
    assert [len(titles) for titles in messages + sent()] == [1, 1, 1, 1, 1, 7]


def test_quiet_hours_hold_all_but_severe_warnings(owner, council, person, clock):
    start, end = ((datetime.now(UTC) + timedelta(hours=hours)).strftime("%H:%M") for hours in (-1, 2))
    owner.subscribe("match", quiet_hours={"start": start, "end": end, "time_zone": "UTC"}, **circle())
    council.publish("Market")
    person("prankster").publish("Not really a fire", severity="extreme")
    council.publish("Fire", severity="extreme")
    assert (sent(), len(owner.new_alerts())) == ([["Fire"]], 3)
    clock(3_600)
    assert sent() == []
    clock(3_600)
    assert sent() == [["Market", "Not really a fire"]]


def test_ending_quiet_hours_lets_go_of_what_they_held(owner, council):
    start, end = ((datetime.now(UTC) + timedelta(hours=hours)).strftime("%H:%M") for hours in (-1, 2))
    subscription = owner.subscribe("match", quiet_hours={"start": start, "end": end, "time_zone": "UTC"}, **circle())
    council.publish("Market")
    assert sent() == []
    owner.call("PATCH", f"subscriptions/{subscription}", {"quiet_hours": None})
    assert sent() == [["Market"]]


@pytest.mark.parametrize(
    ("now", "end"),
    [
        ("2026-03-28T19:59Z", None),
        ("2026-03-28T20:00Z", "2026-03-29T04:00Z"),  # the clocks go forward that night
        ("2026-03-29T03:59Z", "2026-03-29T04:00Z"),
        ("2026-03-29T04:00Z", None),
    ],
)
def test_quiet_hours_run_over_midnight_in_their_own_time_zone(now, end):
    quiet = QuietHours(datetime.min.time().replace(22), datetime.min.time().replace(7), "Europe/Helsinki")
    assert quiet.end_after(datetime.fromisoformat(now).timestamp()) == (end and datetime.fromisoformat(end).timestamp())


def test_failures_back_off_are_shown_and_end_after_a_day(owner, van, clock):
    owner.subscribe("enter", device=van.id, **circle())
    van.report(arrival := fix(0))
    failure = Outcome("It answered 503.", retry=True)
    for wait in (2, 4, 8):
        assert len(sent(failure)) == 1
        clock(wait - 1)
        assert claim() == []
        clock(1)
    assert van.report(arrival)["repeated"] == 1
    (shown,) = owner.get("channels")["results"]
    assert (shown["failures"], shown["waiting"], len(owner.new_alerts())) == (3, 1, 1)
    assert "503" in shown["last_error"]
    clock(outbox.GIVE_UP_SECONDS)
    sent(failure)
    (shown,) = owner.get("channels")["results"]
    assert (shown["waiting"], "dropped" in shown["last_error"]) == (0, True)


def test_a_message_whose_sender_died_comes_round_again_with_the_same_id(owner, channel, clock):
    owner.post(f"channels/{channel['id']}/test")
    (first,) = claim()
    assert claim() == []
    clock(outbox.LEASE_SECONDS)
    assert [message.key for message in claim()] == [first.key]


def test_a_busy_host_does_not_crowd_out_another(owner):
    for url in ("https://slow.example/1", "https://slow.example/2", "https://quick.example/"):
        owner.post(f"channels/{owner.post('channels', type='webhook', url=url)['id']}/test")
    claimed = outbox.claim(time.time(), 1, Counter({"slow.example": 10}), 10)
    assert [message.host for message in claimed] == ["quick.example"]


def test_read_state(owner, council):
    owner.subscribe("match", **circle())
    for title in "abc":
        council.publish(title)
    assert owner.new("read") == [False] * 3
    assert owner.post("alerts/read", ids=[2]) == {"unread": 2}
    page = owner.get("alerts?unread=true&limit=1")
    assert [each["results"][0]["id"] for each in (page, owner.get(page["next"]))] == [1, 3]
    assert owner.post("alerts/read", up_to=3) == {"unread": 0}
