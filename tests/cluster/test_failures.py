import json
import re
import signal
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, cycle

import httpx
import pytest
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from server.common.times import iso
from tests.support.clusters import whole_cluster
from tests.support.installation import wait_until
from tests.support.people import LONG_AGO, circle, fix
from tests.support.worlds import HERE, away, node, osm_file

pytestmark = pytest.mark.cluster

PATIENCE = 180
PAUSE = 0.03  # between one client's requests, which leaves the servers some of two cores
CAFES = [f"Cafe {number}" for number in range(8)]
AT_HERE = {"lat": HERE.lat, "lon": HERE.lon}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with whole_cluster(folder) as running:
        cafes = [node(number + 1, 20 * number, 0, amenity="cafe", name=name) for number, name in enumerate(CAFES)]
        running.installation.run("load", osm_file(folder / "town.osm", *cafes))
        running.opensearch.wait_until_green()
        yield running


def everything(client, path):
    page = client.get(path)
    return page["results"] + (everything(client, page["next"].removeprefix(client.server.url)) if page["next"] else [])


class Load:
    """Clients that go to both web servers in turn and, like a phone, send again what was not acknowledged."""

    def __init__(self, cluster):
        self._urls, self._has_ended = [machine.server.url for machine in cluster.web], threading.Event()
        self._threads, self._running = ThreadPoolExecutor(16), []
        self.done, self.on_the_socket = Counter(), []

    def repeat(self, name, token, request_for, check=lambda reply: None, pause=PAUSE):
        def client():
            urls = cycle(self._urls)
            with httpx.Client(headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http:
                for number in count():
                    method, path, body = request_for(number)
                    while True:
                        with suppress(httpx.TransportError):
                            reply = http.request(method, f"{next(urls)}/api/v1/{path}", json=body)
                            if reply.status_code != 503:
                                break
                        if self._has_ended.wait(PAUSE):
                            return
                    check(reply.raise_for_status().json())
                    self.done[name] = number + 1
                    if self._has_ended.wait(pause):
                        return

        self._running.append(self._threads.submit(client))

    def listen(self, token):
        def client():
            for url in cycle(self._urls):
                address = f"{url.replace('http', 'ws')}/ws/alerts?after={len(self.on_the_socket)}"
                headers = {"authorization": f"Bearer {token}"}
                with (
                    suppress(OSError, WebSocketException),
                    connect(address, additional_headers=headers, proxy=None) as ws,
                ):
                    while not self._has_ended.is_set():
                        with suppress(TimeoutError):
                            self.on_the_socket.append(json.loads(ws.recv(timeout=0.2))["id"])
                            self.done["socket"] += 1
                if self._has_ended.wait(PAUSE):
                    return

        self._running.append(self._threads.submit(client))

    def go_on(self, *names):
        """Until each of these clients has got some more through."""
        goals = {name: self.done[name] + 5 for name in names}

        def has_got_there():
            for client in self._running:
                assert not client.done(), client.result()
            return all(self.done[name] >= goal for name, goal in goals.items())

        wait_until(has_got_there, PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._has_ended.set()
        for client in self._running:
            client.result()


def test_without_the_index_positions_and_fences_go_on_and_the_rest_catches_up(cluster):
    server = cluster.web[0].server
    driver = server.add_user("driver")
    van = driver.device()
    driver.post("subscriptions", on="enter", device=van.id, **circle())
    driver.post("subscriptions", on="match", q="cafe", device=van.id, radius=100)
    cluster.opensearch.wait_until_green()
    for each in cluster.opensearch.nodes:
        each.process.send_signal(signal.SIGSTOP)  # which is worse than refusing connections
    try:
        van.post("positions", [fix(0, 0), fix(5_000, 7_200, bearing=180)])
        driver.post("events", name="Flea market", **AT_HERE)
        assert [alert["on"] for alert in wait_until(lambda: driver.get("alerts")["results"])] == ["enter"]
        assert driver.request("GET", "search?q=cafe").status_code == 503
    finally:
        for each in cluster.opensearch.nodes:
            each.process.send_signal(signal.SIGCONT)
    assert wait_until(lambda: driver.get("alerts?after=1")["results"], PATIENCE)[0]["title"] == CAFES[0]

    def is_found():
        reply = driver.request("GET", "search?q=flea+market&kind=event")
        return reply.status_code == 200 and reply.json()["features"]

    wait_until(is_found, PATIENCE)


def test_without_redis_alerts_wait_in_the_inbox_and_limits_hold(cluster):
    walker = cluster.web[0].server.add_user("walker")
    phone = walker.device()
    walker.post("subscriptions", on="enter", device=phone.id, **circle())
    with walker.socket("/ws/alerts") as socket:
        cluster.redis.stop()
        try:
            phone.post("positions", fix(0))
            (alert,) = wait_until(lambda: walker.get("alerts")["results"])
            guess = {"name": "walker", "password": "not the password"}
            replies = [each.server.client(None).request("POST", "session", guess) for each in cluster.web * 5]
            assert [reply.status_code for reply in replies] == [401] * 8 + [429] * 2
        finally:
            cluster.redis.start()
        assert json.loads(socket.recv(timeout=60)) == alert


def test_without_the_database_a_request_is_told_to_try_again_and_the_next_one_works(cluster):
    rider = cluster.web[0].server.add_user("rider")
    bike = rider.device()
    cluster.postgres.stop()
    try:
        reply = bike.request("POST", "positions", fix(0))
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
    finally:
        cluster.postgres.start()
    assert bike.post("positions", fix(0))["stored"] == 1


def test_killing_each_part_in_turn_loses_no_write_and_doubles_no_alert(cluster, receiver):
    """It comes last, as it leaves half of the cluster dead."""
    server, elsewhere = cluster.web[0].server, away(50_000, 0)
    owner, watcher = server.add_user("owner", "--admin"), server.add_user("watcher")
    vans, bike = [owner.device() for _ in range(3)], watcher.device()
    for on in ("enter", "leave"):
        owner.post("subscriptions", on=on, devices=[van.id for van in vans], **circle())
        watcher.post("subscriptions", on=on, device=bike.id, **circle())
    owner.post("subscriptions", on="match", q="concert", **circle(100, elsewhere))
    watcher.post("channels", type="webhook", url=f"{receiver.url}/hook")

    def position(number):
        return "POST", "positions", fix(900 * (number % 2), 600 * number)

    def event(number):
        return "POST", "events", {"name": f"Concert {number}", "key": str(number), **elsewhere._asdict()}

    def is_whole(reply):
        assert [each["properties"]["name"] for each in reply["features"]] == CAFES

    with Load(cluster) as load:
        for device in (*vans, bike):
            load.repeat(device.id, device.token, position, pause=0.2 if device is bike else PAUSE)
        load.repeat("events", owner.token, event, pause=0.3)
        search = "GET", f"search?q=cafe&kind=place&lat={HERE.lat}&lon={HERE.lon}", None
        load.repeat("search", owner.token, lambda _: search, is_whole, pause=0.1)
        load.listen(owner.token)
        clients = [*(device.id for device in (*vans, bike)), "events", "search", "socket"]
        load.go_on(*clients)
        for part in (cluster.web[0], cluster.workers[0], cluster.opensearch.nodes[0]):
            part.kill()
            load.go_on(*clients)
            part.start()
            load.go_on(*clients)
        cluster.redis.stop()
        load.go_on(*clients[:-1])
        cluster.redis.start()
        load.go_on(*clients)
        cluster.postgres.stop()
        cluster.postgres.start()
        load.go_on(*clients)
        cluster.opensearch.wait_until_green()
        for part in (cluster.web[1], cluster.workers[1], cluster.opensearch.nodes[1]):
            part.kill()  # which leaves only those that have been killed before
        load.go_on(*clients)

    server = cluster.web[0].server
    owner, watcher = server.client(owner.token), server.client(watcher.token)

    def concerts():
        found, address = [], f"search?q=concert&kind=event&limit=100&lat={elsewhere.lat}&lon={elsewhere.lon}"
        while address:
            page = owner.get(address.removeprefix(server.url))
            found, address = found + [each["properties"]["name"] for each in page["features"]], page["next"]
        return found

    wait_until(lambda: cluster.waiting() == 0, PATIENCE)
    for user, devices in ((owner, vans), (watcher, [bike])):
        alerts = everything(user, "alerts")
        assert [alert["id"] for alert in alerts] == list(range(1, len(alerts) + 1))
        for device in devices:
            times = [each["time"] for each in everything(user, f"devices/{device.id}/positions")]
            assert len(times) >= load.done[device.id]
            assert times == [iso(LONG_AGO + 600 * number) for number in range(len(times))]
            expected = [("leave" if number % 2 else "enter", time) for number, time in enumerate(times)]
            assert [(alert["on"], alert["time"]) for alert in alerts if alert["device"] == device.id] == expected
    told = [alert["title"] for alert in everything(owner, "alerts") if alert["on"] == "match"]
    assert len(told) >= load.done["events"]
    assert told == [f"Concert {number}" for number in range(len(told))]
    assert sorted(concerts()) == sorted(told)
    assert load.on_the_socket == list(range(1, len(load.on_the_socket) + 1))
    messages = defaultdict(set)  # one that a killed worker was sending comes again, under the same id
    for request in receiver.received:
        messages[request.json()["alerts"][0]["id"]].add(request.headers["webhook-id"])
    assert {alert: len(ids) for alert, ids in messages.items()} == {alert["id"]: 1 for alert in alerts}
    print(f"Acknowledged: {dict(load.done)}. Webhooks repeated: {len(receiver.received) - len(messages)}")
    for log in cluster.installation.data.parent.glob("machine*/*.log"):
        assert not re.search("cafe|concert|_msearch|s3cr", log.read_text(), re.IGNORECASE), log.read_text()
