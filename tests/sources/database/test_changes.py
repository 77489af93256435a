import pytest

from server.catalog.models import Source
from server.common.errors import Refusal
from server.enrich.geocoding import Geocoder
from server.sources import running
from server.sources.database import reading
from server.sources.removal import remove
from server.sources.workspace import kept_names
from server.storage.files import files
from tests.support.databases import add, by_name, rows, run, said

SHOPS = """
    CREATE TABLE shops (id integer PRIMARY KEY, name text, city text, updated_at date);
    INSERT INTO shops VALUES (1, 'One', 'Helsinki', '2020-01-01'), (2, 'Two', 'Espoo', '2020-01-02'),
        (3, 'Three', 'Vantaa', '2020-01-03'), (4, 'Four', 'Turku', '2020-01-04'), (5, 'Five', 'Oulu', '2020-01-05');
"""
NAMED = {"tables": "shops(id, name, city)", "modified_column": "updated_at"}


@pytest.fixture
def geocoded(monkeypatch):
    towns, locate = [], Geocoder.locate

    def noting(self, address, **options):
        towns.append(address.town)
        return locate(self, address, **options)

    monkeypatch.setattr(Geocoder, "locate", noting)
    return towns


@pytest.mark.parametrize("most_asked_by_key", [0, 10])
def test_only_what_changed_is_located_again_and_deletions_are_noticed(
    database, geocoded, monkeypatch, most_asked_by_key
):
    monkeypatch.setattr(reading, "MOST_ASKED_BY_KEY", most_asked_by_key)
    monkeypatch.setattr(reading, "STREAMED_ROWS", 2)
    add(database, SHOPS, **NAMED)
    geocoded.clear()
    assert run().not_modified
    database.execute("""
        UPDATE shops SET city = 'Tampere', updated_at = '2019-01-01' WHERE id = 2;
        DELETE FROM shops WHERE id = 3;
        INSERT INTO shops VALUES (6, 'Six', 'Lahti', NULL);
    """)
    report = run()
    assert report.outcome == {"added": 1, "changed": 1, "unchanged": 3, "removed": 1}
    assert ("5 rows, 3 read, 2 new or changed" in said(report)) == bool(most_asked_by_key)
    assert (sorted(geocoded), by_name()["Two"].address.town) == (["Lahti", "Tampere"], "Tampere")
    database.execute("DELETE FROM shops WHERE id = 1")
    assert +run().outcome == {"unchanged": 4, "removed": 1}


def test_a_named_column_is_trusted_except_for_the_newest_rows(database):
    add(database, SHOPS, **NAMED)
    database.execute("UPDATE shops SET name = name || '!' WHERE id IN (1, 5)")
    run()
    assert {"One", "Five!"} <= by_name().keys()
    running.run("town", force=True)
    assert "One!" in by_name()


def test_a_column_that_is_only_guessed_hides_no_change(sqlite, geocoded):
    add(sqlite, SHOPS, tables="shops")
    geocoded.clear()
    sqlite.execute("UPDATE shops SET name = 'First' WHERE id = 1")
    run()
    assert ("First" in by_name(), geocoded) == (True, ["Helsinki"])


def test_a_view_is_given_its_key(database):
    script = SHOPS + "CREATE VIEW listed AS SELECT id, name, 'x' AS same FROM shops"
    add(database, script, tables="listed", id_column="listed.id")
    database.execute("UPDATE shops SET name = 'First' WHERE id = 1")
    assert (run().outcome["changed"], rows()["listed/1"].name) == (1, "First")
    with pytest.raises(Refusal, match="several rows of listed share"):
        run(id_column="same")


def test_a_table_that_is_emptied_is_held(sqlite):
    add(sqlite, SHOPS, **NAMED)
    sqlite.execute("DELETE FROM shops")
    with pytest.raises(Refusal, match="would remove 5 of the 5"):
        run()
    assert (len(rows()), Source.objects.get().held) == (5, True)
    assert running.run("town", force=True).outcome["removed"] == 5


def test_a_ledger_that_is_stale_or_damaged_costs_no_row(sqlite):
    source = add(sqlite, SHOPS, **NAMED).source
    (ledger,) = map(files().path_of, kept_names(source.pk))
    stale = ledger.read_bytes()
    for content in (stale, b"damaged" * 100):
        sqlite.execute("UPDATE shops SET name = 'First', updated_at = '2021-01-01' WHERE id = 1")
        run()
        ledger.write_bytes(content)
        sqlite.execute("UPDATE shops SET name = 'One', updated_at = '2020-01-01' WHERE id = 1")
        run()
        assert (len(rows()), rows()["shops/1"].name) == (5, "One")
    remove("town")
    assert not ledger.exists()
