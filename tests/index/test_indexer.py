import shutil

import pytest
from django.conf import settings

from server.catalog import changes
from server.catalog.models import Consumer
from server.catalog.records import Record
from server.common.progress import Progress
from server.index import current, indexer, keys
from tests.support.worlds import names, place, store


@pytest.fixture
def two_places(catalogue):
    store([place("Near", 10), place("Far", 900)])


def test_changes_wait_in_the_queue_until_they_are_indexed(catalogue):
    store([place("Late")], index=False)
    assert (names(), changes.count_pending(Consumer.INDEX)) == ([], 1)
    indexer.catch_up()
    assert (names(), changes.count_pending(Consumer.INDEX)) == (["Late"], 0)


def test_the_version_changes_with_places_alone(two_places):
    before = current.current_index().version
    store([Record(source_id="page", kind="page", name="News", text="Words")], "pages")
    assert current.current_index().version == before
    store([place("Near", 10)])
    assert current.current_index().version != before


def test_a_change_handled_twice_is_indexed_once(catalogue, monkeypatch):
    store([place("Once")], index=False)
    with monkeypatch.context() as crash:
        crash.setattr(changes, "acknowledge", lambda handled: None)
        indexer.index_one_batch()
    indexer.catch_up()
    assert names() == ["Once"]


def test_search_and_writes_go_on_during_a_rebuild(two_places):
    seen = []

    class Meanwhile(Progress):
        def advance(self, count=1):
            if not seen:
                seen.append(names())
                store([place("Meanwhile", 100)], "other", index=False)

    indexer.rebuild(Meanwhile())
    indexer.catch_up()
    assert seen == [["Near", "Far"]]
    assert names() == ["Near", "Meanwhile", "Far"]
    assert len(list((settings.DATA_FOLDER / "index").glob("*.sqlite"))) == 1


def test_a_deleted_index_is_reported_and_then_rebuilt(two_places):
    shutil.rmtree(settings.DATA_FOLDER / "index")
    with pytest.raises(current.IndexUnavailable):
        names()
    indexer.rebuild(only_if_broken=True)
    assert names() == ["Near", "Far"]


def test_an_index_of_another_format_is_rebuilt(two_places, monkeypatch):
    with monkeypatch.context() as upgraded:
        upgraded.setattr(current, "FORMAT", current.FORMAT + 1)
        assert not current.is_usable()
        indexer.rebuild(only_if_broken=True)
        assert names() == ["Near", "Far"]
    indexer.rebuild(only_if_broken=True)


def test_a_full_cell_overflows_into_its_ancestors(catalogue, monkeypatch):
    monkeypatch.setattr(keys, "SLOTS", 4)
    crowd = [f"Number {number:02}" for number in range(30)]
    store([place(name) for name in crowd] + [place("Next door", 30)])
    assert names(limit=100) == [*crowd, "Next door"]
