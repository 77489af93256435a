"""OwnTracks in HTTP mode."""

from typing import Any

from server.tracking.fixes import Fix, Unusable, scaled
from server.tracking.protocols.messages import KILOMETRE_AN_HOUR, json_object, renamed

FIELDS = {
    "tst": "time",
    "acc": "accuracy",
    "alt": "altitude",
    "cog": "course",
    "batt": "battery",
    **dict.fromkeys(("_type", "_http", "vel", "topic")),
}


def drafts(body: bytes) -> list[Any]:
    if not body.strip():  # sent when a friend is deleted
        return []
    message = json_object(body)
    if message is None:
        return [Unusable("not a JSON object")]
    if message.get("_type") == "encrypted":
        return [Unusable("encrypted: clear the app's encryption key")]
    # A waypoint's coordinates are a region's. A transition's come again in a location of their own.
    if message.get("_type") != "location":
        return []
    return [renamed(message, FIELDS) | {"speed": scaled(message.get("vel"), KILOMETRE_AN_HOUR)}]


def friend(device: int, owner: str, name: str, fix: Fix) -> list[dict[str, Any]]:
    """A shared device, as the app shows it on its map."""
    identity = {"tid": f"{name[:1].upper()}{device}", "topic": f"owntracks/{owner}/{device}"}
    position = {"lat": fix.lat, "lon": fix.lon, "tst": int(fix.time), "acc": round(fix.accuracy or 0)}
    return [{"_type": "card", "name": f"{name} ({owner})", **identity}, {"_type": "location", **identity, **position}]
