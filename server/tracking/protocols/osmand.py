"""The OsmAnd protocol, which Traccar Client and GPSLogger speak too."""

from collections.abc import Mapping
from typing import Any

from server.tracking.fixes import MILLISECONDS_FROM, Draft, number, scaled
from server.tracking.protocols.messages import KILOMETRE_AN_HOUR, KNOT, mapping, renamed

CREDENTIALS = ("id", "deviceid", "device_id")
PARAMETERS = {
    "timestamp": "time",
    "bearing": "course",
    "heading": "course",
    "batt": "battery",
    "hacc": "accuracy",
    **dict.fromkeys((*CREDENTIALS, "location", "kph")),
}
COORDS = {"latitude": "lat", "longitude": "lon", "heading": "course"}
# "_" repeats the message as a query string, credential and all.
LOCATION = {"timestamp": "time", **dict.fromkeys(("coords", "battery", "extras", "_"))}


def credential(fields: Mapping[str, Any]) -> str:
    return next((str(fields[key]) for key in CREDENTIALS if fields.get(key)), "")


def from_parameters(parameters: Mapping[str, str]) -> Draft:
    draft = renamed(parameters, PARAMETERS)
    if "location" in parameters:
        draft["lat"], _, draft["lon"] = parameters["location"].partition(",")
    # Only the OsmAnd app counts milliseconds. It gives metres a second, and its accuracy as `hdop`.
    is_osmand_app = (number(parameters.get("timestamp")) or 0) >= MILLISECONDS_FROM
    if is_osmand_app:
        draft.setdefault("accuracy", draft.pop("hdop", None))
    if "kph" in parameters:
        draft["speed"] = scaled(parameters["kph"], KILOMETRE_AN_HOUR)
    elif not is_osmand_app:
        draft["speed"] = scaled(parameters.get("speed"), KNOT)
    return draft


def from_json(message: Mapping[str, Any]) -> Draft:
    """Traccar Client 9."""
    location = mapping(message.get("location"))
    battery = mapping(location.get("battery"))
    return {
        **mapping(location.get("extras")),
        **renamed(location, LOCATION),
        **renamed(mapping(location.get("coords")), COORDS),
        "battery": scaled(battery.get("level"), 100),
        "charging": battery.get("is_charging"),
    }
