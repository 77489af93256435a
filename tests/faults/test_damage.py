import gzip
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.conf import settings
from django.db import connection
from django.test import override_settings

from server.accounts.viewers import Viewer
from server.api import health
from server.catalog import reading
from server.common.errors import Refusal
from server.common.outages import Outage
from server.common.progress import SILENT
from server.config.backups import saving, sqlite_files
from server.index import current, indexer
from server.maps import store as maps
from server.maps.grid import Tile
from server.monitoring import probes
from server.search import encoding
from server.search.listings import Listings
from server.storage.files import files
from tests.index.conftest import switched_to
from tests.support.installation import wait_until
from tests.support.people import circle
from tests.support.worlds import names, place, records, store


def overwrite_table(path, table):
    """Its first page, which leaves the file's header and schema whole."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    write_at(path, (page - 1) * 4096, b"\xff" * 4096)


def write_at(path, offset, noise):
    """In a process of its own, as closing a file would take this process's SQLite locks off it."""
    if not (child := os.fork()):
        os.pwrite(os.open(path, os.O_WRONLY), noise, offset)
        os._exit(0)
    os.waitpid(child, 0)


def overwrite_blobs(path, table, column):
    with closing(sqlite3.connect(path)) as database, database:
        database.create_function("noise", 1, lambda length: b"\x7e" * length)
        database.execute(f"UPDATE {table} SET {column} = noise(length({column}))")


def found_afresh():
    """By a thread that has nothing of the index in its cache."""

    def search():
        with closing(connection):
            return names("zorp") + names("quux")

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(search).result()


@pytest.fixture
def index(catalogue):
    with switched_to([]):
        store([place("Zorp", 10), place("Report", 20, kind="page", text="All about the quux.")])
        yield current.current_index().path
        indexer.rebuild(only_if_broken=True)


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: overwrite_table(path, "circles"),
        lambda path: overwrite_table(path, "segment_terms"),
        lambda path: overwrite_blobs(path, "segment_terms", "postings"),
        lambda path: overwrite_blobs(path, "segment_facts", "facts"),
    ],
)
def test_damage_deep_in_the_index_is_noticed_by_a_search_and_then_mended(index, harm):
    harm(index)
    with pytest.raises(current.IndexUnavailable, match="damaged"):
        found_afresh()
    indexer.rebuild(only_if_broken=True)
    assert found_afresh() == ["Zorp", "Report"]


def test_without_the_index_alerts_go_on_and_a_search_does_not_show_twins_apart(index, owner):
    store([place("Zorp", 12)], "other")
    (twin,) = reading.entries([entry.id for entry in next(reading.all_entries(1))])
    assert len(records("zorp")) == 1
    owner.subscribe("match", **circle())
    shutil.rmtree(index.parent)
    with pytest.raises(current.IndexUnavailable):
        Listings(reading.sources_for(Viewer.ANONYMOUS)).of([twin])
    owner.publish("Fair")
    assert owner.new() == ["match"]


def test_health_says_why_a_part_is_down(index, monkeypatch):
    monkeypatch.setattr(probes, "FRESH_SECONDS", 0)
    shutil.rmtree(index.parent)
    assert wait_until(lambda: "`hereabouts reindex`" in health.troubles()["index"])


@pytest.mark.parametrize(
    "harm", [lambda path: overwrite_table(path, "tiles"), lambda path: overwrite_blobs(path, "tiles", "tile_data")]
)
def test_a_damaged_map_is_not_served_but_deleted(harm):
    draft, name = settings.DATA_FOLDER / "draft", maps.tiles_name(0)
    with closing(sqlite3.connect(draft)) as tiles, tiles:
        tiles.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        tiles.execute("INSERT INTO tiles VALUES (0, 0, 0, ?)", (gzip.compress(b"a tile"),))
    files().keep(name, draft)
    assert gzip.decompress(maps.read_tile(0, Tile(0, 0, 0))) == b"a tile"
    harm(path := files().path_of(name))
    with pytest.raises(Outage):
        maps.read_tile(0, Tile(0, 0, 0))
    assert not path.exists()
    files().remove(name)


def test_search_goes_on_without_an_encoder_that_has_changed_on_disk(tmp_path, monkeypatch, caplog):
    (tmp_path / "encoder/model").mkdir(parents=True)
    for name, content in {"ready": encoding.MODEL, "model/model.onnx": "noise", "checksums.json": "{}"}.items():
        (tmp_path / "encoder" / name).write_text(content)
    monkeypatch.setattr(encoding, "_loaded", {})
    with override_settings(DATA_FOLDER=tmp_path, ENCODER=""):
        assert encoding.is_available()
        assert [encoding.current_encoder(), encoding.current_encoder()] == [None, None]
    (message,) = caplog.messages
    assert "`hereabouts reindex`" in message


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL is read row by row.")
def test_a_damaged_catalogue_does_not_replace_a_good_backup(tmp_path, monkeypatch):
    def snapshot_with_damage(catalogue, target, progress):
        with closing(sqlite3.connect(target)) as copy:
            copy.execute("CREATE TABLE things AS SELECT 1")
        overwrite_table(target, "things")

    saving.save(backup := tmp_path / "backup.zip", SILENT)
    good = backup.read_bytes()
    monkeypatch.setattr(sqlite_files, "snapshot", snapshot_with_damage)
    with pytest.raises(Refusal, match="hereabouts restore"):
        saving.save(backup, SILENT)
    assert backup.read_bytes() == good
