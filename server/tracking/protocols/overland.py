"""Overland's batches."""

from typing import Any

from server.tracking.fixes import Unusable, scaled
from server.tracking.protocols.messages import json_object, mapping, position_of, renamed

FIELDS = {"timestamp": "time", "horizontal_accuracy": "accuracy", "battery_level": None, "device_id": None}


def drafts(body: bytes) -> list[Any]:
    """`current` is left out: it runs ahead of a backlog, and comes again in its turn."""
    features = mapping(json_object(body)).get("locations")
    if not isinstance(features, list):
        return [Unusable("not a batch of locations")]
    found = []
    for feature in map(mapping, features):
        properties = mapping(feature.get("properties"))
        if "action" not in properties and properties.get("type") != "trip":
            battery = scaled(properties.get("battery_level"), 100)
            found.append({**renamed(properties, FIELDS), **position_of(feature), "battery": battery})
    return found
