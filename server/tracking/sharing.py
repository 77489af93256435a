"""Who may see a device's positions, and which of them."""

import math
import time
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from server.accounts.models import User
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.sql import rows
from server.tracking.fixes import Fix
from server.tracking.models import Device, Share

SHARED_FIELDS = ("lat", "lon", "time", "accuracy", "speed", "course", "altitude", "battery")


class Window(NamedTuple):
    """The part of a device's history that one user sees."""

    since: float = -math.inf
    after_report: int = -1

    def shows(self, fix: Fix | None) -> bool:
        """Neither what was stored before a share began, nor an older backlog that arrives after."""
        return fix is not None and fix.time >= self.since and fix.report > self.after_report

    def tell(self, fix: Fix) -> dict[str, Any]:
        """Apps add such things as the name of the Wi-Fi network, which are for the owner alone."""
        fields = fix.as_json()
        return fields if self is EVERYTHING else {key: fields[key] for key in SHARED_FIELDS if key in fields}


EVERYTHING = Window()


class Sight(NamedTuple):
    device: Device
    window: Window

    @property
    def is_owner(self) -> bool:
        return self.window is EVERYTHING

    @property
    def latest(self) -> Fix | None:
        fix = Fix.decode(self.device.latest)
        return fix if self.window.shows(fix) else None


def current_shares() -> QuerySet[Share]:
    return Share.objects.filter(Q(until=None) | Q(until__gt=time.time()))


def sights_of(user: int, devices: list[int] | None = None) -> list[Sight]:
    """The user's own devices and then those shared with them, or only these among them."""
    own = Device.objects.filter(owner=user).select_related("owner").order_by("pk")
    own = own if devices is None else own.filter(pk__in=devices)
    shared = [sight for sight in shared_with(user) if devices is None or sight.device.pk in devices]
    return [Sight(device, EVERYTHING) for device in own] + shared


def shared_with(user: int) -> list[Sight]:
    shares = current_shares().filter(user=user).select_related("device__owner").order_by("device")
    return [Sight(share.device, Window(share.since, share.after_report)) for share in shares]


def latest_positions(user: int) -> dict[int, tuple[Fix, Window]]:
    """By device. A live view asks at every movement, so a fleet's own devices are read without the ORM."""
    own = rows("SELECT id, latest FROM tracking_device WHERE owner_id = %s", user)
    return {
        **{device: (fix, EVERYTHING) for device, latest in own if (fix := Fix.decode(latest))},
        **{sight.device.pk: (fix, sight.window) for sight in shared_with(user) if (fix := sight.latest)},
    }


def audience_of(device: int, owner: int) -> dict[int, Window]:
    query = (
        "SELECT user_id, since, after_report FROM tracking_share WHERE device_id = %s AND (until IS NULL OR until > %s)"
    )
    return {owner: EVERYTHING} | {user: Window(*window) for user, *window in rows(query, device, time.time())}


def share(device: Device, user: User, until: float | None) -> Share:
    """Sharing again only moves the end."""
    if user.pk == device.owner_id:
        raise Refusal("You see your own device already.")
    with writing():
        device.refresh_from_db()
        # Many devices give their time in whole seconds.
        start = {"since": math.floor(time.time()), "after_report": device.last_report}
        shared = current_shares().filter(device=device, user=user).first()
        if shared is None:
            Share.objects.filter(device=device, user=user).delete()
            shared = Share(device=device, user=user, **start)
        shared.until = until
        shared.save()
    return shared


def live_topic(user: int) -> str:
    return f"live-{user}"
