"""What docs/security.md says of a person's data: all of it is exported, and none outlives the account."""

import io
import json
import subprocess
import zipfile

import pytest
from django.apps import apps
from django.conf import settings
from django.contrib.admin.models import ADDITION, LogEntry
from django.db import connection, models
from django.test import override_settings

from server.accounts import users
from server.accounts.models import Purpose, User
from server.catalog.models import Demand, Source
from server.common.sql import rows
from server.index import indexer
from server.sources.site import demands
from tests.support.people import circle, decider, fix
from tests.support.worlds import HERE

NAME, SECRET, PUBLISHED = "wilhelmina", "quokka", "xylotheque"
# Every table that leads to a user, and where the export has it.
EXPORTED = {
    "accounts.User": "account.json",
    "accounts.StoredProfile": "profile.json",
    "accounts.Token": "tokens.json",
    "alerts.Subscription": "subscriptions.json",
    "alerts.Channel": "channels.json",
    "alerts.Alert": "alerts.jsonl",
    "tracking.Device": "devices.json",
    "tracking.Position": "tracks/",
    "tracking.Share": "shares.json",
    "catalog.Submission": "submissions.json",
    "catalog.Demand": "crawls.json",
    "admin.LogEntry": "admin-actions.json",
}
NOT_EXPORTED = {
    "accounts.Link": "a hash of a secret",
    "alerts.Guest": "has no account to ask from",
    "catalog.Demand_waiting_for": "a queue",
    **dict.fromkeys(("tracking.Report", "alerts.Delivery", "alerts.Backlog", "alerts.Trail"), "a queue"),
    **dict.fromkeys(("alerts.Watch", "alerts.Approach", "alerts.Receipt", "alerts.Inbox"), "follows from the alerts"),
}


def links_to(model):
    return [link for link in model._meta.get_fields(include_hidden=True) if isinstance(link, models.ManyToOneRel)]


def leading_to(model):
    return {model}.union(*(leading_to(link.related_model) for link in links_to(model)))


def test_every_table_that_leads_to_a_user_is_accounted_for_and_goes_with_them():
    personal = leading_to(User)
    assert {model._meta.label for model in personal} == EXPORTED.keys() | NOT_EXPORTED.keys()
    assert {link.on_delete for model in personal for link in links_to(model)} == {models.CASCADE}
    # Without a foreign key, nothing would cascade.
    others = [field for model in set(apps.get_models()) - personal for field in model._meta.fields]
    assert [field for field in others if field.name.removesuffix("_id") in ("user", "owner", "author", "device")] == []


@pytest.fixture
def regular(person, receiver):
    """Has used every feature, and written SECRET wherever only they can read it."""
    regular, neighbour = person(NAME), person("neighbour")
    regular.neighbour = neighbour
    saved = [{"name": SECRET, "lat": HERE.lat, "lon": HERE.lon}]
    regular.call("PATCH", "profile", {"interests": [SECRET], "saved_places": saved})
    regular.post("tokens", name=SECRET)
    users.new_link(Purpose.RESET, regular.user)
    with override_settings(PRIVATE_HOSTS=["127.0.0.1"]):
        regular.post("channels", type="webhook", url=f"{receiver.url}/{SECRET}")
    phone = regular.device(SECRET, group=SECRET)
    regular.post(f"devices/{phone.id}/shares", user="neighbour")
    for watcher in (regular, neighbour):
        watcher.watch_fence(phone)
    regular.subscribe("match", name=SECRET, q=SECRET, device=phone.id, radius=500)
    neighbour.subscribe("match", kind="event", **circle())
    phone.report(fix(900))
    phone.report(fix(0))
    event = regular.publish(f"{PUBLISHED} party", text=PUBLISHED)
    neighbour.publish("Street sale")
    regular.post(f"resources/{event['id']}/status", values={"queue": 3})
    regular.post("submissions", name=f"{PUBLISHED} bakery", lat=HERE.lat, lon=HERE.lon)
    Source.objects.create(name="site", type="site", visibility="public", options={"on_demand": "on"})
    LogEntry.objects.log_actions(regular.user.pk, Source.objects.filter(name="site"), ADDITION)
    assert regular.post(f"crawls?q={SECRET}+repairs&lat={HERE.lat}&lon={HERE.lon}")["state"] == "crawling"
    assert sorted(neighbour.new()) == ["enter", "match", "match"]
    regular.publish(f"{PUBLISHED} encore")  # these two wait to be decided
    phone.report(fix(900))
    return regular


def test_the_export_has_something_of_every_table(regular):
    archive = zipfile.ZipFile(io.BytesIO(regular.request("GET", "account/export").getvalue()))
    for start in (*EXPORTED.values(), "events.geojson"):
        (content,) = (json.loads(archive.read(name)) for name in archive.namelist() if name.startswith(start))
        assert content.get("features", content) if isinstance(content, dict) else content, start
    assert SECRET in archive.read("crawls.json").decode()


def test_nothing_of_a_deleted_account_is_left(regular):
    regular.call("DELETE", "account")
    decider.catch_up()
    indexer.catch_up()

    stored = str([rows(f'SELECT * FROM "{table}"') for table in connection.introspection.table_names()])
    assert [word for word in (NAME, SECRET, PUBLISHED) if word in stored] == []
    assert [alert["title"] for alert in regular.neighbour.get("alerts")["results"]] == ["Street sale"]
    assert regular.neighbour.get(f"search?q={PUBLISHED}")["features"] == []
    assert holding(NAME) == holding(SECRET) == set()
    assert holding(PUBLISHED) <= {"index"}  # whose lists of words only grow
    indexer.rebuild()
    assert holding(PUBLISHED) == set()


def holding(word):
    """The entries of the data folder. grep reads them, as closing a file here would drop SQLite's locks on it."""
    found = subprocess.run(["grep", "-rl", word, "."], cwd=settings.DATA_FOLDER, capture_output=True, text=True)
    return {line.split("/")[1] for line in found.stdout.splitlines()}


def test_the_words_of_a_crawl_that_never_ran_are_forgotten(regular, clock):
    clock(demands.LASTS_SECONDS + 1)
    demands.forget_old_ones()
    assert not Demand.objects.exists()
