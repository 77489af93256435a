"""Makes and changes sources as the operator describes them, without fetching their data."""

import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from server.accounts.viewers import Visibility
from server.catalog.models import MIRROR, Source
from server.common.errors import Refusal
from server.common.locks import writing
from server.outbound.policy import leads_to_private_host
from server.sources import addresses, events, geofabrik, options, schedule
from server.sources.database import urls
from server.sources.database.detection import DATABASE, is_known_as_a_database
from server.sources.database.notation import check_notation
from server.sources.feeds.choices import check_choices
from server.sources.geonames.layouts import is_postal
from server.sources.names import EVENTS, LONGEST_NAME, checked_name, name_from, source_named
from server.sources.site.choices import check_site_choices, check_stays_closed
from server.sources.types import TYPES, type_named
from server.sources.vicinity import vicinity_of


class Wishes(NamedTuple):
    """What is None stays as it is, or is left to the source's type."""

    type: str | None = None
    visibility: str | None = None
    interval: int | None = None
    live: bool | None = None
    credit: str | None = None
    credit_url: str | None = None
    licence: str | None = None
    options: Mapping[str, Any] = {}


NO_WISHES = Wishes()
_ANY_FEED = re.compile(r"(feeds?|rss2?|atom|index|default|main|basic|active)(\.(rss|atom|rdf|php|ics|html?))?", re.I)


def add(address: str, name: str = "", wishes: Wishes = NO_WISHES) -> Source:
    """It is due at once."""
    given, address = address, usual_address(address)
    source = Source(name=checked_name(name or default_name(address)), address=address, due=time.time())
    take_password(source, given)
    grant(source, wishes)
    with writing():
        if Source.objects.filter(name=source.name).exists():
            raise Refusal(f'There is a source named "{source.name}" already. Give this one another with --name.')
        source.save()
    return source


def change(name: str, wishes: Wishes, address: str | None = None) -> Source:
    with writing():
        source = events.built_in_source() if name == EVENTS else source_named(name)
        if source.type == EVENTS and (address or wishes._replace(visibility=None, options={}) != NO_WISHES):
            raise Refusal("Of the built-in events, only the visibility can be changed.")
        reading, credentials = (source.address, source.type, source.options, source.live), source.credentials
        if address:
            take_password(source, address)
            source.address = addresses.checked_address(address)
        grant(source, wishes)
        _pass_on_visibility(source, wishes.visibility)
        if reading != (source.address, source.type, source.options, source.live):
            source.urgent = False
            source.memory, source.due = {}, time.time() if source.address else None
        elif credentials != source.credentials:
            source.due = time.time()
        elif wishes.interval is not None:
            source.due = schedule.next_due(source)
        source.save()
    return source


def check_is_no_copy(source: Source) -> None:
    if source.type == MIRROR:
        raise Refusal(f'"{source.name}" is a copy of another node\'s source, and changes only with that.')


def take_password(source: Source, given: str) -> None:
    """Out of a database's address as it was given. Call it while the source still has any earlier address."""
    if urls.is_postgresql(given := given.strip()):
        source.credentials = urls.secrets_for(given, urls.Parted(source.address, source.credentials))
    elif urls.is_database(source.address):
        source.credentials = {}


def grant(source: Source, wishes: Wishes) -> None:
    """Refuses what can be seen to be wrong before anything is fetched."""
    check_is_no_copy(source)
    if wishes.type:
        type_named(wishes.type)
    schemes = tuple(scheme for each in TYPES.values() for scheme in each.schemes)
    if "://" in source.address and not source.address.lower().startswith(("http://", "https://", "/", *schemes)):
        raise Refusal(
            "Give a file, geofabrik:REGION, a web address that starts with https:// or http://,"
            " or a database as postgresql://USER@HOST/DATABASE or sqlite:///PATH."
        )
    was_a_database = source.type == DATABASE
    if wishes.credit_url and not addresses.is_web(wishes.credit_url):
        raise Refusal("The credit's link must start with https:// or http://.")
    if wishes.interval and not source.address:
        raise Refusal(f'"{source.name}" has no address to be refreshed from.')
    for field, value in wishes._asdict().items():
        if value is not None and field != "options":
            setattr(source, field, value)
    source.options = options.merged(source.options, wishes.options)
    source.interval_is_fixed |= wishes.interval is not None
    chosen = msgspec.convert(source.options, options.Options)
    vicinity_of(chosen)
    check_choices(chosen)
    check_notation(chosen)
    if urls.is_database(source.address) and wishes.type not in (None, "", DATABASE):
        raise Refusal(f"A database's address is for --type {DATABASE}.")
    if urls.is_database(source.address) or (not source.type and is_known_as_a_database(source.address)):
        source.type = DATABASE
    if source.type == DATABASE and not (was_a_database or wishes.visibility):
        source.visibility = Visibility.PRIVATE  # whoever could see what the source held before
    if not source.visibility and addresses.is_web(source.address) and leads_to_private_host(source.address):
        source.visibility = Visibility.PRIVATE
    if source.type == "site":
        check_site_choices(source.address, chosen)
    check_stays_closed(source)


def _pass_on_visibility(source: Source, visibility: str | None) -> None:
    """To the feeds that it found, except those that the operator has set otherwise."""
    if visibility:
        before = Source.objects.get(pk=source.pk).visibility
        finds = Source.objects.filter(found_by=source, visibility=before)
        finds.exclude(request=schedule.Request.REMOVE).update(visibility=visibility)


def usual_address(text: str) -> str:
    """A region is one source by whichever of its names it is asked for: "geofabrik:MC" is "geofabrik:monaco"."""
    address = addresses.checked_address(text)
    if not address.startswith(addresses.GEOFABRIK) or Source.objects.filter(address=address).exists():
        return address
    return addresses.GEOFABRIK + geofabrik.region_id(address.removeprefix(addresses.GEOFABRIK))


def default_name(address: str) -> str:
    """GeoNames gives a country's places and its postcodes the same file name."""
    if address.startswith(addresses.GEOFABRIK):
        return address.removeprefix(addresses.GEOFABRIK)
    name = name_from(addresses.file_name(address))
    if addresses.is_web(address) and _ANY_FEED.fullmatch(name):
        return (addresses.site_name(address) + urlsplit(address).path.rstrip("/").rpartition("/")[0])[:LONGEST_NAME]
    holds_postcodes = is_postal(Path(address)) if addresses.is_path(address) else "/export/zip/" in address
    return f"{name}-postcodes" if holds_postcodes else name
