"""The places and events that a page states in schema.org's terms, in whichever syntax."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from server.enrich.categories import kinds_called
from server.enrich.towns import country_called
from server.geo.location import Location
from server.language.tokens import words
from server.sources.extraction import patterns, postcodes, streets
from server.sources.extraction.finding import MOST_PLACES, Find
from server.sources.extraction.hours import opening_hours
from server.sources.extraction.microformats import Thing
from server.sources.extraction.names import LONGEST_NAME
from server.sources.extraction.patterns import Written
from server.sources.extraction.syntaxes import things_on
from server.sources.extraction.vocabulary import any_of
from server.sources.feeds.items import MALFORMED, Item
from server.sources.feeds.readers import shapes
from server.sources.feeds.readers.dates import written_date
from server.sources.markup import Element, one_line, plain_text, web_url

LONGEST_DESCRIPTION = 2_000
MOST_THINGS, DEEPEST = 20_000, 12
MOST_EVENTS = 500  # on one page
_EVENT = re.compile(r"\w*Event|Festival|Hackathon|CourseInstance|EventSeries")
_NO_EVENTS = frozenset({"PublicationEvent", "BroadcastEvent", "OnDemandEvent", "DeliveryEvent"})
_NO_PLACES = frozenset({"Person", "Patient", "JobPosting", "Offer", "Order", "VirtualLocation", "DefinedRegion"})
_AREAS = frozenset({"City", "Country", "State", "AdministrativeArea"})
_VAGUE = frozenset({"Place", "LocalBusiness", "Organization", "Corporation", "Thing", "Store", "PostalAddress"})
# What these lead to is spoken of, and is not the page's subject.
_ASIDES = frozenset({"areaServed", "birthPlace", "deathPlace", "homeLocation", "foundingLocation", "contentLocation"})
_DURATION = re.compile(r"P(?:(\d{1,3})D)?(?:T(?:(\d{1,3})H)?(?:(\d{1,4})M)?(?:\d+S)?)?")
_LOOSE_TIME = re.compile(r"(\d{4}-\d\d?-\d\d?)T(\d\d?)-(\d\d)-\d\d-\d\d")
_ONLINE = re.compile(rf"://|\b{any_of('online')}\b")
NOWHERE = Find(Written(), "")


class Happening(NamedTuple):
    item: Item
    venue: Find
    method: str


class Stated(NamedTuple):
    places: list[Find]
    events: list[Happening]


def stated_on(root: Element, url: str) -> Stated:
    """Many pages say the same in several syntaxes, and not equally well, so events come from the first that has any."""
    stated = Stated([], [])
    for method, things in things_on(root, url):
        reader = _Reader(things, url, method)
        places = list(islice(reader.places(), MOST_PLACES))
        is_a_list = len({each.name for each in places}) > 1
        stated.places.extend(each._replace(standing="list") if is_a_list else each for each in places)
        stated.events.extend(() if stated.events else islice(reader.events(), MOST_EVENTS))
    return stated


class _Reader:
    def __init__(self, things: list[Thing], url: str, method: str) -> None:
        self._url, self._method = url, method
        self._things: list[Thing] = []
        self._by_id: dict[str, Thing] = {}
        self._gather(things, 0)
        if method == "RDFa":  # whose graph comes in no fixed order
            self._things.sort(key=lambda thing: (self._text(thing, "name"), self._text(thing, "startDate")))

    def places(self) -> Iterator[Find]:
        held = {id(each) for thing in self._things for each in self._values(thing, "address")}
        for thing in self._things:
            is_fit = id(thing) not in held and not _is_an_event(thing) and _types(thing).isdisjoint(_NO_PLACES | _AREAS)
            with suppress(*MALFORMED):
                find = self._place(thing) if is_fit else None
                if find and (find.address.street or (find.name and find.locations)):
                    yield find

    def events(self) -> Iterator[Happening]:
        for thing in filter(_is_an_event, self._things):
            with suppress(*MALFORMED):
                if event := self._event(thing):
                    yield event

    def _gather(self, value: Any, depth: int) -> Any:
        """Takes the vocabulary's address off each name, and notes every thing, however deep."""
        if depth > DEEPEST or len(self._things) > MOST_THINGS:
            return None
        if isinstance(value, list):
            return [self._gather(each, depth + 1) for each in value]
        if not isinstance(value, dict):
            return value
        thing: Thing = {}
        self._things.append(thing)
        for key, each in value.items():
            if (name := _local(key)) not in _ASIDES:
                thing[name] = self._gather(each, depth + 1)
        if isinstance(thing.get("@id"), str) and len(thing) > len(self._by_id.get(thing["@id"], "@")):
            self._by_id[thing["@id"]] = thing
        return thing

    def _values(self, thing: Thing, name: str) -> list[Any]:
        stated = thing.get(name)
        values = [each for each in (stated if isinstance(stated, list) else [stated]) if each or each == 0.0]
        return [
            self._by_id.get(str(each.get("@id")), each) if isinstance(each, dict) and len(each) <= 2 else each
            for each in values
        ]

    def _raw(self, thing: Thing, name: str) -> str:
        for value in self._values(thing, name):
            if isinstance(value, dict):
                value = next((each for key in ("@value", "name", "@id") for each in self._values(value, key)), "")
                value = value.get("@value", "") if isinstance(value, dict) else value
            if isinstance(value, str | int | float) and not isinstance(value, bool):
                return str(value)
        return ""

    def _text(self, thing: Thing, name: str) -> str:
        return one_line(html.unescape(self._raw(thing, name)[:300])).strip(" ,")

    def _description(self, thing: Thing) -> str:
        return plain_text(html.unescape(self._raw(thing, "description")).replace("\\n", "\n"))[:LONGEST_DESCRIPTION]

    def _place(self, thing: Thing) -> Find:
        address, written = self._address(thing)
        name = self._text(thing, "name")[:LONGEST_NAME]
        inner = [each for each in self._values(thing, "address") if isinstance(each, dict)]
        labels = [*sorted(_types(thing) - _VAGUE), self._text(thing, "category")]
        kinds = tuple(dict.fromkeys(kind for label in labels if label for kind in kinds_called(label)))
        if cuisine := self._text(thing, "servesCuisine"):
            kinds += tuple(each for each in kinds_called(cuisine, address.country_code) if each.startswith("cuisine"))
        lines = [each for each in self._values(thing, "openingHours") if isinstance(each, str)]
        periods = [
            (
                [self._raw({"day": day}, "day") for day in self._values(each, "dayOfWeek")],
                self._text(each, "opens"),
                self._text(each, "closes"),
            )
            for each in self._values(thing, "openingHoursSpecification")
            if isinstance(each, dict) and "validFrom" not in each
        ]
        website = web_url(self._text(thing, "url"), self._url)
        tags = {"opening_hours": opening_hours(lines, periods), "cuisine": cuisine, "website": website}
        return Find(
            address,
            written,
            name="" if address.core and words(address.core) == words(name)[: len(words(address.core))] else name,
            phone=re.sub(
                r"^[^\d+(]*", "", next(filter(None, (self._text(each, "telephone") for each in (thing, *inner))), "")
            ),
            method=self._method,
            kinds=kinds,
            text=self._description(thing),
            locations=next(filter(None, map(self._position, (thing, *inner))), ()),
            tags=tags,
        )

    def _address(self, thing: Thing, depth: int = 0) -> tuple[Written, str]:
        for stated in self._values(thing, "address")[:1]:
            if isinstance(stated, dict) and depth < 2 and ("address" in stated or not stated.get("@value")):
                return self._address(stated, depth + 1)
            text = plain_text(self._raw(thing, "address").replace("\n", ", "))[:300].replace("\n", ", ")
            return patterns.taken_as_an_address(text), text
        street, town, region, postcode, country = (
            self._text(thing, name)
            for name in ("streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry")
        )
        if len(lines := self._values(thing, "streetAddress")) > 1:
            street = ", ".join(dict.fromkeys(self._text({"line": line}, "line") for line in lines[:3]))
        within = patterns.taken_as_an_address(street)
        if town and within.town.lower() != town.lower():  # what it took for a town is a district
            within = Written(street=street[within.start :] * bool(within.street), core=within.core or street)
        code = postcodes.country_named(country) or (
            found.country_code if country and (found := country_called(country)) else ""
        )
        address = Written(
            0,
            0,
            within.street,
            within.core,
            town or within.town,
            region or within.region,
            postcode or within.postcode,
            code or within.country_code,
        )
        is_code_first = postcodes.countries_with(postcode, before_the_town=True) and not postcodes.regions_called(
            region
        )
        ending = [f"{postcode} {town}", region] if is_code_first else [town, f"{region} {postcode}"]
        parts = [street, *(ending if not within.has_a_locality else ()), country]
        return address, ", ".join(filter(None, map(str.strip, parts)))

    def _position(self, thing: Thing) -> tuple[Location, ...]:
        for each in (*self._values(thing, "geo"), thing):
            with suppress(*MALFORMED):
                text = (
                    each if isinstance(each, str) else f"{self._text(each, 'latitude')} {self._text(each, 'longitude')}"
                )
                return shapes.located(shapes.point_in(text.removeprefix("geo:")))
        return ()

    def _event(self, thing: Thing) -> Happening | None:
        first, last = self._text(thing, "startDate"), self._text(thing, "endDate")
        name, starts, ends = self._text(thing, "name"), _moment(first), _moment(last)
        if not name or not starts:
            return None
        if ends and _is_a_day(last):
            ends += timedelta(days=1)
        elif not ends and (length := _DURATION.fullmatch(self._text(thing, "duration"))):
            days, hours, minutes = (int(each or 0) for each in length.groups())
            ends = starts + timedelta(days=days, hours=hours, minutes=minutes)
        elif not ends and _is_a_day(first):
            ends = starts + timedelta(days=1)
        if ends:
            ends = ends.replace(tzinfo=starts.tzinfo and (ends.tzinfo or starts.tzinfo))
        venues = [self._venue(each) for each in self._values(thing, "location")]
        venue = next(filter(None, venues), None)
        is_online = "OnlineEvent" in self._text(thing, "eventAttendanceMode") or (venues and not venue)
        url = web_url(self._text(thing, "url"), self._url) or self._url
        where = ", ".join(dict.fromkeys(filter(None, (venue.name, venue.written)))) if venue else ""
        item = Item(
            id="",
            title=name,
            text=self._description(thing),
            url=url,
            labels=tuple(each.removesuffix("Event") for each in sorted(_types(thing))),
            is_event=True,
            starts=starts,
            ends=ends if ends and ends > starts else None,
            venue=url if is_online else where,
            cancelled=self._text(thing, "eventStatus").endswith(("Cancelled", "Postponed")),
        )
        return Happening(item, venue if venue and not is_online else NOWHERE, self._method)

    def _venue(self, stated: Any) -> Find | None:
        """None if it is online."""
        if isinstance(stated, dict) and not stated.get("@value"):
            if "VirtualLocation" in _types(stated):
                return None
            venue = self._place(stated)
        else:
            text = self._text({"location": stated}, "location")
            found = [each for each in patterns.addresses_in(text[: streets.LONGEST_PART]) if each.has_a_locality]
            venue = Find(found[0] if found else Written(), text)
        is_somewhere = venue.locations or venue.address.has_a_locality or streets.street_in(venue.address.street)
        return venue if is_somewhere or not _ONLINE.search(f"{venue.name} {venue.written}") else None


def _local(name: object) -> str:
    return re.split(r"[/#:]", str(name))[-1]


def _types(thing: Thing) -> frozenset[str]:
    stated = thing.get("@type") or []
    return frozenset(map(_local, stated if isinstance(stated, list) else [stated]))


def _is_an_event(thing: Thing) -> bool:
    return any(map(_EVENT.fullmatch, _types(thing) - _NO_EVENTS))


def _moment(text: str) -> datetime | None:
    return written_date(_LOOSE_TIME.sub(r"\1T\2:\3", text))


def _is_a_day(text: str) -> bool:
    return not re.search(r"(?i):|\dT\d|[ap]m\b", text)
