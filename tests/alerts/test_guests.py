"""Following an area without an account."""

from datetime import timedelta

import pytest
from django.test import override_settings
from django.utils import timezone

from server.accounts import profiles
from server.accounts.models import User
from server.accounts.viewers import Viewer
from server.alerts import guests, owners
from server.alerts.models import Alert, Channel, Guest
from tests.support.people import Caller, circle, decider
from tests.support.receivers import BrowserKeys
from tests.support.worlds import place, store

ENDPOINT = "https://fcm.googleapis.com/fcm/send/resident"  # nothing is delivered in this process
HOME = [{"name": "Kallio", **circle(500)}]


@pytest.fixture
def follow(person):
    keys = BrowserKeys().public
    return lambda areas, **more: Caller().request(
        "PUT", "following", {"url": ENDPOINT, "keys": keys, "areas": areas} | more
    )


def heard():
    decider.catch_up()
    return Alert.objects.filter(user__guest__isnull=False).count()


def test_a_guest_hears_once_of_public_events_in_the_area_and_of_nothing_else(follow, owner):
    assert [follow(HOME).status_code for _ in range(2)] == [204, 204]
    ends = timezone.now() + timedelta(hours=1)
    owner.publish("Far away", 900)
    store([place("Staff party", 10, kind="event", ends=ends)], "staff", "members")
    assert heard() == 0
    owner.publish("Street closed", 100)
    assert heard() == 1


def test_a_guest_is_no_account_and_leaves_nothing_behind(follow, person):
    admin = person("admin", admin=True)
    follow(HOME)
    assert [user["name"] for user in admin.get("users")["results"]] == ["admin"]
    follow([])
    assert User.objects.count() == 1
    follow(HOME)
    Channel.objects.all().delete()  # as when the push service says that the subscription is gone
    guests.forget_the_unreachable()
    assert User.objects.count() == 1


def test_only_a_push_service_can_be_followed_to_and_only_on_an_open_server(follow):
    assert follow(HOME, url="https://example.org/hook").status_code == 400
    with override_settings(REQUIRE_SIGN_IN=True):
        assert follow(HOME).status_code == 401
    assert not User.objects.exists()


@pytest.mark.parametrize("read_singly", [0, 1, 10])
def test_owners_are_the_same_read_singly_or_all_at_once(person, monkeypatch, read_singly):
    monkeypatch.setattr(owners, "MOST_READ_SINGLY", read_singly)
    admin, member, guest = (person(name, admin=name == "admin").user.pk for name in ("admin", "member", "guest"))
    Guest.objects.create(user_id=guest)
    profiles.save(member, profiles.Profile(language="fi"))
    known = owners.Owners()
    assert list(map(known.viewer_of, (admin, member, guest))) == [Viewer.OPERATOR, Viewer.MEMBER, Viewer.ANONYMOUS]
    assert [known.profile_of(user).language for user in (admin, member)] == ["", "fi"]
