import json
import sqlite3
import threading
from contextlib import closing
from zipfile import ZipFile

import pytest

from server.config.backups import contents
from tests.support.folders import downgrade, town, truth_in
from tests.support.installation import Installation
from tests.support.people import circle, fix

DISPOSABLE = {*contents.DERIVED_FOLDERS, contents.OWN_BACKUPS, "address", "downloads", "encoder", "locks", "work"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Backed up while a device reports without pause."""
    folder = tmp_path_factory.mktemp("original")
    installation = Installation(folder / "data")
    installation.run("load", town(folder))
    installation.sensor = json.loads(installation.run("sensor", "add", "till", "--source", "town", "--json").stdout)
    with installation.serve() as server:
        owner = server.add_user("owner")
        van, done = owner.device(), threading.Event()
        owner.post("subscriptions", on="match", q="post office with no wait", **circle(500))
        installation.office = server.search("posti")[0]["id"]
        status = f"resources/{installation.office}/status"
        server.client(installation.sensor["token"]).post(status, values={"wait_minutes": 4})
        installation.token, installation.van, installation.push_key = owner.token, van.id, owner.get("push-key")

        def report():
            while van.post("positions", fix(0)) and not done.is_set():
                pass

        van.post("positions", fix(0))
        (reporter := threading.Thread(target=report)).start()
        installation.archive = folder / "backup.zip"
        installation.run("backup", installation.archive)
        done.set()
        reporter.join()
        installation.while_serving = installation.run("restore", installation.archive, "--force", succeeds=False)
    return installation


def test_a_backup_taken_while_serving_restores_everything(original, installation):
    installation.run("restore", original.archive)
    restored, kept = truth_in(installation.data), truth_in(original.data)
    assert {**restored, contents.CATALOGUE: b""} == {**kept, contents.CATALOGUE: b""}
    with installation.serve() as server, server.client(original.token).socket("/ws/alerts?after=0") as alerts:
        owner = server.client(original.token)
        assert server.search("post office with a short wait")[0]["status"] == {"wait_minutes": 4}
        assert owner.get("push-key") == original.push_key
        assert owner.get(f"devices/{original.van}/positions")["results"]
        assert owner.get("map")["regions"][0]["tiles"]
        server.client(original.sensor["token"]).post(f"resources/{original.office}/status", values={"wait_minutes": 0})
        assert json.loads(alerts.recv(30))["title"] == "Posti"


def test_all_in_a_used_folder_is_either_backed_up_or_known_to_be_disposable(original):
    kept = {*contents.CATALOGUE_FILES, *contents.KEPT_FILES, *contents.KEPT_FOLDERS}
    assert {path.name for path in original.data.iterdir()} <= kept | DISPOSABLE
    assert original.archive.stat().st_mode & 0o077 == 0


def test_restore_never_pulls_the_files_from_under_a_server(original):
    assert "Stop it first" in original.while_serving.stderr


def test_restore_replaces_data_only_when_told_to_and_keeps_it_aside(original, installation):
    installation.run("user", "add", "newcomer")
    before = truth_in(installation.data)
    assert "--force" in installation.run("restore", original.archive, succeeds=False).stderr
    assert truth_in(installation.data) == before
    installation.run("restore", original.archive, "--force")
    assert installation.run("user", "list").stdout.split()[-1] == "owner"
    (set_aside,) = (installation.data / "backups").iterdir()
    assert truth_in(set_aside) == before


def test_restore_mends_a_folder_whose_catalogue_is_ruined(original, installation):
    installation.data.mkdir()
    (installation.data / "catalogue.sqlite").write_bytes(b"ruined" * 1_000)
    installation.run("restore", original.archive, succeeds=False)
    installation.run("restore", original.archive, "--force")
    assert "Posti" in installation.run("search", "post office").stdout


def test_an_unusable_archive_harms_nothing(original, installation, tmp_path):
    whole = original.archive.read_bytes()
    with ZipFile(original.archive) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files[contents.MANIFEST])
    (later := tmp_path / "later.sqlite").write_bytes(files[contents.CATALOGUE])
    with closing(sqlite3.connect(later)) as database, database:
        database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('catalog', '9999', '2030-01-01')")

    def zipped(entries):
        with ZipFile(path := tmp_path / "made.zip", "w") as archive:
            for name, content in entries.items():
                archive.writestr(name, content)
        return path.read_bytes()

    middle, outside = len(whole) // 2, {**manifest, "files": [*manifest["files"], "extracts/../../x"]}
    cases = [
        (whole[:middle], "cut short or damaged"),
        (whole[:middle] + bytes(64) + whole[middle + 64 :], "cut short or damaged"),
        (b"", "not a backup"),
        (zipped({"holiday.jpg": b"x"}), "not a backup"),
        (zipped({**files, contents.MANIFEST: json.dumps(outside), "extracts/../../x": b"x"}), "not a backup"),
        (zipped({**files, contents.CATALOGUE: b"no database" * 100}), "damaged"),
        (zipped({**files, contents.CATALOGUE: later.read_bytes()}), "later release"),
    ]
    installation.run("user", "add", "newcomer")
    before = truth_in(installation.data)
    for content, reason in cases:
        (path := tmp_path / "bad.zip").write_bytes(content)
        assert reason in installation.run("restore", path, "--force", succeeds=False).stderr.splitlines()[-1]
        assert truth_in(installation.data) == before


def test_backup_replaces_only_an_earlier_backup(installation, tmp_path):
    installation.run("user", "add", "owner")
    (letter := tmp_path / "letter.txt").write_text("Dear all")
    for target in (letter, tmp_path, tmp_path / "missing/backup.zip", installation.data / "catalogue.sqlite"):
        installation.run("backup", target, succeeds=False)
    assert letter.read_text() == "Dear all"
    for _ in range(2):
        installation.run("backup", tmp_path / "backup.zip")


def test_an_upgrade_takes_a_backup_first_or_does_not_happen(installation, tmp_path):
    installation.run("load", town(tmp_path))
    assert not (installation.data / "backups").exists()
    downgrade(installation, "catalog", "0001")
    (installation.data / "backups").write_text("in the way")
    assert "was not upgraded" in installation.run("search", "posti", succeeds=False).stderr
    (installation.data / "backups").unlink()
    assert "Posti" in installation.run("search", "posti").stdout

    (archive,) = (installation.data / "backups").iterdir()
    with ZipFile(archive) as files, closing(sqlite3.connect(files.extract(contents.CATALOGUE, tmp_path))) as database:
        assert database.execute("SELECT name FROM django_migrations WHERE app = 'catalog'").fetchall() == [
            ("0001_initial",)
        ]
    elsewhere = Installation(tmp_path / "elsewhere")
    elsewhere.run("restore", archive)
    assert "Posti" in elsewhere.run("search", "posti").stdout
