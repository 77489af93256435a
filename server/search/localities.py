"""Which of the areas around a position is its town, region or country, and how they nest."""

from collections.abc import Iterable

from server.catalog.records import Record

POSTCODE = "place/postcode"  # a category
COUNTRY_LEVEL = 2
REGION_LEVEL = 4
MUNICIPAL_LEVELS = (7, 8)
SETTLEMENTS = frozenset({"city", "town", "village", "municipality"})

# Where something stands in an address, on the scale that geocoders share: twice the level of a boundary.
COUNTRY, STATE, COUNTY, MUNICIPALITY, TOWN, SUBURB, QUARTER = 4, 8, 12, 14, 16, 20, 22
VILLAGE = 19  # one that is not the centre of its municipality
MAJOR_STREET, MINOR_STREET, HOUSE = 26, 27, 30
_RANK_OF_PLACE = {
    "country": COUNTRY,
    **dict.fromkeys(("state", "province", "region"), STATE),
    **dict.fromkeys(("county", "district"), COUNTY),
    "municipality": MUNICIPALITY,
    **dict.fromkeys(("city", "town", "village"), TOWN),
    "borough": 18,
    **dict.fromkeys(("suburb", "hamlet"), SUBURB),
    "postcode": SUBURB + 1,
    "quarter": QUARTER,
    "neighbourhood": 24,
}
_WORD_FOR_LEVEL = {
    2: "country", 3: "region", 4: "state", 5: "state_district", 6: "county", 7: "municipality", 8: "city",
    9: "city_district", 10: "suburb", 11: "neighbourhood", 12: "city_block",
}  # fmt: skip
_MINOR_STREETS = frozenset({"service", "cycleway", "path", "footway", "steps", "bridleway"})


def admin_level(record: Record) -> int | None:
    level = record.tags.get("admin_level", "")
    return int(level) if record.tags.get("boundary") == "administrative" and level.isdecimal() else None


def town_among(areas: Iterable[Record]) -> Record | None:
    """The smallest municipality, or area that is a settlement: cities sit at every level, as Berlin does at 4."""
    towns = [
        (level, record)
        for record in areas
        if (level := admin_level(record) or MUNICIPAL_LEVELS[-1]) <= MUNICIPAL_LEVELS[-1]
        and (admin_level(record) in MUNICIPAL_LEVELS or record.tags.get("place") in SETTLEMENTS)
    ]
    return max(towns, key=lambda pair: pair[0])[1] if towns else None


def at_level(areas: Iterable[Record], level: int) -> Record | None:
    return next((record for record in areas if admin_level(record) == level), None)


def country_code_of(record: Record) -> str:
    codes = (record.tags.get(key) for key in ("ISO3166-1:alpha2", "ISO3166-1", "ISO3166-2"))
    return next((code[:2].upper() for code in codes if code), "")


def place_type(record: Record) -> str:
    """Of a locality, as in "village". Empty for a mere boundary."""
    stated = record.tags.get("place") or next(iter(record.categories), "").removeprefix("place/")
    return stated if stated in _RANK_OF_PLACE else ""


def rank_of(record: Record) -> int:
    if record.kind == "street":
        highway = record.tags.get("highway", "")
        return MINOR_STREET if highway in _MINOR_STREETS or highway.endswith("_link") else MAJOR_STREET
    if record.kind != "locality":
        return HOUSE
    level, by_type = admin_level(record), _RANK_OF_PLACE.get(place_type(record))
    if level is None:
        return by_type or TOWN
    by_level = 2 * min(max(level, COUNTRY_LEVEL), max(_WORD_FOR_LEVEL))
    # Berlin is a city at a state's level, but Monaco is a country first.
    return max(by_level, by_type or 0) if by_level > COUNTRY else COUNTRY


def word_for(record: Record) -> str:
    """What an address calls this locality."""
    rank = rank_of(record)
    word = place_type(record) if rank > COUNTRY else ""
    return _WORD_FOR_LEVEL[rank // 2] if word in ("", "region") else word
