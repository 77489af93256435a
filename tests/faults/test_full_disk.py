import logging
import sqlite3
from contextlib import contextmanager, suppress

import pytest
from django.conf import settings
from django.db import OperationalError, connection

from server.common import outages
from server.common.sql import rows
from server.config.logs import OncePerOutage
from server.index import current, indexer
from server.index.connection import Connection
from server.index.sqlite import SqliteIndex
from tests.index.conftest import switched_to
from tests.support.people import fix
from tests.support.worlds import names, place, store


@contextmanager
def full_catalogue():
    """SQLite fails at its own limit just as on a full disk."""
    rows("CREATE TABLE filler (bytes BLOB)")
    rows("PRAGMA max_page_count = 1")  # which means as many as there are
    for size in (1_000_000, 4_000):
        with suppress(OperationalError):
            while True:
                rows("INSERT INTO filler VALUES (zeroblob(%s))", size)
    try:
        yield
    finally:
        rows("PRAGMA max_page_count = 1000000000")
        rows("DROP TABLE filler")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite can be filled so.")
def test_a_write_is_refused_with_the_cause_while_search_goes_on(van, caplog):
    store([place("Near", 10)])
    van.client.raise_request_exception = False
    fixes = [fix(0, second) for second in range(1_000)]
    with full_catalogue():
        assert [van.refusal("POST", "positions", fixes) for _ in range(3)] == [(503, outages.FULL_DISK)] * 3
        assert names() == ["Near"]
    assert van.report(*fixes)["stored"] == 1_000
    assert any(record.levelno == logging.ERROR for record in caplog.records)


def test_an_outage_is_logged_once_in_a_sentence_and_a_bug_every_time():
    def passed(error):
        failure = {"msg": "A request failed", "exc_info": (type(error), error, None)}
        records = filter(OncePerOutage().filter, (logging.makeLogRecord(failure) for _ in range(3)))
        return [(record.getMessage(), bool(record.exc_info)) for record in records]

    assert passed(OSError(28, "No space left on device")) == [(f"A request failed. {outages.FULL_DISK}", False)]
    assert passed(OperationalError()) == [("A request failed", True)]
    assert passed(ValueError()) == [("A request failed", True)] * 3


def test_work_that_keeps_failing_is_logged_when_that_begins_and_ends(caplog):
    attempts = outages.Attempts("Dividing")
    for divisor in (1, 0, 0, 0, 1, 1):
        with attempts:
            assert 1 / divisor
    assert caplog.messages == ["Dividing failed, and is tried again", "Dividing works again"]


def test_a_rebuild_without_room_leaves_the_old_index_and_nothing_else(catalogue, monkeypatch):
    def fill(index):
        index._database.execute("PRAGMA max_page_count = 1")
        index._database.execute("CREATE TABLE filler AS SELECT zeroblob(1000000)")

    with switched_to([]):
        store([place("Near", 10)])
        before = set((settings.DATA_FOLDER / "index").glob("*.sqlite"))
        monkeypatch.setattr(SqliteIndex, "compact", fill)
        with pytest.raises(current.IndexUnavailable, match="disk is full"):
            indexer.rebuild()
        monkeypatch.undo()
        assert set((settings.DATA_FOLDER / "index").glob("*.sqlite")) == before
        assert (names(), current.is_broken()) == (["Near"], False)


def test_a_bug_in_a_query_is_not_taken_for_an_outage(tmp_path):
    database = Connection(tmp_path / "index", create=True)
    database.execute("CREATE TABLE things (name)")
    with pytest.raises(sqlite3.OperationalError):
        database.execute("SELECT nothing_like_it FROM things")
    database.close()
