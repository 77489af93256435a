"""What a geocoder's client asks for, and which matches pass its filters."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from server.catalog.records import Entry, Kind
from server.common.errors import Refusal
from server.geo.box import Box, Point
from server.index.terms import Clause
from server.search import weights, written
from server.search.query import Match
from server.search.reverse import OF_ITS_PLACE

PLACE_KINDS: frozenset[Kind] = frozenset({"place", "address", "street", "locality"})
MOST_TURNED_DOWN = 20_000
OSM_IDS = ("node/", "way/", "relation/")


class Bias(NamedTuple):
    """How much distance and fame count, where a client says so."""

    next_door: float = weights.NEXT_DOOR_METRES
    fame: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Sought:
    text: str = ""
    inside: tuple[str, ...] = ()  # names of the localities that it lies in, the smallest first
    postcode: str = ""
    near: Point | None = None
    radius: float | None = None
    box: Box | None = None
    bias: Bias = Bias()  # noqa: RUF009, as it cannot change
    kinds: frozenset[Kind] = PLACE_KINDS
    countries: frozenset[str] = frozenset()
    tests: tuple[Callable[[Entry], bool], ...] = ()
    having: Clause = ()  # terms that whatever passes the tests has, so that the index can leave out the rest
    language: str = ""
    unfinished: bool = False
    with_repeats: bool = False  # a station's platforms, and a house's doors
    limit: int = 10

    def allows(self, match: Match) -> bool:
        entry, address = match.entry, match.entry.record.address
        if match.location is None or (self.countries and address.country_code not in self.countries):
            return False
        if self.postcode and address.postcode and not written.postcode_fits(address.postcode, self.postcode):
            return False
        return all(test(entry) for test in self.tests)


def passing(found: Iterable[Match], sought: Sought) -> Iterator[Match]:
    """It reads on for as long as it takes, or refuses: a short answer must mean that there is no more."""
    turned_down = 0
    seen = set[int | str]()
    for match in found:
        # A place and the address that it carries are one object.
        entry = match.entry
        own_id = entry.record.source_id.removesuffix(OF_ITS_PLACE)
        identity = own_id if own_id.startswith(OSM_IDS) else entry.id
        if identity in seen:
            continue
        if sought.allows(match):
            seen.add(identity)
            yield match
        elif (turned_down := turned_down + 1) > MOST_TURNED_DOWN:
            raise Refusal("The filters turn down too much of what fits. Give more words or a smaller area.")
