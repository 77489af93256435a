"""What a subscription has caught, and how that is put into words."""

from typing import Any, NamedTuple

from server.alerts import particulars
from server.alerts.registry import Armed
from server.catalog.records import Record
from server.common.times import duration, iso, moment
from server.tracking.models import Device

LONGEST_TEXT = 300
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

    @property
    def described(self) -> dict[str, Any]:
        """The resource's properties. A cancellation has overwritten its times, and perhaps its name."""
        found: dict[str, Any] = self.resource["properties"] if self.resource else {}
        if self.was is None:
            return found
        starts, ends = (each and iso(each.timestamp()) for each in (self.was.starts, self.was.ends))
        return found | {"name": self.was.name, "starts": starts, "ends": ends}

    def as_json(self, number: int, now: float) -> dict[str, Any]:
        subscription = self.subscription
        area = None if self.area is None else subscription.target.areas[self.area].name or None
        title, text = self._words(area or subscription.definition.name)
        return {
            "id": number,
            "subscription": subscription.id,
            "on": subscription.target.on,
            "time": iso(self.time),
            "created": iso(now),
            "title": title,
            "text": text[:LONGEST_TEXT],
            "urgent": self.urgent,
            "device": self.device and self.device.id,
            "area": area,
            "fix_age": None if self.fix_age is None else round(self.fix_age, 1),
            "resource": self.resource,
        }

    def _words(self, area: str) -> tuple[str, str]:
        """Never coordinates: these words go to third parties' notification services."""
        target, device = self.subscription.target, self.device.name if self.device else ""
        if self.resource:
            found = self.described
            title = found["name"] or found["label"]
            title = f"{self.turn}: {title}" if self.turn else title
            where = f"near {device}" if device else f"in {area or 'your area'}"
            if found["kind"] == "event":
                return title, self._of_an_event(where[0].upper() + where[1:])
            if found["kind"] == "page" or found["tags"].get("feed"):
                return title, _of_an_item(found, where)
            return title, ". ".join([f"{found['label']} {where}", *(_in_words(key, found) for key in self.keys)])
        area = area or "the area"
        last_fix = "" if self.fix_age is None else f"Its last position was {duration(self.fix_age)} old."
        titles = {
            "enter": f"{device} entered {area}",
            "leave": f"{device} left {area}",
            "dwell": f"{device} has been in {area} for {duration(target.seconds)}",
            "silent": f"{device} has not reported for {duration(target.seconds)}",
        }
        return titles[target.on], last_fix

    def _of_an_event(self, where: str) -> str:
        """As in "Official, from the Met Office. Severe. York. Until Thu 31 Dec 16:00. Take care."."""
        found, geometry = self.described, self.resource and self.resource["geometry"]
        is_lifted = self.turn == CANCELLED and (found["official"] or "identifier" in found["tags"])
        when = (
            ""
            if is_lifted
            else particulars.when(found, geometry["coordinates"] if geometry else None, moment(self.time))
        )
        facts = [
            "" if is_lifted else (found["severity"] or "").capitalize(),
            particulars.where(found, where),
            when + ", and other dates" * self.has_more_dates,
            *(_in_words(key, found) for key in self.keys),
        ]
        said = ". ".join(filter(None, facts))
        if not found.get("author"):
            return f"{said}. From {found['tags'].get('feed') or found['source']}."
        standing = "Official" if found["official"] else "Unofficial"
        return f"{standing}, from {found['author']}. {said}. {found['text']}".strip()


def _of_an_item(properties: dict[str, Any], where: str) -> str:
    """As in "Cagliari, Italy. From L'Unione Sarda."."""
    place = properties["address"] or where[0].upper() + where[1:]
    return f"{place}. From {properties['tags'].get('feed') or properties['source']}."


def _in_words(key: str, properties: dict[str, Any]) -> str:
    value, by = properties["status"][key], properties["status_reports"][key]["by"]
    shown = ("no", "yes")[value] if isinstance(value, bool) else value
    return f"{key.replace('_', ' ').capitalize()}: {shown}{', says a person' * (by == 'person')}"
