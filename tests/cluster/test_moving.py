"""`move`, and backups into and out of a cluster. The tests follow one installation, in order."""

import json
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from zipfile import ZipFile

import psycopg
import pytest

from server.common.sql import indexable
from server.config.backups.contents import CATALOGUE
from tests.support.folders import downgrade, town, truth_in
from tests.support.installation import Installation, wait_until
from tests.support.parts import EMBEDDED
from tests.support.people import circle, fix

pytestmark = pytest.mark.cluster

LONG_ID = "".join(map(chr, range(0x4E00, 0x5E00)))


def sql(installation, query):
    with psycopg.connect(installation.environment["HEREABOUTS_DATABASE_URL"], autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else None


def left_alone(installation):
    """PostgreSQL notices a moment later that a process has ended."""
    others = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'hereabouts%'"
    wait_until(lambda: not sql(installation, others))
    return installation


def rows_in(catalogue):
    def plain(value):
        return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value

    with closing(sqlite3.connect(catalogue)) as file:
        file.row_factory = lambda cursor, row: {key: plain(v) for key, v in dict(sqlite3.Row(cursor, row)).items()}
        names = {row["name"] for row in file.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        names -= {"django_migrations", "index_ledger", "sqlite_sequence"}
        found = {name: file.execute(f"SELECT * FROM {name} ORDER BY 1").fetchall() for name in names}
        ids = file.execute("SELECT * FROM sqlite_sequence WHERE seq > 0 ORDER BY 1").fetchall()
    return {name: rows for name, rows in found.items() if rows} | {"ids": [id for id in ids if id["name"] in names]}


def catalogue_in(archive):
    with ZipFile(archive) as files:
        return files.extract(CATALOGUE, archive.with_suffix(""))


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """Of an earlier release, with one alert given and the position that causes a second still queued."""
    folder = tmp_path_factory.mktemp("embedded")
    installation = Installation(folder / "data", parts=EMBEDDED)
    installation.environment["HEREABOUTS_WORKERS"] = "1"
    installation.run("load", town(folder))
    with installation.serve("--web-only") as server:
        owner = server.add_user("owner", "--admin")
        van = owner.device()
        for on in ("enter", "leave"):
            owner.post("subscriptions", on=on, device=van.id, **circle())
        with installation.worker():
            van.post("positions", [fix(500, 0), fix(0, 600)])
            wait_until(lambda: owner.get("alerts")["results"])
        van.post("positions", fix(500, 1_200))
        installation.last_device = owner.device("Sold").id
        owner.request("DELETE", f"devices/{installation.last_device}")
        installation.token, installation.van, installation.push_key = owner.token, van.token, owner.get("push-key")
        installation.office = server.search("posti")[0]["id"]
        installation.while_serving = on_a_cluster(installation).run("move", succeeds=False)
    downgrade(installation, "monitoring", "zero")
    (installation.data / "uploads").mkdir(exist_ok=True)
    (installation.data / "uploads/1").write_bytes(bytes(range(256)) * 20_000)
    with closing(sqlite3.connect(installation.data / CATALOGUE)) as file, file:
        odd = ("a\0b", json.dumps({"k\0": ["\ud800", "\\u0000", "\N{GHOST}"]}), float("inf"), 2**40)
        file.execute("UPDATE catalog_source SET error = ?, memory = ?, due = ?, interval = ?", odd)
        file.execute("UPDATE tracking_device SET name = ?", ["long" * 100])
        page = "INSERT INTO catalog_crawledpage (id, key, facts, contents, source) VALUES (7, ?, '', x'00ff5c', 1)"
        file.execute(page, [LONG_ID])
    return installation


def on_a_cluster(installation):
    cluster = Installation(installation.data)
    cluster.environment["HEREABOUTS_WORKERS"] = "1"
    return cluster


@pytest.fixture(scope="module")
def moved(embedded, tmp_path_factory):
    """As another machine sees it."""
    cluster, before = on_a_cluster(embedded), truth_in(embedded.data)
    said = cluster.run("move").stdout
    assert truth_in(embedded.data) == before
    machine = cluster.on_another_machine(tmp_path_factory.mktemp("machine"))
    machine.said, machine.archive = said, machine.data.with_name("backup.zip")
    machine.run("backup", machine.archive)
    return machine


def test_every_row_id_and_file_makes_the_round_trip(embedded, moved):
    expected = rows_in(embedded.data / CATALOGUE)
    expected["catalog_source"][0] |= {"error": "a\ufffdb", "memory": {"k\ufffd": ["\ufffd", "\\u0000", "\N{GHOST}"]}}
    expected["catalog_crawledpage"][0]["key"] = indexable(LONG_ID)
    assert rows_in(catalogue_in(moved.archive)) == expected
    assert moved.said.count("changed to fit") == 3
    with ZipFile(moved.archive) as archive:
        for name, content in truth_in(embedded.data).items():
            assert name == CATALOGUE or archive.read(name) == content


def test_users_notice_nothing_and_a_backup_under_load_leads_out_again(embedded, moved, tmp_path):
    assert sql(moved, "SELECT 1 FROM storage_storedfile WHERE name = 'tiles/1.mbtiles'")
    with moved.serve() as server:
        owner, van, done = server.client(embedded.token), server.client(embedded.van), threading.Event()
        assert server.search("posti")[0]["id"] == embedded.office
        assert owner.get("push-key") == embedded.push_key
        assert owner.device("New").id > embedded.last_device
        alerts = wait_until(lambda: len(found := owner.get("alerts")["results"]) > 1 and found)
        assert [(alert["id"], alert["on"]) for alert in alerts] == [(1, "enter"), (2, "leave")]

        def report():
            while van.post("positions", fix(500)) and not done.is_set():
                pass

        (reporter := threading.Thread(target=report)).start()
        try:
            moved.run("backup", archive := tmp_path / "busy.zip")
        finally:
            done.set()
            reporter.join()
        elsewhere = moved.on_another_machine(tmp_path / "elsewhere")
        assert "Stop it first" in elsewhere.run("restore", archive, "--force", succeeds=False).stderr
    tables = rows_in(catalogue_in(archive))
    assert tables["tracking_device"][0]["last_report"] == tables["tracking_position"][-1]["report"]  # of one moment
    out = Installation(tmp_path / "out", parts=EMBEDDED)
    out.run("restore", archive)
    assert "Posti" in out.run("search", "post office").stdout


def test_move_refuses_a_folder_in_use_a_cluster_with_data_and_no_target(embedded, moved):
    assert "Stop it first" in embedded.while_serving.stderr
    assert "HEREABOUTS_DATABASE_URL" in embedded.run("move", succeeds=False).stderr
    assert "`hereabouts move`" in on_a_cluster(embedded).run("user", "list", succeeds=False).stderr
    assert "no embedded installation" in moved.run("move", succeeds=False).stderr
    again = on_a_cluster(embedded)
    again.environment = {**left_alone(moved).environment, "HEREABOUTS_DATA": str(embedded.data)}
    assert "--force" in again.run("move", succeeds=False).stderr


def test_a_failure_halfway_changes_nothing(embedded, moved, tmp_path):
    broken = moved.on_another_machine(tmp_path)
    broken.data.mkdir()
    with closing(sqlite3.connect(shutil.copy(embedded.data / CATALOGUE, broken.data))) as file, file:
        file.execute("DELETE FROM accounts_user")  # which leaves tokens without their user
    assert "foreign key" in left_alone(broken).run("move", "--force", succeeds=False).stderr
    assert sql(moved, "SELECT name FROM accounts_user") == [("owner",)]


def test_an_upgrade_is_backed_up_and_that_backup_replaces_a_later_releases_data(moved):
    downgrade(moved, "monitoring", "zero")
    moved.run("user", "add", "newcomer")
    (archive,) = (moved.data / "backups").iterdir()
    with closing(sqlite3.connect(catalogue_in(archive))) as file:
        assert not file.execute("SELECT 1 FROM django_migrations WHERE app = 'monitoring'").fetchall()
    sql(moved, "CREATE TABLE catalog_new (a int); CREATE TABLE neighbour (a int); DELETE FROM storage_piece")
    sql(moved, "INSERT INTO django_migrations (app, name, applied) VALUES ('catalog', '9999', now())")

    schema = left_alone(moved).run("restore", archive, "--force").stdout.partition("schema ")[2].partition(".")[0]
    assert sql(moved, "SELECT name FROM accounts_user") == [("owner",)]
    assert sql(moved, f"SELECT name FROM {schema}.accounts_user ORDER BY id") == [("owner",), ("newcomer",)]
    assert sql(moved, f"TABLE {schema}.catalog_new UNION TABLE public.neighbour") == []
    assert sql(moved, "SELECT 1 FROM storage_storedfile WHERE name = 'tiles/1.mbtiles' AND size > 0")
    assert "Posti" in moved.run("search", "post office").stdout


def test_postgresqls_own_dump_holds_everything(embedded, moved, tmp_path):
    copy = Installation(tmp_path / "data")
    source, target = (each.environment["HEREABOUTS_DATABASE_URL"] for each in (moved, copy))
    subprocess.run(["pg_dump", "--format=directory", "--jobs=2", "--file=dump", source], cwd=tmp_path, check=True)
    subprocess.run(["pg_restore", "--no-owner", "--jobs=2", f"--dbname={target}", "dump"], cwd=tmp_path, check=True)
    copy.run("reindex")
    copy.environment["HEREABOUTS_WORKERS"] = "1"
    with copy.serve("--web-only") as server:
        assert server.search("posti")[0]["id"] == embedded.office
        assert server.client(embedded.token).get("push-key") == embedded.push_key
        assert server.client(embedded.token).get("map")["regions"][0]["tiles"]
    assert "Rebuilding" not in moved.run("search", "posti").stderr  # the copy has left its index alone
