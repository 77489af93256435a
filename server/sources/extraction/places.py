"""From what was found to records: checked, located, and identified by the thing rather than the page."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace
from tzfpy import get_tz

from geonames import Place
from server.catalog.models import Source
from server.catalog.records import Address, Record, decode, encode
from server.enrich.geocoding import SAME_TOWN_METRES, Geocoder, NotFound
from server.enrich.towns import towns_called
from server.geo.box import Point
from server.geo.location import Location
from server.language.tokens import words
from server.search.world import gazetteer
from server.sources.extraction import phones, postcodes
from server.sources.extraction.finding import Find
from server.sources.extraction.localities import CITY_POPULATION
from server.sources.extraction.naming import Site, kinds_of, name_key
from server.sources.extraction.patterns import Written
from server.sources.extraction.vocabulary import any_of, listed
from server.sources.feeds.choices import Home
from server.sources.feeds.items import digest
from server.sources.feeds.profile import country_of_domain
from server.sources.feeds.records import address_of
from server.sources.files.records import GEOCODED

FURTHEST_FROM_ITS_TOWN = 60_000  # metres, for stated coordinates
MOST = 0.75
MISFIT, UNKNOWN_TOWN = "the postcode does not fit the town", "the town is not in the gazetteer"
FAR_OFF = "the stated coordinates are far from the town"
_CONTACT_PAGE = re.compile(any_of("contact_pages"))
_FOR_A_STREET = frozenset(word for each in listed("after", "french", "before") for word in words(each))
_DIRECTIONS = {word: re.sub("(orth|outh|ast|est)", "", word) for word in listed("directions")}
_STREET_AT_THE_END = re.compile(r"(?:str|strasse|straat)$")
_WORTH_GATHERING: Sequence[str] = ("phone", "opening_hours", "website", "cuisine")


class Likely(NamedTuple):
    """What the site and the page suggest, where an address does not say."""

    country_code: str = ""
    language: str = ""

    @classmethod
    def of(cls, home: Home, url: str, finds: Sequence[Find] = (), language: str = "") -> "Likely":
        codes = Counter(find.address.country_code for find in finds if find.address.country_code)
        of_most = next((code for code, count in codes.items() if count > MOST * codes.total()), "")
        return cls(home.country_code or country_of_domain(urlsplit(url).hostname or "") or of_most, language)


class Whereabouts(NamedTuple):
    address: Address
    locations: tuple[Location, ...] = ()
    level: str = ""
    doubt: str = ""


class PlaceMaker:
    def __init__(self, source: Source, home: Home) -> None:
        self._geocoder = Geocoder(source, "", home.centre.point if home.centre else None)
        self._home_town = address_of(home.spot).town if home.centre else ""
        self._located = lru_cache(maxsize=4_096)(self._locate)

    def records(self, finds: Sequence[Find], site: Site, url: str, likely: Likely) -> list[Record]:
        """Of one page. The surest finds come first, and what is found again at their address only adds to them."""
        by_address: dict[str, list[Find]] = {}
        for find in completed(finds, finds):
            by_address.setdefault(f"{_street_key(find)} {self._town_key(find.address)}", []).append(find)
        records: dict[str, Record] = {}
        for key, here in by_address.items():
            names = [each.name for each in here if each.name]
            is_the_sites = (
                not names or any(map(site.is_called, names)) or any(each.standing == "frame" for each in here)
            )
            for number, find in enumerate(_distinct(here)):
                is_its_own = is_the_sites and (not number or site.is_called(find.name))
                own_id = f"place:{digest(key, '' if is_its_own else name_key(find.name or find.address.street))}"
                records.setdefault(own_id, self._record(own_id, find, site, url, likely))
        return list(records.values())

    def _town_key(self, address: Written) -> str:
        """A street without a town is in the site's."""
        return "".join(words(address.town or address.postcode or self._home_town)[:1])

    def whereabouts(self, find: Find, likely: Likely) -> Whereabouts:
        found = self._located(find.address._replace(start=0, end=0), likely)
        if not find.locations:
            return found
        towns = _towns(find.address, likely.country_code)
        nearest = min((_metres(find.locations[0], town) for town in towns), default=0)
        if found.locations and find.address.postcode and nearest > FURTHEST_FROM_ITS_TOWN:
            return found._replace(doubt=FAR_OFF)
        return Whereabouts(_around(found.address, find.locations[0]), find.locations)

    def _record(self, own_id: str, find: Find, site: Site, url: str, likely: Likely) -> Record:
        address, locations, level, doubt = self.whereabouts(find, likely)
        is_a_branch = find.standing == "list" and find.phone
        is_the_sites = find.standing in ("frame", "page") or is_a_branch or _is_for_contact(url)
        name = find.name or (site.name if is_the_sites else "") or find.address.street
        guessed = () if find.kinds or name == find.address.street else kinds_of(name, address.country_code)
        tags = {
            **find.tags,
            "address": find.written,
            "phone": phones.dialled(find.phone, address.country_code or likely.country_code),
            GEOCODED: level,
            "doubt": doubt,
            "found_by": find.method,
            "found_in": find.standing,
            "named_after": "" if find.name else "street" if name == find.address.street else "site",
        }
        record = Record(
            source_id=own_id,
            kind="place",
            name=name,
            text=find.text,
            categories=find.kinds or guessed,
            categories_are_guessed=bool(guessed),
            tags={key: value for key, value in tags.items() if value},
            address=address,
            url=url,
            locations=locations,
            time_zone=get_tz(*locations[0].point) if locations and tags.get("opening_hours") else "",
            language=likely.language,
        )
        return decode(encode(record))  # as it will be read back

    def _locate(self, written: Written, likely: Likely) -> Whereabouts:
        named = _towns(written, likely.country_code)
        towns = postcodes.towns_with(written.postcode, named) if written.postcode else list(named)
        towns = _likeliest(towns, written, likely)
        code = written.country_code or _only_country(towns or named)
        code = code or (likely.country_code if not towns and _may_be_in(likely.country_code, written) else "")
        address = _in(Address(written.street, "", written.postcode, written.town, written.region), code)
        if (
            code
            and towns
            and (postcode := self._geocoder.postcode(Address(postcode=written.postcode, country_code=code)))
        ):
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
        return Whereabouts(address, doubt=UNKNOWN_TOWN if written.town and not towns else "")


