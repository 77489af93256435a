"""Two machines that share nothing but PostgreSQL, Redis and OpenSearch, and a third that is a worker."""

import json
import math
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.installation import Installation, wait_until
from tests.support.parts import UNDER_TEST
from tests.support.people import circle, fix
from tests.support.worlds import HERE, node, osm_file, way

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    first = Installation(tmp_path_factory.mktemp("first") / "data")
    first.environment["HEREABOUTS_WORKERS"] = "1"
    second, third = (first.on_another_machine(tmp_path_factory.mktemp(name)) for name in ("second", "third"))
    with first.serve("--no-demo", "--web-only") as one, second.serve("--no-demo") as other, third.worker():
        yield one, other
        assert "Traceback" not in one.log.read_text() + other.log.read_text()


def test_a_region_that_one_loads_is_searched_and_drawn_by_both_and_leaves_both(servers, tmp_path):
    def load(name):
        street = node(2, -1, 0) + node(3, 1, 0) + way(4, [2, 3], highway="primary", name=f"{name} Street")
        town = osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="cafe", name=name), street)
        servers[0].installation.run("load", town)

    def tile(server):
        (region,) = server.client(None).get("map")["regions"]
        x, y = (HERE.lon + 180) / 360, (1 - math.asinh(math.tan(math.radians(HERE.lat))) / math.pi) / 2
        address = region["tiles"].format(z=14, x=int(x * 2**14), y=int(y * 2**14))
        return address, server.http.get(address).raise_for_status().content

    for name in ("Earlier", "Later"):
        load(name)
        assert [server.search("cafe")[0]["name"] for server in servers] == [name, name]
        assert tile(servers[0]) == tile(servers[1])
        assert f"{name} Street".encode() in tile(servers[1])[1]
    servers[1].installation.run("source", "remove", "town")
    for server in servers:
        assert server.search("cafe", kind="place") == []
        wait_until(lambda data=server.installation.data: not list(data.glob("copies/[0-9]*")))


def test_names_that_one_has_loaded_complete_a_gazetteer_that_the_other_loads(servers, tmp_path):
    (names := tmp_path / "alternateNamesV2.txt").write_text("1\t1\tsv\tLångträsk\t1\t\t\t\t\t\n")
    cells = [1, "Pitkäjärvi", "", "", 60.2, 24.9, "H", "LK", "FI", "", "01", "", "", "", 0, "", 5, "Europe/Helsinki"]
    (dump := tmp_path / "FI.txt").write_text("\t".join(map(str, [*cells, "2024-01-01"])) + "\n")
    for server, file in zip(servers, (names, dump), strict=True):
        server.installation.run("load", file)
    assert servers[0].search("Långträsk", lat=60.2, lon=24.9)[0]["name"] == "Pitkäjärvi"


def test_both_have_one_push_key_even_if_asked_at_once(servers):
    with ThreadPoolExecutor() as threads:
        one, other = threads.map(lambda server: server.client(None).get("push-key"), servers)
    assert one == other


def test_a_subscription_holds_on_the_other_as_soon_as_it_is_made_and_until_it_is_deleted(servers):
    owner = servers[0].add_user("owner")
    van = owner.device()
    van_elsewhere = servers[1].client(van.token)
    with owner.socket("/ws/alerts") as socket:
        for number in range(20):
            id = owner.post("subscriptions", on="enter", device=van.id, **circle())["id"]
            van_elsewhere.post("positions", [fix(0, 1_200 * number), fix(900, 1_200 * number + 600)])
            # Sooner than the socket would look by itself, so Redis has woken it.
            alert = json.loads(socket.recv(timeout=9))
            assert (alert["id"], alert["subscription"]) == (number + 1, id)
            owner.request("DELETE", f"subscriptions/{id}").raise_for_status()


def test_guesses_at_a_password_are_counted_across_both(servers):
    guess = {"name": "nobody", "password": "not the password"}
    statuses = [servers[number % 2].client(None).request("POST", "session", guess).status_code for number in range(10)]
    assert statuses == [401] * 8 + [429] * 2


def test_a_command_that_lacks_the_indexs_address_is_refused_and_search_goes_on(servers, tmp_path):
    forgetful = servers[0].installation.on_another_machine(tmp_path)
    forgetful.environment["HEREABOUTS_OPENSEARCH_URL"] = ""
    assert "HEREABOUTS_OPENSEARCH_URL" in forgetful.run("source", "list", succeeds=False).stderr
    assert servers[0].http.get("/healthz").status_code == 200
    assert "its index in OpenSearch. It uses Redis" in servers[0].log.read_text()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE DATABASE {} ENCODING 'LATIN1' TEMPLATE template0", "must be in UTF-8"),
        ("ALTER DATABASE {} SET default_transaction_read_only = on", "read-only"),
    ],
)
def test_a_database_that_would_fail_later_is_refused_at_once(installation, statement, cause):
    name = installation.environment["HEREABOUTS_DATABASE_URL"].rpartition("/")[2]
    with psycopg.connect(UNDER_TEST.database, autocommit=True) as server:
        if statement.startswith("CREATE"):
            server.execute(f"DROP DATABASE {name}")
        server.execute(statement.format(name))
    assert cause in installation.run("source", "list", succeeds=False).stderr


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://someone:hunter2@127.0.0.1:1/x", "cannot be used"),
        ("postgresql://someone:hunter2%zz@127.0.0.1/x", "cannot be read"),
        ("postgresql://someone:a@hunter2@127.0.0.1/x", "@ as %40"),
        ("postgresql://127.0.0.1:hunter2/b@127.0.0.1/x", "/ as %2F"),
        ("mysql://someone:hunter2@127.0.0.1/x", "starts with postgresql://"),
    ],
)
def test_a_wrong_address_is_named_without_its_password(installation, url, cause):
    installation.environment["HEREABOUTS_DATABASE_URL"] = url
    message = installation.run("source", "list", succeeds=False).stderr
    assert "HEREABOUTS_DATABASE_URL" in message and cause in message and "hunter2" not in message
