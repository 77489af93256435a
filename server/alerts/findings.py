"""What a subscription has caught."""

from typing import Any, NamedTuple

from server.alerts.registry import Armed
from server.catalog.records import Record
from server.common.times import iso
from server.tracking.models import Device

CANCELLED, CHANGED = "Cancelled", "Changed"


class Tracked(NamedTuple):
    """A device."""

    id: int
    owner: int
    group: str
    name: str

    @classmethod
    def of(cls, device: Device) -> "Tracked":
        return cls(device.pk, device.owner_id, device.group, device.name)


class Finding(NamedTuple):
    subscription: Armed
    time: float  # when it happened
    device: Tracked | None = None
    area: int | None = None
    resource: dict[str, Any] | None = None  # a Feature
    fix_age: float | None = None
    urgent: bool = False
    keys: tuple[str, ...] = ()  # those of the resource's status that were asked about
    turn: str = ""  # "Cancelled", "Changed" or "Now severe", for an event that the subscriber has been told of
    was: Record | None = None  # what is cancelled, as it stood until then
    has_more_dates: bool = False
    notice: tuple[str, str] | None = None  # a title and a text about the server itself, in place of a catch

    @property
    def described(self) -> dict[str, Any]:
        """The resource's properties. A cancellation has overwritten its times, and perhaps its name."""
        found: dict[str, Any] = self.resource["properties"] if self.resource else {}
        if self.was is None:
            return found
        starts, ends = (each and iso(each.timestamp()) for each in (self.was.starts, self.was.ends))
        return found | {"name": self.was.name, "starts": starts, "ends": ends}
