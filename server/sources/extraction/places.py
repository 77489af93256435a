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
from server.enrich.categories import kinds_in_title
from server.enrich.geocoding import SAME_TOWN_METRES, Geocoder, NotFound
from server.geo.box import Point
from server.geo.geodesic import distance
from server.geo.location import Location
from server.language.tokens import words
from server.search.world import gazetteer
from server.sources.extraction import phones, postcodes
from server.sources.extraction.finding import Find
from server.sources.extraction.naming import Site, name_key
from server.sources.extraction.patterns import Written
from server.sources.extraction.vocabulary import any_of, listed
from server.sources.feeds.choices import Home
from server.sources.feeds.items import digest
from server.sources.feeds.records import address_of
from server.sources.files.records import GEOCODED

FURTHEST_FROM_ITS_TOWN = 60_000  # metres, for stated coordinates
MISFIT, UNKNOWN_TOWN = "the postcode does not fit the town", "the town is not in the gazetteer"
FAR_OFF = "the stated coordinates are far from the town"
_CONTACT_PAGE = re.compile(any_of("contact_pages"))
_SHORTENED = frozenset(word for each in listed("after", "before", "directions") for word in words(each))
_STREET_AT_THE_END = re.compile(r"(?<=str)(?:asse|aat)$")
_WORTH_GATHERING: Sequence[str] = ("phone", "opening_hours", "website", "cuisine")


class Whereabouts(NamedTuple):
    address: Address
    locations: tuple[Location, ...] = ()
    level: str = ""
    doubt: str = ""


class PlaceMaker:
    def __init__(self, source: Source, home: Home) -> None:
        self._home = home
        self._geocoder = Geocoder(source, "", home.centre.point if home.centre else None)
        self._located = lru_cache(maxsize=4_096)(self._locate)

    def records(self, finds: Sequence[Find], site: Site, url: str, language: str, country_code: str) -> list[Record]:
        """Of one page. The surest finds come first, and what is found again at their address only adds to them."""
        by_address: dict[str, list[Find]] = {}
        for find in finds:
            by_address.setdefault(_address_key(find), []).append(find)
        records = []
        for key, here in by_address.items():
            is_the_sites = any(each.standing == "frame" or not each.name or site.is_called(each.name) for each in here)
            for number, find in enumerate(_distinct(here)):
                is_its_own = is_the_sites and (not number or site.is_called(find.name))
                own_id = f"place:{digest(key, '' if is_its_own else name_key(find.name))}"
                records.append(self._record(own_id, find, site, url, language, country_code))
        return list({record.source_id: record for record in reversed(records)}.values())[::-1]

    def whereabouts(self, find: Find, country_code: str) -> Whereabouts:
        found = self._located(find.address._replace(start=0, end=0), country_code)
        if not find.locations:
            return found
        towns = _towns(find.address, country_code)
        nearest = min((find.locations[0].distance_from(Point(each.lon, each.lat)) for each in towns), default=0)
        if found.locations and nearest > FURTHEST_FROM_ITS_TOWN:
            return found._replace(doubt=FAR_OFF)
        around = address_of(find.locations)
        address = replace(
            found.address,
            town=found.address.town or around.town,
            country=around.country,
            country_code=around.country_code,
        )
        return Whereabouts(address, find.locations)

    def _record(self, own_id: str, find: Find, site: Site, url: str, language: str, country_code: str) -> Record:
        address, locations, level, doubt = self.whereabouts(find, country_code)
        name = find.name or (site.name if find.standing != "list" else "") or find.address.street
        guessed = () if find.kinds or name == find.address.street else kinds_in_title(name, address.country_code)
        tags = {
            **find.tags,
            "address": find.written,
            "phone": phones.dialled(find.phone, address.country_code or country_code),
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
            language=language,
        )
        return decode(encode(record))  # as it will be read back

    def _locate(self, written: Written, likely_country: str) -> Whereabouts:
        named = _towns(written, likely_country)
        towns = [town for town in named if not written.postcode or postcodes.fits_town(written.postcode, town)]
        towns = [town for town in towns if town.country_code == likely_country] or towns
        codes = {town.country_code for town in towns or named}
        code = written.country_code or (
            codes.pop() if len(codes) == 1 else "" if written.has_a_locality else likely_country
        )
        country = gazetteer().country(code)
        address = Address(
            written.street, "", written.postcode, written.town, written.region, country.name if country else "", code
        )
        postcode = (
            self._geocoder.postcode(Address(postcode=written.postcode, country_code=code))
            if written.postcode and code
            else None
        )
        if postcode and towns:
            towns = [
                each
                for each in towns
                if distance(postcode.point, Point(each.lon, each.lat)) <= SAME_TOWN_METRES + each.reach
            ]
        # The gazetteer lacks most villages, so a postcode of the region that is written speaks for one of those.
        if named and not towns:
            return Whereabouts(address, doubt=MISFIT)
        doubt = UNKNOWN_TOWN if written.town and not towns else ""
        with suppress(NotFound):
            location, level = self._geocoded(written, towns, code)
            around = address_of([location])
            return Whereabouts(
                replace(
                    address, town=address.town or around.town, country=around.country, country_code=around.country_code
                ),
                (location,),
                level,
            )
        return Whereabouts(address, doubt=doubt)

    def _geocoded(self, written: Written, towns: Sequence[Place], country_code: str) -> tuple[Location, str]:
        has_a_namesake = not towns and postcodes.towns_named(written.town)
        wanted = Address(
            written.core, "", written.postcode, "" if has_a_namesake else written.town, "", "", country_code
        )
        if has_a_namesake and not written.postcode:
            raise NotFound
        found = self._geocoder.locate(wanted, towns=towns)
        return found.location, found.level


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
    is_for_contact = record.kind == "place" and bool(_CONTACT_PAGE.search(urlsplit(record.url).path))
    return standing == "list", not is_for_contact, standing == "frame", record.kind == "event" and -len(record.text)


