"""Makes a record of a row."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache

from tzfpy import get_tz

from server.catalog.records import Address, Record
from server.enrich import categories
from server.enrich.towns import country_called
from server.geo.cells import Cell
from server.geo.location import Location
from server.language.ontology import ontology
from server.language.tokens import squashed, words
from server.sources.files import address_lines
from server.sources.files.layout import Roles
from server.sources.files.tables import Cells
from server.sources.osm.records import other_ways_to_write
from server.sources.osm.tags import url_of

LONGEST_TEXT = 1_000
GEOCODED = "geocoded"  # the tag that says to what a row's address was found
_OTHER_NAME = re.compile(r"(name|nom|nimi|naam)[:_ ][a-z]{2}|(alt|short|official|int)_name", re.IGNORECASE)
_POSTCODE_AS_A_NUMBER = re.compile(r"(\d{1,2})[ .,]?(\d{3})(?:[.,]0)?")
_OSM_KEYS = frozenset({"amenity", "shop", "tourism", "leisure", "craft", "healthcare", "historic", "office"})
_WORTH_FINDING = ("category", "operator", "text")


class RecordMaker:
    def __init__(
        self, roles: Roles, columns: Sequence[str], kinds_of_all: tuple[str, ...], likely_kinds: tuple[str, ...]
    ) -> None:
        """Every row is of the `kinds_of_all`, and of the `likely_kinds` unless it says otherwise."""
        self._roles, self._kinds_of_all, self._likely_kinds = roles, kinds_of_all, likely_kinds
        self._id, self._name, self._url, self._hours, self._category, self._symbol = (
            roles.get(role, "") for role in ("id", "name", "url", "hours", "category", "symbol")
        )
        self._address = [
            roles.get(role, "") for role in ("address", "number", "suffix", "postcode", "town", "region", "country")
        ]
        self._lines = address_lines.columns_of(roles.get("address", ""), columns)
        self._other_names = [*filter(_OTHER_NAME.fullmatch, columns), *filter(None, [roles.get("brand")])]
        self._texts = [roles[role] for role in _WORTH_FINDING if role in roles]
        self._has_osm_tags = not _OSM_KEYS.isdisjoint(columns)
        self._holds_addresses = "address" in roles and not (
            self._name or self._category or kinds_of_all or likely_kinds
        )

    def stated_address(self, cells: Cells) -> Address:
        street, number, suffix, postcode, town, region, country = (cells.get(column, "") for column in self._address)
        number, postcode = number.removesuffix(".0"), postcode and _ungrouped(postcode)
        if self._lines:
            lines = [cells[column] for column in self._lines if column in cells]
            street, town = address_lines.street_and_town(lines, postcode, town)
        code = found.country_code if country and (found := country_called(country)) else ""
        return Address(street, number + suffix if number and street else "", postcode, town, region, "", code)

    def record(self, cells: Cells, locations: tuple[Location, ...], address: Address, id_prefix: str) -> Record:
        name = cells.get(self._name, "")
        stated_id = cells.get(self._id, "").removesuffix(".0")
        own_id = id_prefix + stated_id if stated_id else _identity(name or address.house, locations[0], address)
        if self._holds_addresses and locations[0].precision:  # no house to locate other addresses by
            name = address.house
        elif self._holds_addresses and any(map(str.isdigit, address.house)):
            other_ways = other_ways_to_write(address, lambda street: ()) if address.house_number else ()
            return Record(
                own_id, "address", address.house, other_ways, tags=cells, address=address, locations=locations
            )
        if hours := cells.get(self._hours):
            cells["opening_hours"] = hours
        other_names = dict.fromkeys(cells[column] for column in self._other_names if column in cells)
        stated_kinds = self._categories(cells, address.country_code)
        return Record(
            source_id=own_id,
            kind="place",
            name=name,
            other_names=tuple(other for other in other_names if other != name) if other_names else (),
            text=" ".join([cells[column] for column in self._texts if _is_prose(cells.get(column, ""))])[:LONGEST_TEXT],
            categories=stated_kinds or self._likely_kinds,
            categories_are_guessed=bool(self._likely_kinds) and not stated_kinds,
            tags=cells,
            address=address,
            url=url_of({"url": cells[self._url]}) if self._url in cells else "",
            locations=locations,
            time_zone=get_tz(*locations[0].point) if hours else "",
        )

    def _categories(self, cells: Cells, country_code: str) -> tuple[str, ...]:
        own = ontology().categories_of(cells) if self._has_osm_tags else ()
        for column in (self._category, self._symbol):
            own = own or (categories.kinds_called(cells[column], country_code) if column in cells else ())
        return _joined(self._kinds_of_all, own)


@lru_cache(maxsize=4_096)
def _joined(kinds_of_all: tuple[str, ...], own: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*kinds_of_all, *own)))


def _ungrouped(postcode: str) -> str:
    """A spreadsheet takes one for a number."""
    found = _POSTCODE_AS_A_NUMBER.fullmatch(postcode)
    return found[1] + found[2] if found else postcode


def _is_prose(text: str) -> bool:
    """A category's id, such as "highway/bus_stop", is not."""
    return bool(text) and text.partition(";")[0] not in ontology().labels


def _identity(name: str, location: Location, address: Address) -> str:
    """From what and where it is, so that it survives a new order of rows and a new telephone number.

    The cell comes first, which keeps neighbours together in the catalogue's index of ids.
    """
    is_geocoded = location.precision > 0
    where = (
        f"{address.house} {address.postcode} {address.town}"
        if is_geocoded
        else f"{location.lon:.5f} {location.lat:.5f}"
    )
    digest = hashlib.blake2b(f"{squashed(words(name))} {where.casefold()}".encode(), digest_size=8).hexdigest()
    return digest if is_geocoded else f"{Cell.at(location.point, 12).key >> 21:06x}{digest}"
