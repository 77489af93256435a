import shutil
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection
from django.test import override_settings

from server.common.errors import Refusal
from server.index import current, indexer, keys, ledger
from server.index.models import Ledger
from tests.index.conftest import switched_to
from tests.support.worlds import names, place, store


@pytest.fixture(scope="module", autouse=True)
def embedded():
    with switched_to([]):
        yield


@pytest.fixture
def two_places(catalogue):
    store([place("Near", 10), place("Far", 900)])


def test_a_rebuild_leaves_one_file(two_places):
    (settings.DATA_FOLDER / "index/killed.sqlite").touch()
    indexer.rebuild()
    assert len(list((settings.DATA_FOLDER / "index").glob("*.sqlite"))) == 1


def test_a_deleted_index_is_reported_and_then_rebuilt(two_places):
    shutil.rmtree(settings.DATA_FOLDER / "index")
    with pytest.raises(current.IndexUnavailable):
        names()
    indexer.rebuild(only_if_broken=True)
    assert names() == ["Near", "Far"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only a data folder with its own catalogue is that old.")
def test_a_data_folder_from_before_the_ledger_keeps_its_index(two_places):
    indexer.rebuild()
    generation = ledger.read().generation
    Ledger.objects.all().delete()
    import_module("server.index.migrations.0001_initial").adopt_the_index(apps, SimpleNamespace(connection=connection))
    indexer.rebuild(only_if_broken=True)
    assert ledger.read().generation == generation


def test_two_machines_with_one_database_neither_serve_a_stale_index_nor_fight(two_places, tmp_path):
    (tmp_path / "locks").mkdir()
    with override_settings(DATA_FOLDER=tmp_path), current.replacement(of_a_broken_one=True):
        pass
    theirs = ledger.read().generation
    with override_settings(DATABASE_URL=settings.DATABASE_URL or "postgresql://shared"):
        indexer.rebuild(only_if_broken=True)
        assert current.is_elsewhere() and ledger.read().generation == theirs
        with pytest.raises(current.IndexUnavailable, match="Several machines need HEREABOUTS_OPENSEARCH_URL"):
            current.current_index()
    indexer.rebuild()
    assert names() == ["Near", "Far"]


def test_opensearch_without_its_library_is_refused(monkeypatch):
    monkeypatch.setattr(current, "find_spec", lambda name: None)
    with (
        override_settings(OPENSEARCH_URLS=["http://127.0.0.1:1"]),
        pytest.raises(Refusal, match=r"hereabouts\[cluster\]"),
    ):
        indexer.rebuild(only_if_broken=True)


def test_a_full_cell_overflows_into_its_ancestors(catalogue, monkeypatch):
    monkeypatch.setattr(keys, "SLOTS", 4)
    crowd = [f"Number {number:02}" for number in range(30)]
    store([place(name) for name in crowd] + [place("Next door", 30)])
    assert names(limit=100) == [*crowd, "Next door"]