def _towns(written: Written, likely_country: str) -> tuple[Place, ...]:
    """Also under the first part of a name such as "Berlin-Mitte" or "Frankfurt am Main"."""
    shortened = re.split(r"[-/]| [a-z(]", written.town)[0], written.town.partition(" ")[0]
    for name in (written.town, *(shortened if not written.region and written.postcode[:1].isdigit() else ())):
        shaped = postcodes.countries_with(written.postcode, before_the_town=True) | {likely_country} - {""}
        towns = postcodes.towns_named(name, written.region, written.country_code)
        if not written.country_code:
            towns += tuple(
                town for code in sorted(shaped) for town in postcodes.towns_named(name, written.region, code)
            )
        if towns:
            return tuple(dict.fromkeys(towns))
    return ()


def _address_key(find: Find) -> str:
    """The same for "12 N. Main St, Suite 4" and "12 North Main Street"."""
    address = find.address
    if not address.core:
        return f"{name_key(find.name)} {find.locations[0].lon:.3f} {find.locations[0].lat:.3f}"
    street = "".join(
        word[0] if word in _SHORTENED else _STREET_AT_THE_END.sub("", word) for word in words(address.core)
    )
    return f"{street} {''.join(words(address.town or address.postcode)[:1])}"


def _distinct(finds: Sequence[Find]) -> list[Find]:
    """Of one address. Several places share it only where one list or one syntax gives it to several names."""
    first = min(finds, key=lambda each: (not each.name, each.standing == "frame"))
    first = finds[0] if finds[0].name and finds[0].standing != "frame" else first
    alike = [
        each
        for each in finds
        if each.name and each.method == first.method and each.standing == first.standing == "list"
    ]
    kept = list({name_key(each.name): each for each in reversed(alike)}.values())[::-1] or [first]
    if len(kept) > 1:
        return kept
    phone = first.phone or next((each.phone for each in finds if each.phone), "")
    surest = finds[0]
    return [
        first._replace(
            phone=phone,
            kinds=first.kinds or next((each.kinds for each in finds if each.kinds), ()),
            locations=first.locations or next((each.locations for each in finds if each.locations), ()),
            tags={**surest.tags, **{key: value for key, value in first.tags.items() if value}},
        )
    ]
