"""Polls a GBFS system: its stations are places, and what they have to offer is their status."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from server.catalog.models import Source
from server.catalog.records import Address, Record
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.times import duration
from server.enrich.surroundings import completed, guessed_address
from server.geo.box import Point
from server.geo.location import Location
from server.sources import addresses
from server.sources.job import Job
from server.sources.live import gbfs_feeds, polling
from server.sources.live import gbfs_format as gbfs
from server.sources.live.gbfs_feeds import Feeds
from server.sources.live.gbfs_format import Document, Fleet, texts_of

LONGEST_TTL = 3_600
FROZEN_SECONDS = 2 * LONGEST_TTL
SPOT_DECIMALS, SPOT_METRES = 4, 10


def run(job: Job) -> None:
    job.report.unit = "stations and vehicles"
    feeds = Feeds(job)
    stations, status = feeds.read(gbfs_feeds.STATIONS), feeds.read(gbfs_feeds.STATUS)
    vehicles = feeds.read("vehicle_status", needed=not status) or feeds.read("free_bike_status", needed=not status)
    if (live := status or vehicles) is None or (status and not stations):
        raise Refusal("It lists neither station_information with station_status, nor its free vehicles.")
    _check_that_it_moves(job, [document.last_updated for document in (status, vehicles) if document])
    types = feeds.items(feeds.read(gbfs_feeds.TYPES, needed=False), gbfs.VehicleType, "vehicle_types")
    fleet = {str(each.vehicle_type_id): each.keys for each in types}
    name = _take_credit(job.source, feeds.read(gbfs_feeds.SYSTEM, needed=False))

    updated = gbfs.seconds_of(live.last_updated)
    docked = [_station(each, name, fleet) for each in feeds.items(stations, gbfs.Station, "stations")]
    readings: polling.Readings = {record.source_id: {} for record in docked}
    for each in feeds.items(status, gbfs.StationStatus, "stations"):
        readings[str(each.station_id)] = gbfs.values_of(each, fleet, updated)
    job.stage([*docked, *_spots(feeds.items(vehicles, gbfs.Vehicle, "vehicles", "bikes"), name, fleet, readings)])
    ttl = min(live.ttl or 0, LONGEST_TTL)
    _poll_no_more_often_than(ttl, job)
    polling.commit(job, readings, ttl)


def _station(station: gbfs.Station, system: str, fleet: Fleet) -> Record:
    name, *other_names = texts_of(station.name) or [system]
    point = Point(station.lon, station.lat)
    stated = Address(street=" ".join(texts_of(station.address)), postcode=str(station.post_code or ""))
    return Record(
        source_id=str(station.station_id),
        kind="place",
        name=name,
        other_names=tuple(other_names),
        text=system,
        categories=_categories(gbfs.keys_of(None, fleet)),
        tags={"capacity": str(station.capacity)} if station.capacity else {},
        address=completed(stated, guessed_address(point)),
        locations=(Location(*point),),
    )


def _spots(vehicles: Iterable[gbfs.Vehicle], system: str, fleet: Fleet, readings: polling.Readings) -> Iterator[Record]:
    """Vehicles that stand anywhere change their ids on purpose, so the spot where they stand is the place."""
    spots = defaultdict[Point, Counter[str]](Counter)
    for each in vehicles:
        is_free = not (each.station_id or each.is_reserved or each.is_disabled)
        if is_free and each.lon is not None and each.lat is not None:
            point = Point(round(each.lon, SPOT_DECIMALS), round(each.lat, SPOT_DECIMALS))
            spots[point].update(gbfs.keys_of(each.vehicle_type_id, fleet))
    for point, counts in spots.items():
        readings[own_id := f"spot/{point.lat},{point.lon}"] = counts
        where = (Location(*point, SPOT_METRES),)
        yield Record(
            own_id, "place", system, categories=_categories(counts), address=guessed_address(point), locations=where
        )


def _categories(keys: Iterable[str]) -> tuple[str]:
    return ("amenity/car_sharing" if set(keys) == {gbfs.CARS} else "amenity/bicycle_rental",)


def _take_credit(source: Source, document: Document | None) -> str:
    """Fills in what the operator has left open, and returns the system's name."""
    try:
        system = msgspec.convert(document.data if document else {}, gbfs.System)
    except msgspec.ValidationError as error:
        raise Refusal(f"Its system_information is not GBFS ({error}).") from error
    names = texts_of(system.name)
    links = (url for url in (system.attribution_url, system.url) if url and addresses.is_web(url))
    source.credit = source.credit or next(iter(texts_of(system.attribution_organization_name) + names), "")
    source.credit_url = source.credit_url or next(links, "")
    source.licence = source.licence or system.license_id or system.license_url or ""
    return names[0] if names else ""


def _check_that_it_moves(job: Job, updated: list[gbfs.Moment]) -> None:
    """A server may go on giving out its last snapshot long after the system behind it has died."""
    if job.memory.get("updated") != updated or not any(updated):
        job.memory |= {"updated": updated, "since": time.time()}
    elif (age := time.time() - job.memory["since"]) > FROZEN_SECONDS:
        raise Refusal(f"Its last_updated has not moved for {duration(age)}, so its counts are not believed.")


def _poll_no_more_often_than(ttl: float, job: Job) -> None:
    source = job.source
    if source.interval and source.interval < ttl and not job.mode.dry:
        source.interval = int(ttl)
        job.report.notes.append(f"It asks not to be fetched more often than every {duration(ttl)}.")
        with writing():
            Source.objects.filter(pk=source.pk).update(interval=source.interval)
