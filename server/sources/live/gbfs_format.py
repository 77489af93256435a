"""The parts of GBFS that are read, in the spellings of versions 1, 2 and 3, and what a station has to offer."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

import msgspec

Id = str | int
Latitude = Annotated[float, msgspec.Meta(ge=-90, le=90)]
Longitude = Annotated[float, msgspec.Meta(ge=-180, le=180)]
Count = Annotated[int, msgspec.Meta(le=1_000_000)]
Moment = float | str | None

BIKES, EBIKES, DOCKS = "bikes_available", "ebikes_available", "docks_available"
SCOOTERS, CARS = "scooters_available", "cars_available"
SILENT_STATION_SECONDS = 86_400  # many report only when a bike comes or goes


class Translation(msgspec.Struct):
    text: str


Text = str | list[Translation] | None


class Document(msgspec.Struct):
    data: dict[str, Any]
    last_updated: Moment = None
    ttl: float | None = None


class Feed(msgspec.Struct):
    name: str
    url: str


class System(msgspec.Struct):
    name: Text = None
    url: str | None = None
    attribution_organization_name: Text = None
    attribution_url: str | None = None
    license_id: str | None = None
    license_url: str | None = None


class VehicleType(msgspec.Struct):
    vehicle_type_id: Id
    form_factor: str = "bicycle"
    propulsion_type: str = "human"

    @property
    def keys(self) -> tuple[str, ...]:
        """Those of the status that it counts towards. An e-bike is a bike too."""
        if "bicycle" in self.form_factor:
            return (BIKES, EBIKES) if self.propulsion_type.startswith("electric") else (BIKES,)
        if self.form_factor.startswith(("scooter", "moped")):
            return (SCOOTERS,)
        return (CARS,) if self.form_factor == "car" else ("vehicles_available",)


class Station(msgspec.Struct):
    station_id: Id
    lat: Latitude
    lon: Longitude
    name: Text = None
    address: str | None = None
    post_code: Id | None = None
    capacity: Count | None = None


class Stock(msgspec.Struct):
    vehicle_type_id: Id
    count: Count


class StationStatus(msgspec.Struct):
    station_id: Id
    num_bikes_available: Count | None = None
    num_vehicles_available: Count | None = None
    num_ebikes_available: Count | None = None
    num_docks_available: Count | None = None
    vehicle_types_available: list[Stock] | None = None
    is_installed: bool | None = True
    is_renting: bool | None = True
    is_returning: bool | None = True
    last_reported: Moment = None


class Vehicle(msgspec.Struct):
    lat: Latitude | None = None
    lon: Longitude | None = None
    station_id: Id | None = None
    vehicle_type_id: Id | None = None
    is_reserved: bool | None = False
    is_disabled: bool | None = False


Fleet = Mapping[str, tuple[str, ...]]  # for each type of vehicle, the keys that it counts towards


def texts_of(text: Text) -> list[str]:
    listed = [text] if isinstance(text, str) else [each.text for each in text or ()]
    return list(dict.fromkeys(filter(None, (" ".join(each.split()) for each in listed))))


def seconds_of(moment: Moment) -> float | None:
    """Version 3 writes a time as RFC 3339, and the others as seconds since 1970."""
    if not isinstance(moment, str):
        return moment
    try:
        return float(moment) if moment.isdecimal() else datetime.fromisoformat(moment).timestamp()
    except ValueError:
        return None


def keys_of(vehicle_type: Id | None, fleet: Fleet) -> tuple[str, ...]:
    """Without a type, it is whatever the whole fleet is."""
    kinds = {keys[0] for keys in fleet.values()}
    return fleet.get(str(vehicle_type)) or (tuple(kinds) if len(kinds) == 1 else (BIKES,))


def values_of(status: StationStatus, fleet: Fleet, updated: float | None) -> dict[str, int]:
    """What cannot be rented or returned there is not available. Ages are by the feed's own clock."""
    reported = seconds_of(status.last_reported)
    if reported and updated and updated - reported > SILENT_STATION_SECONDS:
        return {}
    total = status.num_bikes_available if status.num_vehicles_available is None else status.num_vehicles_available
    counts = Counter[str]()
    if fleet and status.vehicle_types_available:
        counts.update(dict.fromkeys((key for keys in fleet.values() for key in keys), 0))
        for stock in status.vehicle_types_available:
            counts.update(dict.fromkeys(keys_of(stock.vehicle_type_id, fleet), stock.count))
    elif total is not None:
        counts[keys_of(None, fleet)[0]] = total
        if status.num_ebikes_available is not None:
            counts[EBIKES] = status.num_ebikes_available
    is_installed = status.is_installed is not False
    values = {key: max(count, 0) * (is_installed and status.is_renting is not False) for key, count in counts.items()}
    if status.num_docks_available is not None:
        values[DOCKS] = max(status.num_docks_available, 0) * (is_installed and status.is_returning is not False)
    return values
