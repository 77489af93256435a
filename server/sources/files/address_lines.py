"""An address that is spread over numbered columns, in which the street may be on any line."""

import re
from collections.abc import Sequence

from server.enrich.towns import towns_called
from server.sources.files.columns import words_of

_PART_OF_A_HOUSE = re.compile(r"\b(units?|flat|suite|ste|apt|room|floor|etage|bat|batiment|box|bp|cs)\b", re.IGNORECASE)


def columns_of(address: str, columns: Sequence[str]) -> list[str]:
    """Those that differ from the address's column only in their number, in order. Empty if it is alone."""

    def stem(column: str) -> list[str]:
        return [word for word in words_of(column) if not word.isdigit()]

    found = sorted((column for column in columns if address and stem(column) == stem(address)), key=words_of)
    return found if found[1:] else []


def street_and_town(lines: list[str], postcode: str, town: str) -> tuple[str, str]:
    if not town:
        town = next((line for line in reversed(lines[1:]) if towns_called(line)), "")
    lines[1:] = [line for line in lines[1:] if line != town and not (postcode and postcode in line)]
    if not (town or postcode):  # one of the lines has them, in a form that only the geocoder takes apart
        return ", ".join(lines), ""
    houses = (line for line in lines if any(map(str.isdigit, line)) and not _PART_OF_A_HOUSE.search(line))
    return next(houses, ", ".join(lines)), town
