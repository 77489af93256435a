"""Fills the data folder that HEREABOUTS_DATA names with users, devices and 100,000 subscriptions. Prints JSON."""

import base64
import json
import os
import random
import sys
from typing import Any

from benchmarks.in_process import set_up
from server.geo.box import Box, Point

REGION = Box(24.0, 60.0, 25.8, 60.9)  # about 100 km each way
DISTRICT = Box(24.9, 60.1, 25.0, 60.2)
RESIDENTS = 50_000  # each subscribes to warnings at home
IN_DISTRICT = 5_000
DEVICES = 1_000
FENCES = 50_000  # half watch one device each, and half the whole fleet
FENCE_METRES = 100
GATE = Point(10.0, 10.0)  # a fence apart from the rest, for timing alerts


def somewhere(chance: random.Random, box: Box) -> Point:
    return Point(chance.uniform(box.west, box.east), chance.uniform(box.south, box.north))


def populate() -> dict[str, Any]:
    """Writes rows in bulk, as the API would write them one by one."""
    from server.accounts import tokens, users
    from server.accounts.models import TokenKind, User
    from server.alerts.definitions import Definition, NamedArea, On, Target
    from server.alerts.models import Subscription
    from server.common.locks import writing
    from server.tracking import devices

    def subscription(owner: User, on: On, centre: Point, radius: float, **target: Any) -> Subscription:
        area = NamedArea({"type": "Point", "coordinates": list(centre)}, radius)
        return Subscription(owner=owner, definition=Definition(Target(on, areas=(area,), **target)).encode())

    def token(user: User) -> str:
        return tokens.issue(user.pk, TokenKind.API, "benchmark")[1]

    chance = random.Random(1)
    with writing():
        fleet, gatekeeper = users.create("fleet", admin=True), users.create("gatekeeper")
        vans = [devices.add(fleet.pk, f"Van {number}", "vans") for number in range(DEVICES)]
        probes = [devices.add(gatekeeper.pk, f"Probe {number}", "probes") for number in range(100)]
        residents = User.objects.bulk_create(User(name=f"resident{number}") for number in range(RESIDENTS))
        beyond = REGION._replace(south=DISTRICT.north + 0.01)
        subscriptions = [
            subscription(user, "match", somewhere(chance, DISTRICT if number < IN_DISTRICT else beyond), 0, q="flood")
            for number, user in enumerate(residents)
        ]
        for number in range(FENCES - 2):
            whom: dict[str, Any] = {"group": "vans"} if number % 2 else {"devices": (chance.choice(vans).pk,)}
            subscriptions.append(subscription(fleet, "enter", somewhere(chance, REGION), FENCE_METRES, **whom))
        subscriptions.append(subscription(gatekeeper, "enter", GATE, FENCE_METRES, group="probes"))
        subscriptions.append(subscription(gatekeeper, "leave", GATE, FENCE_METRES, group="probes"))
        Subscription.objects.bulk_create(subscriptions)
        return {
            "fleet": token(fleet),
            "gatekeeper": token(gatekeeper),
            "vans": [devices.new_token(van) for van in vans],
            "probes": [(probe.pk, devices.new_token(probe)) for probe in probes],
            "district": [token(user) for user in residents[:IN_DISTRICT]],
        }


def give_everyone_push(service: str) -> None:
    from server.accounts.models import User
    from server.alerts.channels.push import public_key
    from server.alerts.models import Channel

    keys = {"p256dh": public_key(), "auth": base64.urlsafe_b64encode(os.urandom(16)).decode()}  # any valid point
    Channel.objects.bulk_create(
        Channel(user_id=user, type="push", url=f"http://{service}/{user}", host=service, options=keys)
        for user in User.objects.filter(name__startswith="resident").values_list("id", flat=True)
    )


if __name__ == "__main__":
    set_up()
    if sys.argv[1:]:
        give_everyone_push(sys.argv[1])
    else:
        print(json.dumps(populate()))
