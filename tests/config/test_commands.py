import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.installation import Installation
from tests.support.worlds import node, osm_file


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    installation = Installation(folder / "data")
    file = osm_file(
        folder / "town.osm",
        node(1, 1, 0, amenity="cafe", name="[bold]Kahvila\u009b31m", opening_hours="24/7"),
        node(2, 0, 0, natural="tree"),
    )
    installation.loading = installation.run("load", file, "--visibility", "private")
    return installation


def test_load_shows_progress_and_ends_with_counts(loaded):
    assert "Reading" in loaded.loading.stderr
    summary = " ".join(loaded.loading.stdout.split())
    assert all(part in summary for part in ("1 places", "0 streets", "1 added", "Skipped 1 objects"))


def test_search_prints_a_table_in_which_a_name_is_only_text(loaded):
    heading, _, row = loaded.run("search", "cafe", "--near", "60.17,24.94").stdout.splitlines()
    assert heading.split() == ["Distance", "Name", "Kind", "Address", "Now"]
    assert " ".join(row.split()) == "56 m [bold]Kahvila 31m Cafe Helsinki, Finland open"


def test_search_takes_a_southern_position_and_prints_json(loaded):
    reply = json.loads(loaded.run("search", "cafe", "--near", "-33.87,151.21", "--json").stdout)
    assert reply["features"][0]["properties"]["distance"] == pytest.approx(15_190_000, rel=0.01)


def test_manage_py_is_the_same_command(loaded):
    manage = [sys.executable, Path(__file__).parents[2] / "manage.py", "source", "list"]
    listed = subprocess.check_output(manage, env=loaded.environment, text=True)
    assert listed == loaded.run("source", "list").stdout
    assert listed.splitlines()[2].split()[:4] == ["town", "osm", "private", "1"]


def test_the_migrations_match_the_models(loaded):
    assert "No changes" in loaded.run("makemigrations", "--check", "--dry-run").stdout


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["load", "missing.osm.pbf"], "There is no file missing.osm.pbf."),
        (["search", "cafe", "--near", "Helsinki"], "--near takes a latitude and a longitude"),
        (["search", "cafe", "--near", "124,60"], "lat: Ensure this value is less than or equal to 90."),
        (["source", "remove", "nothing"], 'There is no source named "nothing".'),
        (["serve", "--port", "99999"], "Cannot listen on 127.0.0.1, port 99999"),
    ],
)
def test_a_failure_is_one_plain_sentence(loaded, arguments, sentence):
    (line,) = loaded.run(*arguments, succeeds=False).stderr.splitlines()
    assert line.startswith(sentence)


def test_a_bad_setting_is_named(installation):
    installation.environment["HEREABOUTS_MAP_STYLE"] = "style.json"
    assert "HEREABOUTS_MAP_STYLE must be" in installation.run("reindex", succeeds=False).stderr


def test_first_commands_may_race(installation):
    racers = [installation.start("search", "Oslo", stdout=subprocess.PIPE) for _ in range(4)]
    assert all("Norway" in racer.communicate()[0] for racer in racers)


def test_a_folder_from_a_later_release_is_left_alone(quick_installation):
    installation = quick_installation()
    installation.run("reindex")
    with closing(sqlite3.connect(installation.data / "catalogue.sqlite")) as database, database:
        database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('catalog', '9999', '2030-01-01')")
    assert "later release" in installation.run("source", "list", succeeds=False).stderr
