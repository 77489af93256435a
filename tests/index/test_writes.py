"""What writers rely on, in both indexes. A process may lose its lock, and a database may be put back."""

import pytest

from server.catalog import changes
from server.catalog import reading as catalog
from server.catalog.models import Consumer
from server.catalog.records import Record
from server.common.progress import Progress
from server.index import current, indexer, ledger
from server.index.current import IndexUnavailable, current_index
from server.index.interface import Link
from server.index.models import Ledger
from tests.support.worlds import names, place, store

pytestmark = pytest.mark.usefixtures("each_index", "catalogue")


def entries():
    return [entry for page in catalog.all_entries(100) for entry in page]


def has(word):
    return current_index().has_any([(frozenset({word}),)])


def test_changes_wait_in_the_queue_until_they_are_indexed():
    store([place("Late")], index=False)
    assert (names(), changes.count_pending(Consumer.INDEX)) == ([], 1)
    indexer.catch_up()
    assert (names(), changes.count_pending(Consumer.INDEX)) == (["Late"], 0)


def test_the_version_changes_with_places_alone():
    store([place("Near", 10)])
    before = current_index().version
    for id in ("page", "another page"):
        store([Record(source_id=id, kind="page", name="News", text="Words")], "pages")
    assert current_index().version == before
    store([])
    assert current_index().version != before


def test_a_change_handled_twice_is_indexed_once(monkeypatch):
    store([place("Once")], index=False)
    with monkeypatch.context() as crash:
        crash.setattr(changes, "acknowledge", lambda handled: None)
        indexer.index_one_batch()
    indexer.catch_up()
    assert names() == ["Once"]


def test_a_name_of_any_length_is_filed():
    store([place("Long " + "x" * 40_000), place("東" * 300)])
    assert has("long")


def test_links_are_found_from_either_end_until_one_changes():
    store([place("Corner Cafe", 0, "amenity/cafe")], "one")
    store([place("Corner Cafe", 5, "amenity/cafe", source_id="twin")], "other")
    one, other = entries()
    (link,) = current_index().links_from([one.id])
    assert link == Link(link.likeness, one.id, one.source, other.id, other.source)
    assert current_index().links_from([one.id, other.id]) == [link, link.reversed]
    store([place("Far Bakery", 9_000, "shop/bakery", source_id="twin")], "other")
    assert current_index().links_from([one.id, other.id]) == []


def test_a_write_that_was_overtaken_changes_nothing():
    store([place("Old", source_id="renamed"), place("Gone", 5_000)])
    stale, (generation, index) = entries(), current.for_writing()
    ticket = ledger.issue_ticket(generation)
    store([place("New", source_id="renamed")])
    index.update(stale, (), ticket)
    index.link([Link(1, stale[0].id, 1, stale[1].id, 2)], ticket)
    with pytest.raises(IndexUnavailable, match="took over"):
        ledger.record_write(generation, ticket, of_places=True)
    assert (has("old"), has("gone"), has("new")) == (False, False, True)
    assert current_index().links_from([stale[0].id]) == []
    assert not current.is_broken()


class Meanwhile(Progress):
    def __init__(self, work):
        self._work = [work]

    def advance(self, count=1):
        while self._work:
            self._work.pop()()


def test_search_and_writes_go_on_during_a_rebuild():
    def search_and_write():
        assert names() == ["Near", "Far"]
        store([place("Meanwhile", 100)], "other", index=False)

    store([place("Near", 10), place("Far", 900)])
    indexer.rebuild(Meanwhile(search_and_write))
    indexer.catch_up()
    assert names() == ["Near", "Meanwhile", "Far"]


def test_a_rebuild_that_lost_its_lock_does_not_drop_what_was_indexed_meanwhile():
    def index_without_the_lock():
        store([], "first", index=False)
        indexer.handle_changes(10)

    store([place("Gone")], "first")
    with pytest.raises(IndexUnavailable, match="took over"):
        indexer.rebuild(Meanwhile(index_without_the_lock))
    assert (has("gone"), current.is_broken()) == (False, False)


@pytest.mark.parametrize("shift", [-1, 1], ids=["database put back", "index put back"])
def test_an_index_that_is_ahead_or_behind_is_rebuilt(shift):
    store([place("Near")])
    state = ledger.read()
    Ledger.objects.update(issued=state.issued + shift, done=state.done + shift)
    store([place("Later", 10)], "other")
    with pytest.raises(IndexUnavailable, match="does not match the database"):
        indexer.catch_up(insist=True)
    indexer.rebuild(only_if_broken=True)
    indexer.catch_up()
    assert ledger.read().generation != state.generation
    assert names() == ["Near", "Later"]


def test_an_index_of_another_format_is_rebuilt(monkeypatch):
    store([place("Near")])
    with monkeypatch.context() as upgraded:
        upgraded.setattr(current, "FORMAT", current.FORMAT + 1)
        assert not current.is_usable()
        indexer.rebuild(only_if_broken=True)
        assert names() == ["Near"]
    indexer.rebuild(only_if_broken=True)
