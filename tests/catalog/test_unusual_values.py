"""What SQLite takes as it is, and PostgreSQL would refuse."""

import random
import string
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from server.catalog import reading, writing
from server.catalog.models import Resource, Source
from tests.support.parts import UNDER_TEST
from tests.support.worlds import place, store

pytestmark = pytest.mark.usefixtures("catalogue")
LONG = "".join(random.Random(1).choices(string.ascii_letters, k=9_000))  # which does not compress


@pytest.mark.parametrize("ids", [(f"{LONG}a", f"{LONG}b"), ("a\0b", "a\0c")], ids=["long", "nul"])
def test_any_id_stands_for_one_resource(ids):
    records = [place("Nul \0 in a name", source_id=id) for id in ids]
    assert (store(records)["added"], store(records)["unchanged"]) == (2, 2)
    source = Source.objects.get()
    assert [reading.entry_by_own_id(source.pk, id).record for id in ids] == records
    assert store(records[:1])["removed"] == 1
    assert len(writing.remove(source, ids)) == 1


def test_a_source_takes_any_text_and_any_interval():
    memory = {"title": "a\0b", "path": r"c:\u0000"}
    Source.objects.create(name="odd", type="x" * 50, error="a\0b", memory=memory, interval=2**40)
    stored = Source.objects.get()
    assert (stored.type, stored.interval, stored.memory["path"]) == ("x" * 50, 2**40, r"c:\u0000")
    assert {stored.error, stored.memory["title"]} == {"a\ufffdb" if UNDER_TEST.database else "a\0b"}


@pytest.mark.skipif(bool(UNDER_TEST.database), reason="Only SQLite could store such an id.")
def test_a_long_id_that_was_stored_whole_is_still_the_same_resource():
    store(records := [place("Kept", source_id=LONG)])
    Resource.objects.update(own_id=LONG)
    migration = import_module("server.catalog.migrations.0009_postponed_changes")
    migration.shorten_own_ids(apps, connection.schema_editor())
    assert +store(records) == {"unchanged": 1}
