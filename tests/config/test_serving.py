import logging
import shutil
import socket
import subprocess

import psutil
import pytest

from fixtures import DEMO_EXTRACT
from server.config.logs import DiscreetFormatter
from tests.support.installation import wait_until
from tests.support.worlds import node, osm_file

STATION = {"lat": 60.1712, "lon": 24.9414}


def test_a_first_start_has_real_cafes(demo_server):
    cafes = demo_server.search("cafe", **STATION)
    distances = [cafe["distance"] for cafe in cafes]
    assert len(cafes) == 20
    assert distances == sorted(distances)
    assert {(cafe["source"], cafe["tags"]["amenity"]) for cafe in cafes} == {("demo", "cafe")}


def test_it_listens_on_loopback_alone(demo_server):
    server = psutil.Process(demo_server.process.pid)
    sockets = [each for process in [server, *server.children()] for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_the_data_folder_is_private(demo_server):
    data = demo_server.installation.data
    assert [path for path in [data, *data.rglob("*")] if path.stat().st_mode & 0o077] == []
    assert len((data / "secret-key").read_text()) >= 50


def test_another_sites_name_for_this_machine_is_refused(demo_server):
    assert demo_server.http.get("/api/v1/search", headers={"host": "attacker.example"}).status_code == 400
    assert demo_server.http.get("/healthz", headers={"host": "localhost:1"}).status_code == 200


def test_no_query_or_position_reaches_the_log(demo_server):
    for path in ("/api/v1/search?q=needle&lat=60.123456&lon=24", "/api/v1/search?lat=needle", "/needle", "/?q=needle"):
        demo_server.http.get(path)
    demo_server.http.get("/tiles/world/10/1000/987")
    log = wait_until(lambda: "/tiles/world" in (text := demo_server.log.read_text()) and text)
    assert "GET /api/v1/search 400" in log
    assert not any(secret in log for secret in ("needle", "60.123456", "1000/987"))


def test_an_exceptions_message_stays_out_of_the_log():
    typed = "need" + "le"
    with pytest.raises(ValueError) as caught:
        float(typed)
    failure = (caught.type, caught.value, caught.tb)
    line = DiscreetFormatter().format(logging.makeLogRecord({"msg": "Failed", "exc_info": failure}))
    assert "ValueError" in line
    assert typed not in line


def test_a_removed_demo_stays_away(quick_installation):
    installation = quick_installation()
    with installation.serve() as server:
        installation.run("source", "remove", "demo")
        assert server.search("cafe", source="demo") == []
    with installation.serve() as server:
        assert server.http.get("/api/v1/map").json()["regions"] == []
        assert server.search("Vaduz")[0]["address"].endswith("Liechtenstein")


def test_commands_work_beside_the_server(installation, tmp_path):
    def cafes():
        # A new connection each time, so that every server process is asked.
        replies = [server.http.get("/api/v1/search?q=cafe", headers={"connection": "close"}) for _ in range(8)]
        return {reply.json()["features"][0]["properties"]["name"] if reply.is_success else 503 for reply in replies}

    installation.run("load", osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="cafe", name="First")))
    with installation.serve() as server:
        assert cafes() == {"First"}  # and so no demo
        installation.run("load", osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="cafe", name="Second")))
        assert cafes() == {"Second"}
        installation.run("reindex")
        assert cafes() == {"Second"}
        shutil.rmtree(installation.data / "index")
        wait_until(lambda: cafes() == {"Second"})


def test_a_killed_load_is_completed_by_the_next(quick_installation):
    installation = quick_installation()
    with installation.start("load", DEMO_EXTRACT, stderr=subprocess.PIPE) as loading:
        next(line for line in loading.stderr if line.startswith("Indexing"))
        loading.kill()
    assert " 0 added" in " " + installation.run("load", DEMO_EXTRACT).stdout.replace("\n", " ")
    assert "Ateneum" in installation.run("search", "ateneum").stdout


def test_a_killed_server_frees_its_port(installation):
    def is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.http.base_url.port)) != 0

    with installation.serve("--no-demo") as server:
        assert server.search("cafe", source="demo") == []
        server.process.kill()
        wait_until(is_free)
