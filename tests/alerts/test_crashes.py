import random
import threading

import httpx
import psutil
import pytest

from server.common.times import iso
from tests.support.installation import wait_until
from tests.support.people import LONG_AGO, circle, fix

KILLS = 6


@pytest.mark.slow
def test_killing_the_server_loses_no_position_and_neither_loses_nor_doubles_an_alert(installation):
    with installation.serve("--no-demo") as server:
        owner = server.add_user("owner")
        vans = [owner.device() for _ in range(3)]
        for on in ("enter", "leave"):
            owner.post("subscriptions", on=on, devices=[van.id for van in vans], **circle())
    acknowledged = dict.fromkeys(vans, 0)

    def stream(van, url):
        """In and out of the fence, as an app would: what got no answer is sent again."""
        with httpx.Client(base_url=url, headers=van.headers, trust_env=False) as http:
            while True:
                numbers = range(acknowledged[van], acknowledged[van] + 1 + 10 * vans.index(van))
                try:
                    reply = http.post("/api/v1/positions", json=[fix(900 * (n % 2), 600 * n) for n in numbers])
                except httpx.TransportError:
                    return
                reply.raise_for_status()
                acknowledged[van] = numbers.stop

    chance = random.Random(3)
    for _ in range(KILLS):
        with installation.serve("--no-demo") as server:
            goal = acknowledged[vans[0]] + chance.randint(5, 25)
            threads = [threading.Thread(target=stream, args=(van, server.url)) for van in vans]
            for thread in threads:
                thread.start()
            wait_until(lambda goal=goal: acknowledged[vans[0]] >= goal)
            parent = psutil.Process(server.process.pid)
            for process in [parent, *parent.children(recursive=True)]:
                process.kill()
            for thread in threads:
                thread.join()

    with installation.serve("--no-demo") as server:
        owner = server.client(owner.token)

        def everything(path):
            page = owner.get(path)
            return page["results"] + (everything(page["next"].removeprefix(server.url)) if page["next"] else [])

        stored = {van: [position["time"] for position in everything(f"devices/{van.id}/positions")] for van in vans}
        wait_until(lambda: owner.get("alerts?limit=1")["last"] >= sum(map(len, stored.values())))
        alerts = everything("alerts")
    for van, times in stored.items():
        assert len(times) >= acknowledged[van] > 0
        assert times == [iso(LONG_AGO + 600 * number) for number in range(len(times))]
        expected = [("leave" if number % 2 else "enter", time) for number, time in enumerate(times)]
        assert [(alert["on"], alert["time"]) for alert in alerts if alert["device"] == van.id] == expected
    assert [alert["id"] for alert in alerts] == list(range(1, len(alerts) + 1))
