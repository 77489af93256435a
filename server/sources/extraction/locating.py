"""Checks an address against the gazetteer, and finds where it is."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from geonames import Place, name_key
from server.catalog.models import Source
from server.catalog.records import Address
from server.enrich.geocoding import SAME_TOWN_METRES, Geocoder, NotFound
from server.enrich.towns import towns_called
from server.geo.box import Point
from server.geo.location import Location
from server.search.world import gazetteer
from server.sources.extraction import postcodes
from server.sources.extraction.finding import Find
from server.sources.extraction.localities import CITY_POPULATION
from server.sources.extraction.patterns import Written
from server.sources.feeds.choices import Home
from server.sources.feeds.placing import LEAST_HOME_METRES
from server.sources.feeds.profile import country_of_domain
from server.sources.feeds.records import TOWN_METRES, address_of

FURTHEST_FROM_ITS_TOWN = 60_000  # metres, for stated coordinates
MOST = 0.75  # of a page's towns, which then tell its country
TOWNS_THAT_OUTWEIGH_A_HOME = 3
MISFIT, UNKNOWN_TOWN = "the postcode does not fit the town", "the gazetteer has no such town there"
FAR_OFF = "the stated coordinates are far from the town"


class Likely(NamedTuple):
    """What the site and the page suggest, where an address does not say."""

    country_code: str = ""
    language: str = ""

    @classmethod
    def of(cls, home: Home, url: str, finds: Sequence[Find] = (), language: str = "") -> "Likely":
        towns = {find.address._replace(start=0, end=0, street="", core="") for find in finds if find.address.town}
        codes = Counter(filter(None, (each.country_code or _only_country(_towns(each, "")) for each in towns)))
        of_most = next((code for code, count in codes.items() if count > MOST * codes.total()), "")
        if codes[of_most] >= TOWNS_THAT_OUTWEIGH_A_HOME:
            return cls(of_most, language)
        return cls(home.country_code or country_of_domain(urlsplit(url).hostname or "") or of_most, language)


class Whereabouts(NamedTuple):
    address: Address
    locations: tuple[Location, ...] = ()
    level: str = ""
    doubt: str = ""


class Locator:
    def __init__(self, source: Source, home: Home) -> None:
        self._geocoder = Geocoder(source, "", home.centre.point if home.centre else None)
        centre = home.centre if home.centre and home.centre.box.radius <= TOWN_METRES else None
        self._home_spot = centre and Location(*centre.point, round(max(centre.box.radius, LEAST_HOME_METRES)))
        self._home_town = address_of([centre]).town if centre else ""
        self._located = lru_cache(maxsize=4_096)(self._locate)

    def whereabouts(self, find: Find, likely: Likely) -> Whereabouts:
        found = self._located(find.address._replace(start=0, end=0), likely)
        if not find.locations:
            return found
        towns = _towns(find.address, likely.country_code)
        nearest = min((_metres(find.locations[0], town) for town in towns), default=0)
        if found.locations and find.address.postcode and nearest > FURTHEST_FROM_ITS_TOWN:
            return found._replace(doubt=FAR_OFF)
        return Whereabouts(_around(found.address, find.locations[0]), find.locations)

    def town_of(self, address: Written) -> str:
        """Under one name however it is written. A street without a town is in the site's."""
        towns = _towns(address, "")
        return name_key(towns[0].name if towns else address.town or address.postcode or self._home_town)

    def _locate(self, written: Written, likely: Likely) -> Whereabouts:
        named = _towns(written, likely.country_code)
        towns = postcodes.towns_with(written.postcode, named) if written.postcode else list(named)
        towns = _likeliest(towns, written, likely)
        code = written.country_code or _only_country(towns or named)
        code = code or (likely.country_code if not towns and _may_be_in(likely.country_code, written) else "")
        address = _in(Address(written.street, "", written.postcode, written.town, written.region), code)
        if code and (postcode := self._geocoder.postcode(Address(postcode=written.postcode, country_code=code))):
            towns = [each for each in towns if _metres(postcode, each) <= SAME_TOWN_METRES + each.reach]
        if named and written.postcode and not towns:
            return Whereabouts(address, doubt=MISFIT)
        # A town of that name elsewhere must not stand in for a village that the gazetteer lacks.
        has_a_namesake = not towns and towns_called(written.town)
        wanted = Address(written.core, "", written.postcode, "" if has_a_namesake else written.town, country_code=code)
        with suppress(NotFound):
            if written.postcode or not has_a_namesake:
                location, level, _ = self._geocoder.locate(wanted, towns=towns)
                return Whereabouts(_around(address, location), (location,), level)
        if written.street and not written.has_a_locality and (spot := self._home_spot):
            return Whereabouts(_around(address, spot), (spot,), "town")
        return Whereabouts(address, doubt=UNKNOWN_TOWN if written.town and not towns else "")


def _likeliest(towns: list[Place], written: Written, likely: Likely) -> list[Place]:
    """The largest first. A bare name that the site's country does not have is a district's, unless it is a city's."""
    at_home = [town for town in towns if town.country_code == likely.country_code]
    if likely.country_code and not (at_home or written.postcode or written.country_code or written.region):
        towns = [town for town in towns if town.population >= CITY_POPULATION]
    spoken = [town for town in towns if likely.language in gazetteer().languages_of(town.country_code)[:1]]
    is_telling = likely.language != "en"  # which pages are written in everywhere
    return sorted(at_home or (spoken if is_telling else []) or towns, key=lambda town: -town.population)


def _only_country(towns: Sequence[Place]) -> str:
    codes = {town.country_code for town in towns}
    return codes.pop() if len(codes) == 1 else ""


def _may_be_in(country_code: str, written: Written) -> bool:
    return not written.postcode or country_code in postcodes.countries_with(written.postcode, before_the_town=True)


def _in(address: Address, country_code: str) -> Address:
    country = gazetteer().country(country_code)
    return replace(address, country=country.name if country else "", country_code=country_code)


def _around(address: Address, location: Location) -> Address:
    around = address_of([location])
    return _in(replace(address, town=address.town or around.town), around.country_code or address.country_code)


def _metres(location: Location, town: Place) -> float:
    return location.distance_from(Point(town.lon, town.lat))


def _towns(written: Written, likely_country: str) -> tuple[Place, ...]:
    """Also under the first part of a name such as "Berlin-Mitte" or "Frankfurt am Main"."""
    shortened = re.split(r"[-/]| [a-z(]", written.town)[0], written.town.partition(" ")[0]
    for name in (written.town, *(shortened if not written.region and written.postcode[:1].isdigit() else ())):
        towns = postcodes.towns_named(name, written.region, written.country_code)
        if not written.country_code:  # once the country is given, the other names of small towns count too
            shaped = () if towns else sorted(postcodes.countries_with(written.postcode, before_the_town=True))
            codes = filter(None, (likely_country, *shaped))
            towns += tuple(town for code in codes for town in postcodes.towns_named(name, written.region, code))
        if towns:
            return tuple(dict.fromkeys(towns))
    return ()
