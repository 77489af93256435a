import threading

import pytest
from django.db import connection

from server.catalog import changes, writing
from server.catalog.models import Consumer, Resource
from server.common.locks import fair_lock, key_of, lock
from server.common.sql import rows
from tests.support.installation import wait_until
from tests.support.parts import UNDER_TEST
from tests.support.worlds import names, place, store


def ids():
    return dict(Resource.objects.values_list("own_id", "id"))


def test_loading_again_adds_changes_and_removes(catalogue):
    kept, gone = place("Kept", source_id="kept"), place("Gone", source_id="gone")
    store([kept, gone, place("Before", 10, source_id="renamed")])
    before = ids()

    outcome = store([kept, place("After", 5_000, source_id="renamed"), place("New", 20, source_id="new")])

    assert outcome == {"added": 1, "changed": 1, "unchanged": 1, "removed": 1}
    assert names() == ["Kept", "New", "After"]
    assert names("before") == names("gone", source="test") == []
    assert (ids()["kept"], ids()["renamed"]) == (before["kept"], before["renamed"])
    assert ids()["new"] not in before.values()


def test_an_unchanged_resource_queues_no_change(catalogue):
    store([place("Same", source_id="1", tags={"a": "1", "b": "2"})])
    store([place("Same", source_id="1", tags={"b": "2", "a": "1"})], index=False)
    assert changes.count_pending(Consumer.INDEX) == 0


def test_input_that_fails_halfway_changes_nothing(catalogue):
    store([place("Old")])

    def failing():
        yield place("New")
        raise OSError

    with pytest.raises(OSError):
        store(failing())
    assert names() == ["Old"]


def test_a_write_and_its_change_stand_or_fall_together(catalogue):
    def refuse_changes(execute, sql, *rest):
        if "catalog_change" in sql:
            raise OSError
        return execute(sql, *rest)

    with connection.execute_wrapper(refuse_changes), pytest.raises(OSError):
        store([place("Lost")])
    assert not Resource.objects.exists()


def test_sources_keep_their_own_ids_apart(catalogue):
    store([place("Mine", source_id="1")], "mine")
    store([place("Yours", 10, source_id="1")], "yours")
    store([], "mine")
    assert names() == ["Yours"]


def test_removal_reaches_beyond_one_batch(catalogue):
    many = [place("One of many") for _ in range(writing.BATCH_SIZE * 2 + 1)]
    store(many)
    assert store(many[-1:])["removed"] == len(many) - 1


def test_a_busy_writer_lets_a_waiting_one_in():
    order = []

    def waiting_writer():
        with fair_lock("test"):
            order.append("waiting")

    def someone_is_waiting():
        if UNDER_TEST.database:
            return rows("SELECT 1 FROM pg_locks WHERE NOT granted AND objid::bigint = %s", key_of("test") % 2**32)
        try:
            with lock("test-queue", wait=False):
                return False
        except BlockingIOError:
            return True

    thread = threading.Thread(target=waiting_writer)
    with fair_lock("test"):
        thread.start()
        wait_until(someone_is_waiting)
    with fair_lock("test"):
        order.append("busy")
    thread.join()
    assert order == ["waiting", "busy"]