def completed(finds: Sequence[Find], others: Sequence[Find]) -> list[Find]:
    """An address without a town takes it from where the page gives the same street in full."""
    whole = {_street_key(each): each.address for each in reversed(others) if each.address.town and each.address.core}
    return [
        each._replace(address=known._replace(street=each.address.street))
        if not each.address.town and each.address.core and (known := whole.get(_street_key(each)))
        else each
        for each in finds
    ]


def merged(found: Sequence[Record]) -> Record:
    """The one from the most fitting page, with what only the others know. Of equals, the first."""
    best = min(found, key=_unfitness)
    if best.kind != "place":
        return best
    named = [each for each in sorted(found, key=_unfitness) if "named_after" not in each.tags] or list(found)
    names = Counter(each.name for each in named)
    source = (
        named[0]
        if "named_after" not in named[0].tags
        else next(each for each in found if each.name == names.most_common(1)[0][0])
    )
    located = min((best, *found), key=lambda each: each.locations[0].precision if each.locations else float("inf"))
    kinds = min((best, source, *found), key=lambda each: (not each.categories, each.categories_are_guessed))
    tags = {key: each.tags[key] for each in (*reversed(found), best) for key in _WORTH_GATHERING if key in each.tags}
    tags |= {
        key: each.tags[key]
        for each, key in ((located, GEOCODED), (located, "doubt"), (source, "named_after"))
        if key in each.tags
    }
    own = {key: value for key, value in best.tags.items() if key not in (GEOCODED, "doubt", "named_after")}
    return replace(
        best,
        name=source.name,
        text=best.text or next((each.text for each in found if each.text), ""),
        categories=kinds.categories,
        categories_are_guessed=kinds.categories_are_guessed,
        tags=own | tags,
        address=located.address,
        locations=located.locations,
        time_zone=get_tz(*located.locations[0].point) if located.locations and "opening_hours" in tags else "",
    )


def _unfitness(record: Record) -> tuple[object, ...]:
    standing = record.tags.get("found_in")
    is_for_contact = record.kind == "place" and _is_for_contact(record.url)
    return (
        standing in ("list", "prose"),
        not is_for_contact,
        standing == "frame",
        record.kind == "event" and -len(record.text),
    )


def _is_for_contact(url: str) -> bool:
    return bool(_CONTACT_PAGE.search(urlsplit(url).path))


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


def _street_key(find: Find) -> str:
    """The same for "12 N. Main St, Suite 4" and "12 North Main Street"."""
    if not find.address.core:
        return f"{name_key(find.name)} {find.locations[0].lon:.3f} {find.locations[0].lat:.3f}"
    found = (_DIRECTIONS.get(word, word) for word in words(find.address.core) if word not in _FOR_A_STREET)
    return "".join(_STREET_AT_THE_END.sub("", word) for word in found)


def _distinct(finds: Sequence[Find]) -> list[Find]:
    """Of one address. Several places share it only where a list gives it to several names or rooms."""
    first = min(finds, key=lambda each: (not each.name, each.standing == "frame"))
    listed_ones: dict[str, Find] = {}
    for each in finds:
        is_alike = each.method == first.method or {each.method, first.method} <= {"pattern", "induced wrapper"}
        if is_alike and each.standing == first.standing == "list" and bool(each.name) == bool(first.name):
            listed_ones.setdefault(name_key(each.name or each.address.street), each)
    if len(listed_ones) > 1:
        return list(listed_ones.values())
    surest_first = (first, *finds)
    # Markup often leaves out the floor or the suite that the text has.
    fuller = [each for each in finds if each.address.town and each.address.street.startswith(first.address.street)]
    fullest = max([first, *fuller], key=lambda each: (bool(each.address.postcode), len(each.address.street)))
    return [
        first._replace(
            address=fullest.address,
            written=fullest.written,
            phone=next((each.phone for each in surest_first if each.phone), ""),
            kinds=next((each.kinds for each in surest_first if each.kinds), ()),
            locations=next((each.locations for each in surest_first if each.locations), ()),
            tags={key: value for each in reversed(surest_first) for key, value in each.tags.items() if value},
        )
    ]
