"""Positions that a Traccar server forwards as JSON."""

from collections.abc import Mapping
from typing import Any

from server.tracking.fixes import Unusable, scaled
from server.tracking.protocols.messages import KNOT, mapping, renamed


def device_of(message: Mapping[str, Any]) -> tuple[str, str]:
    """The tracker's own id, and its name."""
    device = mapping(message.get("device"))
    unique_id = str(device.get("uniqueId") or "")[:128]
    return unique_id, str(device.get("name") or unique_id)[:100]


def drafts(message: Mapping[str, Any]) -> list[Any]:
    position = mapping(message.get("position"))
    if not position:  # an event, such as a device going offline
        return []
    if position.get("valid") is False:
        return [Unusable("the tracker had no fix")]
    return [
        renamed(mapping(position.get("attributes")), {"batteryLevel": "battery", "battery": "battery_volts"})
        | {"lat": position.get("latitude"), "lon": position.get("longitude"), "time": position.get("fixTime")}
        | {"altitude": position.get("altitude"), "course": position.get("course")}
        | {"accuracy": position.get("accuracy") or None, "speed": scaled(position.get("speed"), KNOT)}
    ]
