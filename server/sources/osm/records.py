"""Makes one catalogue record from tags and locations."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace
from tzfpy import get_tz

from server.catalog.records import Address, Kind, Record
from server.enrich.surroundings import Surroundings
from server.geo.location import Location
from server.language.ontology import ontology
from server.search import localities
from server.search.world import gazetteer
from server.sources.osm import prominence
from server.sources.osm.tags import Tags, address_of, names_of, shown_name, text_of, url_of

LONGEST_RANGE = 20
_RANGE = re.compile(r"(\d{1,5}) ?[-–] ?(\d{1,5})")
ABOVE_TOWNS = {"country", "state", "region", "province", "county", *localities.SETTLEMENTS}


def bare_record(id: str, kind: Kind, tags: Tags, locations: Sequence[Location]) -> Record:
    """Without what only its surroundings can tell."""
    names = names_of(tags)
    return _named(
        Record(source_id=id, kind=kind, tags=tags, locations=tuple(locations)), names, names[0] if names else ""
    )


def _named(record: Record, names: Sequence[str], shown: str) -> Record:
    return replace(record, name=shown, other_names=tuple(name for name in names if name != shown))


def finished(record: Record, surroundings: Surroundings, street_names: Callable[[str], Sequence[str]]) -> Record:
    tags, position = record.tags, record.locations[0].point
    address = surroundings.complete(address_of(tags), position)
    if record.kind == "address":
        return replace(
            record, name=address.house, other_names=other_ways_to_write(address, street_names), address=address
        )
    if record.names and "name" not in tags:
        shown = shown_name(tags, gazetteer().languages_of(address.country_code))
        record = _named(record, record.names, shown or ("" if record.kind == "place" else record.name))
    if record.kind == "locality":
        return replace(
            record,
            categories=_categories(tags),
            address=_around_locality(record, address),
            url=url_of(tags),
            prominence=prominence.of_locality(tags, record.name, position),
        )
    if record.kind == "street":
        address = replace(address, street=record.name, house_number="")
    return replace(
        record,
        text=text_of(tags),
        categories=_categories(tags),
        address=address,
        url=url_of(tags),
        time_zone=get_tz(*position) if "opening_hours" in tags else "",
        prominence=prominence.of_place(tags, len(record.other_names)),
    )


def other_ways_to_write(address: Address, street_names: Callable[[str], Sequence[str]]) -> tuple[str, ...]:
    """With the number first or last, each number of a list or a range, and the street's other names."""
    numbers = [address.house_number, *re.split(r"\s*[;,]\s*", address.house_number)]
    span = _RANGE.fullmatch(address.house_number)
    # In New York, "12-16" is one house.
    if span and address.country_code != "US" and 0 < (last := int(span[2])) - (first := int(span[1])) <= LONGEST_RANGE:
        numbers += map(str, range(first, last + 1, 1 if (last - first) % 2 else 2))
    names = [f"{number} {address.street}" for number in numbers]
    names += [f"{street} {number}" for street in (address.street, *street_names(address.street)) for number in numbers]
    return tuple(name for name in dict.fromkeys(names) if name != address.house)


def _categories(tags: Tags) -> tuple[str, ...]:
    """A bare family such as "amenity" is kept only for want of better, but any shop is a "shop"."""
    found = ontology().categories_of(tags)
    specific = tuple(category for category in found if "/" in category or category in {"shop", "office"})
    return specific if any(not each.startswith("cuisine/") for each in specific) else found


def _around_locality(record: Record, address: Address) -> Address:
    """A town is not in a town, nor a country in a region."""
    level = localities.admin_level(record)
    if level == localities.COUNTRY_LEVEL or record.tags.get("place") == "country":
        return Address(country_code=localities.country_code_of(record) or address.country_code)
    if (level and level <= localities.MUNICIPAL_LEVELS[-1]) or record.tags.get("place") in ABOVE_TOWNS:
        address = replace(address, town="", region="" if address.region == record.name else address.region)
    return replace(address, street="", house_number="", postcode="")
