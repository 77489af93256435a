"""What an object's tags say it is."""

import re
from collections.abc import Sequence
from enum import StrEnum

from server.catalog.records import Address
from server.language.ontology import ontology

Tags = dict[str, str]


class Role(StrEnum):
    PLACE = "place"
    ADDRESS = "address"
    STREET = "street"
    WATERWAY = "waterway"
    LOCALITY = "locality"


LOCALITY_VALUES = {
    *("country", "state", "region", "province", "county", "district", "municipality", "city", "borough"),
    *("town", "village", "hamlet", "suburb", "quarter", "neighbourhood"),
}
STREET_VALUES = {
    *("motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential", "living_street"),
    *("motorway_link", "trunk_link", "primary_link", "secondary_link", "tertiary_link", "road", "busway"),
    *("service", "pedestrian", "track", "footway", "cycleway", "path", "steps", "bridleway"),
}
WATERWAY_VALUES = {"river", "stream", "canal", "drain", "ditch"}
TRACK_VALUES = {
    *("rail", "light_rail", "subway", "tram", "narrow_gauge", "monorail", "funicular", "miniature", "preserved"),
    *("abandoned", "disused", "razed", "construction", "proposed"),
}

# Worth finding without a name. None stands for every value of the key but those in NOT_USEFUL.
USEFUL: dict[str, set[str] | None] = {
    **dict.fromkeys(("amenity", "craft", "education", "healthcare", "historic", "leisure", "shop", "tourism")),
    "aerialway": {"station"},
    "emergency": {"defibrillator", "phone", "assembly_point", "life_ring"},
    "highway": {"bus_stop", "rest_area", "services", "trailhead"},
    "man_made": {"water_tap"},
    "natural": {"beach", "spring", "cave_entrance"},
    "public_transport": {"platform", "station"},
    "railway": {"station", "halt", "tram_stop", "subway_entrance"},
}
NOT_USEFUL = {"no", "vacant", "parking_space", "garden", "hunting_stand", "boundary_stone"}
CLOSED_TO_THE_PUBLIC = {"private", "no"}

# A closed way with one of these keys is a loop, not an area, unless it says otherwise.
_LINE_KEYS = {"highway", "barrier", "railway", "waterway", "aerialway", "route"}
_AREA_KEYS = {"amenity", "building", "landuse", "leisure", "public_transport", "tourism"}
_BUSINESS_KEYS = {"amenity", "craft", "healthcare", "office", "public_transport", "railway", "shop"}
_LANGUAGE = r"(:[a-z]{2,3}([-_][A-Za-z0-9]+)*)?"
_NAME_KEY = re.compile(rf"((alt|int|loc|nat|official|old|reg|short)_)?name(_\d)?{_LANGUAGE}|brand{_LANGUAGE}")
_OTHER_CURRENT_NAMES = ("official_name", "int_name", "short_name", "loc_name", "alt_name", "brand")
_BARE_SITE = re.compile(r"[\w-]+(\.[\w-]+)+(/\S*)?")


def role_of(tags: Tags) -> Role | None:
    names = [] if _has_closed(tags) else names_of(tags)
    if names:
        if tags.get("place") in LOCALITY_VALUES or (tags.get("boundary") == "administrative" and "admin_level" in tags):
            return Role.LOCALITY
        if tags.get("highway") in STREET_VALUES and not _is_useful(tags):
            return Role.STREET
        if tags.get("waterway") in WATERWAY_VALUES:
            return Role.WATERWAY
        if _is_useful(tags) or (not _is_a_connection(tags) and ontology().categories_of(tags)):
            return Role.PLACE
    elif _is_useful(tags) and not _has_closed(tags) and tags.get("access") not in CLOSED_TO_THE_PUBLIC:
        return Role.PLACE
    if "addr:housenumber" in tags:
        return Role.PLACE if names else Role.ADDRESS
    return None


def _has_closed(tags: Tags) -> bool:
    """An abandoned castle is still a place. An abandoned café is not."""
    out_of_use = "yes" in (tags.get("disused"), tags.get("abandoned"))
    return tags.get("shop") == "vacant" or (out_of_use and not _BUSINESS_KEYS.isdisjoint(tags))


def _is_useful(tags: Tags) -> bool:
    return any(
        tags[key] not in NOT_USEFUL if (values := USEFUL[key]) is None else tags[key] in values
        for key in USEFUL.keys() & tags.keys()
    )


def _is_a_connection(tags: Tags) -> bool:
    """These carry the name of the whole line on each of their many pieces."""
    return (
        tags.get("railway") in TRACK_VALUES
        or tags.get("power") in {"line", "minor_line", "cable"}
        or tags.get("highway") in {"construction", "proposed"}
        or "route" in tags
    )


def is_area(tags: Tags) -> bool:
    """Of a closed way."""
    if "area" in tags:
        return tags["area"] != "no"
    if tags.get("natural") == "coastline":
        return False
    return tags.get("waterway") == "riverbank" or _LINE_KEYS.isdisjoint(tags) or not _AREA_KEYS.isdisjoint(tags)


def names_of(tags: Tags) -> list[str]:
    """Every name that it can be found by."""
    keys = sorted(key for key in tags if ("name" in key or "brand" in key) and _NAME_KEY.fullmatch(key))
    names = [tags.get("name", ""), *(name for key in keys for name in tags[key].split(";"))]
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def shown_name(tags: Tags, languages: Sequence[str] = ()) -> str:
    """Never a former name, nor one in a language that is not spoken there."""
    keys = ("name", *(f"name:{language}" for language in (*languages, "en")), *_OTHER_CURRENT_NAMES)
    return next((tags[key].strip() for key in keys if tags.get(key, "").strip()), "")


def address_of(tags: Tags) -> Address:
    number = tags.get("addr:housenumber", "")
    return Address(
        street=tags.get("addr:street") or (tags.get("addr:place", "") if number else ""),
        house_number=number,
        postcode=tags.get("addr:postcode", ""),
        town=tags.get("addr:city", ""),
        country_code=tags.get("addr:country", ""),
    )


def text_of(tags: Tags) -> str:
    """Words that find a place without being its name."""
    return " ".join(tags[key] for key in ("cuisine", "operator") if key in tags)


def url_of(tags: Tags) -> str:
    site = (tags.get("website") or tags.get("contact:website") or tags.get("url", "")).split(";")[0].strip()
    if site.lower().startswith(("http://", "https://")):
        return site
    return f"https://{site}" if _BARE_SITE.fullmatch(site) else ""
