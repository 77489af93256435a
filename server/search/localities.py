"""Which of the areas around a position is its town, region or country."""

from collections.abc import Iterable

from server.catalog.records import Record

COUNTRY_LEVEL = 2
REGION_LEVEL = 4
MUNICIPAL_LEVELS = (7, 8)
SETTLEMENTS = frozenset({"city", "town", "village", "municipality"})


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
