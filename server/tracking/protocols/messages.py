"""Forgiving access to what a device sent. An error in reply would block its queue for good."""

from collections.abc import Mapping
from typing import Any

import msgspec

from server.tracking.fixes import Unusable, number

KNOT = 1852 / 3600
KILOMETRE_AN_HOUR = 1 / 3.6


def json_object(body: bytes) -> dict[str, Any] | None:
    try:
        message = msgspec.json.decode(body)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


def unless_null_island(draft: Any) -> Any:
    """A tracker without a fix says 0, 0."""
    is_nowhere = isinstance(draft, dict) and number(draft.get("lat")) == number(draft.get("lon")) == 0
    return Unusable("the tracker had no fix") if is_nowhere else draft


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def renamed(fields: Mapping[str, Any], names: Mapping[str, str | None]) -> dict[str, Any]:
    """Other fields keep their names, and those renamed to None are left out."""
    return {name: value for key, value in fields.items() if (name := names.get(key, key))}


def position_of(feature: Mapping[str, Any]) -> dict[str, Any]:
    coordinates = mapping(feature.get("geometry")).get("coordinates")
    return dict(zip(("lon", "lat", "altitude"), coordinates, strict=False)) if isinstance(coordinates, list) else {}
