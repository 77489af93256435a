import shutil
import socket
import sqlite3

import geopandas
import pytest
import shapely
from django.conf import settings

from server.catalog.models import Source
from server.common.errors import Refusal
from server.enrich.geocoding import Geocoder
from server.sources import defining, running
from server.sources.database import sqlite_files
from server.sources.defining import Wishes
from tests.support.databases import add, by_name, run, shell
from tests.support.postgres import PASSWORD
from tests.support.tables import cafes, held_by, load, saved

PARKS = "CREATE TABLE parks (id integer PRIMARY KEY, name text); INSERT INTO parks VALUES (1, 'Green');"
TELLTALE = PASSWORD[:4]


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@pytest.mark.parametrize("form", ["{}", "sqlite://{}", "sqlite:///{}", "sqlite:///town.db", "SQLite3:///{}?mode=rwc"])
def test_every_way_to_name_a_file_starts_private(sqlite, form, monkeypatch, capsys):
    sqlite.execute(PARKS)
    monkeypatch.chdir(sqlite.path.parent)
    shell(capsys, "source", "add", form.format(sqlite.path), "--tables", "parks")
    assert Source.objects.values_list("name", "type", "visibility").get() == ("town", "database", "private")
    monkeypatch.chdir("/")
    run()
    assert list(by_name()) == ["Green"]


def test_a_public_source_that_becomes_a_database_becomes_private(sqlite, tmp_path):
    sqlite.execute(PARKS)
    load(saved(tmp_path / "town.csv", cafes(1)))
    assert defining.change("town", Wishes(), sqlite.url).visibility == "private"


def test_a_geopackage_is_a_map_file_whatever_it_is_called(catalogue, tmp_path):
    frame = geopandas.GeoDataFrame({"name": ["Kiosk"]}, geometry=[shapely.Point(24.94, 60.17)], crs=4326)
    frame.to_file(tmp_path / "kiosks.gpkg")
    source = load((tmp_path / "kiosks.gpkg").rename(tmp_path / "kiosks.sqlite")).source
    assert (source.type, source.visibility, len(held_by(source))) == ("file", "public", 1)


def test_our_own_database_is_never_read(sqlite, tmp_path):
    own = settings.DATABASES["default"]["NAME"]
    (link := tmp_path / "link.db").symlink_to(own)
    for address, source_type in ((own, "file"), (f"sqlite:///{own}", None), (link, None)):
        with pytest.raises(Refusal, match="own database"):
            running.load(address, wishes=Wishes(type=source_type))
    with sqlite.connect() as copy:
        sqlite3.connect(own).backup(copy)
    with pytest.raises(Refusal, match="of Hereabouts itself"):
        add(sqlite, tables="all")


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_file_is_left_as_it_was_and_its_writer_is_not_held_up(sqlite, journal, monkeypatch):
    sqlite.execute(f"PRAGMA journal_mode={journal}; {PARKS} ALTER TABLE parks ADD city text DEFAULT 'Helsinki'")
    before = sqlite.path.read_bytes()
    add(sqlite, tables="all")
    assert (list(sqlite.path.parent.iterdir()), sqlite.path.read_bytes()) == ([sqlite.path], before)
    locate = Geocoder.locate

    def locate_while_it_is_written_to(*args, **kwargs):
        sqlite.execute("UPDATE parks SET name = 'Later'")
        return locate(*args, **kwargs)

    monkeypatch.setattr(Geocoder, "locate", locate_while_it_is_written_to)
    running.run("town", force=True)
    run()
    assert list(by_name()) == ["Later"]


def test_a_log_is_read_up_to_its_last_commit(sqlite):
    with sqlite.connect() as writer:
        writer.executescript(f"PRAGMA journal_mode=WAL; {PARKS}")
        add(sqlite, tables="all")
        writer.executescript("INSERT INTO parks VALUES (2, 'Logged'); BEGIN; INSERT INTO parks VALUES (3, 'Unsure')")
        run()
    assert sorted(by_name()) == ["Green", "Logged"]


