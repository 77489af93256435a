"""Through the real command and the real server."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from server.sources.indexing import LEAST_RESOURCES
from tests.support.installation import wait_until
from tests.support.tables import cafes, saved
from tests.support.worlds import node, osm_file

ROWS = LEAST_RESOURCES  # so that a second process indexes them


def count(installation, query="SELECT count(*) FROM catalog_resource"):
    with closing(sqlite3.connect(installation.data / "catalogue.sqlite")) as database:
        return database.execute(query).fetchone()[0]


@pytest.mark.slow
def test_a_killed_load_removes_nothing_and_loading_again_completes_it(quick_installation, tmp_path):
    installation = quick_installation()
    path = saved(tmp_path / "cafes.csv", cafes(100, first=ROWS + 1))
    installation.run("load", path)
    with installation.serve("--no-demo") as server:
        loading = installation.start("load", saved(path, cafes(ROWS)), "--name", "cafes", stderr=subprocess.DEVNULL)
        wait_until(lambda: count(installation) > 100)
        loading.kill()
        loading.wait()
        assert 100 < count(installation) < ROWS
        assert count(installation, f"SELECT count(*) FROM catalog_resource WHERE own_id + 0 > {ROWS}") == 100
        assert server.search(f"Café {ROWS + 1}")[0]["source_id"] == str(ROWS + 1)
        assert "100 removed" in installation.run("load", path, "--name", "cafes").stdout
        assert count(installation) == ROWS
        assert server.search(f"Café {ROWS}")[0]["source_id"] == str(ROWS)
        assert str(ROWS + 1) not in [each["source_id"] for each in server.search(f"Café {ROWS + 1}")]


def test_the_server_keeps_sources_fresh_while_search_goes_on(quick_installation, publisher, tmp_path):
    installation = quick_installation()

    def publish(name):
        return publisher.put(
            "/town.osm", osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="cafe", name=name)).read_bytes()
        )

    with installation.serve("--no-demo") as server:
        installation.run("source", "add", f"{publisher.url}/missing.csv")
        installation.run("source", "add", publish("Before"), "--every", "5s", "--visibility", "public")
        wait_until(lambda: server.search("cafe"))
        publish("After")
        wait_until(lambda: server.search("cafe")[0]["name"] == "After")
        wait_until(lambda: any((installation.data / "tiles").glob("*")))
        assert '"town" has not changed' in installation.run("source", "run", "town").stdout
    assert "missing: missing.csv was not loaded" in installation.run("source", "list").stdout
    assert "1 of 2 sources failed" in installation.run("source", "run", succeeds=False).stderr


def test_a_file_s_text_stays_text_in_the_terminal(quick_installation, tmp_path):
    installation = quick_installation()
    path = saved(tmp_path / "odd\x1b[2J.csv", "[bold]name,lat,lon\n[red]A\x1b]0;x\x07,60.17,24.94\nB,\x1b[2Jx,1\n")
    shown = installation.run("load", path, "--dry-run", "--name", "odd").stdout
    assert "[red]A" in shown
    assert "\x1b" not in shown + installation.run("load", path, "--name", "odd", "--crs", "?", succeeds=False).stderr
