"""Whether a postcode fits a country, a region and a town."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from geonames import Place, name_key
from server.enrich.towns import country_called, lies_in, towns_called
from server.search.world import gazetteer

_LISTED = tomllib.loads(Path(__file__).with_name("postcodes.toml").read_text("utf-8"))
_WRITE_THEIR_REGION = ("US", "CA", "AU")
_KNOWN_BY_OTHER_NAMES = 15_000  # inhabitants. The other names of small places are too often plain words.
_SHORTEST_NAME = 4  # short of which another name is a code, such as an airport's
_SHORT_NAMES = {"NY": "New York", "NYC": "New York"}
_COUNTRY_CODES = {
    "uk": "GB",
    "us": "US",
    "usa": "US",
    "uae": "AE",
    "ksa": "SA",
    "england": "GB",
    "scotland": "GB",
    "wales": "GB",
}


class Region(NamedTuple):
    country_code: str
    code: str


@lru_cache(maxsize=4_096)
def countries_with(postcode: str, *, before_the_town: bool) -> frozenset[str]:
    shapes = _LISTED["before_the_town" if before_the_town else "after_the_town"]
    return frozenset(code for shape, codes in shapes.items() if re.fullmatch(shape, postcode) for code in codes.split())


def country_of_prefix(prefix: str) -> str:
    return str(_LISTED["prefixes"].get(prefix, prefix if gazetteer().country(prefix) else ""))


def country_named(text: str) -> str:
    """Most codes are left out, as they are states' and provinces' too."""
    key = name_key(text)
    found = country_called(text) if len(key) >= _SHORTEST_NAME and not any(map(str.isdigit, key)) else None
    return _COUNTRY_CODES.get(key, found.country_code if found else "")


@lru_cache(maxsize=4_096)
def regions_called(text: str) -> list[Region]:
    """The states and provinces that are written before a postcode, by name or code."""
    key = name_key(text).upper()
    codes = [Region(country, _LISTED["short_names"].get(country, {}).get(key, key)) for country in _WRITE_THEIR_REGION]
    if found := [each for each in codes if each.code in _LISTED["zones"][each.country_code]]:
        return found
    named = [each for each, _ in gazetteer().named(text) if each.kind == "region"] if len(key) >= _SHORTEST_NAME else []
    return [
        Region(each.country_code, gazetteer().code_of(each))
        for each in named
        if each.country_code in _WRITE_THEIR_REGION and name_key(each.name).upper() == key
    ]


def fits_region(postcode: str, region: Region) -> bool:
    zones = _LISTED["zones"].get(region.country_code, {}).get(region.code)
    ranges = (zone.partition("-") for zone in (zones or "").split())
    return not zones or any(first <= postcode.upper()[: len(first)] <= (last or first) for first, _, last in ranges)


def fits_town(postcode: str, town: Place) -> bool:
    """As far as its shape and its first characters tell."""
    code, region = postcode.upper(), gazetteer().region_of(town)
    if town.country_code not in _countries_shaped(code):
        return town.country_code not in _countries_listed()
    return region is None or fits_region(code, Region(town.country_code, gazetteer().code_of(region)))


def towns_with(postcode: str, namesakes: Sequence[Place]) -> list[Place]:
    """One in a country whose postcodes are not known counts only if no other could have a code of this shape."""
    shaped = [town for town in namesakes if town.country_code in _countries_shaped(postcode.upper())]
    return [town for town in shaped or namesakes if fits_town(postcode, town)]


@lru_cache(maxsize=8_192)
def towns_named(name: str, region: str = "", country_code: str = "") -> tuple[Place, ...]:
    """The likeliest first. A region counts only where addresses have one, as elsewhere it is a county or a province."""
    key = name_key(name := _SHORT_NAMES.get(name.replace(".", ""), name))
    if len(key) < 2 or any(map(str.isdigit, key)):
        return ()
    spelt = re.sub(r"^St\b\.?", "Saint", name, flags=re.I), re.sub(r"^Ft\b\.?", "Fort", name, flags=re.I)
    towns = [town for each in dict.fromkeys((name, *spelt)) for town in towns_called(each.replace(",", " "))]
    towns = [town for town in dict.fromkeys(towns) if country_code in ("", town.country_code)]
    if regions := [each for each in regions_called(region) if country_code in ("", each.country_code)]:
        return tuple(town for town in towns if any(_is_in(town, each) for each in regions))
    if not country_code:
        towns = [town for town in towns if name_key(town.name) == key or _is_well_known(town, key)]
    return tuple([town for town in towns if region and lies_in(town, region)] or towns)


def _countries_shaped(postcode: str) -> frozenset[str]:
    return countries_with(postcode, before_the_town=True) | countries_with(postcode, before_the_town=False)


def _is_well_known(town: Place, key: str) -> bool:
    is_a_short_form = name_key(town.name).startswith(key) or name_key(town.name).startswith("saint")
    return len(key) >= _SHORTEST_NAME and (town.population >= _KNOWN_BY_OTHER_NAMES or is_a_short_form)


def _is_in(town: Place, region: Region) -> bool:
    return town.country_code == region.country_code and lies_in(town, region.code)


@cache
def _countries_listed() -> frozenset[str]:
    shapes = (*_LISTED["before_the_town"].values(), *_LISTED["after_the_town"].values())
    return frozenset(" ".join(shapes).split())