def test_a_file_that_is_locked_damaged_or_gone_removes_nothing(sqlite, monkeypatch):
    add(sqlite, PARKS, tables="all")
    monkeypatch.setattr(sqlite_files, "LOCK_SECONDS", 0)
    with sqlite.connect() as writer, pytest.raises(Refusal, match="has locked the database"):
        writer.execute("BEGIN EXCLUSIVE")
        run()
    for content, message in ((sqlite.path.read_bytes()[:4_200], "damaged"), (b"", "not a SQLite database")):
        sqlite.path.write_bytes(content)
        with pytest.raises(Refusal, match=message):
            run()
    shutil.move(sqlite.path, sqlite.path.with_name("moved"))
    with pytest.raises(Refusal, match="There is no file"):
        run()
    assert (list(by_name()), sqlite.path.exists()) == (["Green"], False)


def test_a_broken_view_and_a_full_text_index_are_passed_over(sqlite):
    script = """
        CREATE VIEW broken AS SELECT * FROM gone;
        CREATE VIRTUAL TABLE words USING fts5(name);
        INSERT INTO words VALUES ('Green');
    """
    assert add(sqlite, PARKS + script, tables="all").counts == {"page": 1}


def test_a_view_cannot_write(postgresql):
    script = """
        CREATE FUNCTION cleared() RETURNS text LANGUAGE sql AS 'DELETE FROM parks RETURNING name';
        CREATE VIEW clearing AS SELECT cleared() AS name;
    """
    with pytest.raises(Refusal, match="read-only transaction"):
        add(postgresql, PARKS + script, tables="clearing")
    assert postgresql.execute("SELECT count(*) FROM parks") == [(1,)]


@pytest.mark.parametrize("form", ["escaped", "as it is", "parameter"])
def test_the_password_is_never_shown(postgresql, form, capsys, caplog, closed_port):
    postgresql.execute(PARKS)
    url = {
        "escaped": postgresql.url.replace("postgresql:", "postgres:"),
        "as it is": postgresql.bare_url.replace("@", f":{PASSWORD}@"),
        "parameter": f"{postgresql.bare_url}?password={PASSWORD}&sslmode=disable",
    }[form]
    name = postgresql.name
    commands = [("schema", url), ("add", url), ("run", name), ("set", name, "--tables=all"), ("run",), ("schema", name)]
    shown = [shell(capsys, "source", *command) for command in commands]
    shell(capsys, "source", "set", name, "--url", url.replace(str(postgresql.port), str(closed_port)))
    assert running.run_next_due()
    shown += [shell(capsys, "source", "list"), shell(capsys, "source", "show", name), caplog.text]
    assert "Connection refused" in shown[-2]
    assert len(held_by(name)) == 1
    stored = {key: value for key, value in Source.objects.values().get().items() if key != "credentials"}
    assert TELLTALE not in f"{shown} {stored}"


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:{}@127.0.0.1:port/db",
        "postgresql://me:{}/db",
        "postgresql://me:{}?a=b@127.0.0.1/db",
        "postgresql://127.0.0.1/db?pwd={}",
        "postgresql://127.0.0.1/db?password=a&{}",
        "postgresql://127.0.0.1/db;password={}",
        "postgresql:/me:{}@127.0.0.1/db",
        "jdbc:postgresql://127.0.0.1/db?user=me&password={}",
        "mysql://me:{}@127.0.0.1/db",
        "host=127.0.0.1 password={} dbname=db",
    ],
)
def test_a_mistyped_address_is_refused_without_its_password(catalogue, address, capsys):
    for action in ("add", "schema", "show"):
        with pytest.raises(Refusal) as refused:
            shell(capsys, "source", action, address.format(TELLTALE))
        assert TELLTALE not in str(refused.value)


def test_the_password_can_come_from_libpq_and_goes_to_no_other_server(postgresql, monkeypatch, tmp_path, closed_port):
    postgresql.execute(PARKS)
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(file := tmp_path / "pgpass"))
    defining.add(postgresql.bare_url, "town")
    with pytest.raises(Refusal, match="Give the password in the address, in PGPASSWORD"):
        run()
    saved(file, "127.0.0.1:*:*:keeper:" + PASSWORD.replace(":", r"\:")).chmod(0o600)
    run(tables="all")
    monkeypatch.setenv("PGPASSWORD", "wrong")
    with pytest.raises(Refusal, match="password authentication failed"):
        run()
    defining.change("town", Wishes(), postgresql.url)
    defining.change("town", Wishes(), f"{postgresql.bare_url}?sslmode=disable")
    run()
    assert list(by_name()) == ["Green"]
    assert defining.change("town", Wishes(), f"{postgresql.bare_url}?port={closed_port}").credentials == {}
