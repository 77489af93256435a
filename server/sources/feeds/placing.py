"""Where an item is. What it states beats what is inferred."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from server.accounts.viewers import Viewer
from server.catalog.models import Source
from server.catalog.records import Address
from server.enrich.geocoding import SAME_TOWN_METRES, Geocoder, NotFound
from server.enrich.locating import CHARACTERS_READ, Geoparsed, NamedArea, geoparse, geoparser, named_area, with_title
from server.geo.box import Point
from server.geo.geodesic import distance
from server.geo.location import Location
from server.sources.feeds.area_codes import Boundaries, country_in, is_at_sea, states_in
from server.sources.feeds.choices import Home
from server.sources.feeds.items import Area, Item
from server.sources.feeds.profile import country_of_domain, country_of_language

Locations = tuple[Location, ...]

IN_PART, AT_HOME = " (in part)", "home"
MOST_PARTS_OF_A_VENUE = 4
WIDEST_VENUE_METRES = 50_000
CITY_POPULATION = 100_000
MOST_VENUES_JUDGED = 30
LEAST_SHARE_AT_HOME = 0.75
LEAST_HOME_METRES = 2_000
# Rooms are numbered, or called after cities. Some of the words for them are towns too.
_ROOM = re.compile(
    r"(halle?|studio|aula|sala|salon)\s+([a-z]|[ivx]+|[a-z]?\d[\w.]{0,2})|(room|\w*raum|\w*saal|salle|zaal)\s+\S+", re.I
)
_NUMBERED = re.compile(r" \d{1,3}\b")


class Placer:
    """It uses no source that the feed's own readers may not see."""

    def __init__(self, source: Source, home: Home, *, is_live: bool = False) -> None:
        self._is_live = is_live
        self._viewer = Viewer.least_trusted(source.visibility)
        self.boundaries, self._home = Boundaries(self._viewer), home
        self._hint = home.centre or home.country_code or None
        self._geocoder = Geocoder(source, home.country_code, home.centre.point if home.centre else None)
        # The occurrences of an event share their text, and warnings their areas.
        self.geoparsed = lru_cache(maxsize=256)(self._geoparse)
        self._venue, self._area = lru_cache(maxsize=1_024)(self._at_venue), lru_cache(maxsize=1_024)(self._in_area)

    def place(self, item: Item, language: str) -> tuple[Locations, str]:
        """Also says how it was found."""
        if item.locations:
            return item.locations, "coordinates"
        if any(area.name or area.codes or area.shapes for area in item.areas):
            return self._of_warning(item)
        if item.venue and (found := self._venue(item.venue, language)):
            return found, "venue"
        # A broadcast is where it can be received, and an event at a room's name where its calendar is.
        is_at_home = "channel" in item.tags or (item.venue and self._home.centre)
        found = () if is_at_home else self.geoparsed(item.title, item.text, language).focus
        if found and not self._is_only_its_subject(item, found[0]):
            return found, "text"
        covered = self._home.area if "channel" in item.tags or item.severity else ()
        at_home = (covered or self._home.spot) if item.is_event and "://" not in item.venue else ()
        return at_home, AT_HOME if at_home else ""

    def usual_spot(self, events: Sequence[Item], language: str) -> Locations:
        """The town in which most of a calendar's events are, if there is one."""
        stated = Counter((event.locations, event.venue) for event in events if event.locations or event.venue)
        spots = Counter[Location]()
        for (locations, venue), count in stated.most_common(MOST_VENUES_JUDGED):
            for spot in (locations or self._venue(venue, language))[:1]:
                spots[spot] += count
        near = {
            spot: sum(count for other, count in spots.items() if distance(spot.point, other.point) <= SAME_TOWN_METRES)
            for spot, _ in spots.most_common()
            if spot.wkb is None
        }
        best = max(near, key=near.__getitem__, default=None)
        if best is None or near[best] < max(LEAST_SHARE_AT_HOME * spots.total(), 2):
            return ()
        return (Location(best.lon, best.lat, max(best.precision, LEAST_HOME_METRES)),)

    def _is_only_its_subject(self, item: Item, place: Location) -> bool:
        """A talk about Lisbon is held where its calendar is. An incident is where its text says."""
        if not item.is_event or item.severity or self._is_live or not (home := self._home.area or self._home.spot):
            return False
        return not any(
            each.distance_from(place.point) <= (0 if each.wkb else SAME_TOWN_METRES)
            and place.precision <= max(each.precision, SAME_TOWN_METRES)
            for each in home
        )

    def _geoparse(self, title: str, text: str, language: str) -> Geoparsed:
        return geoparse(with_title(title, text), self._hint, language, self._viewer)

    def _of_warning(self, item: Item) -> tuple[Locations, str]:
        placed = [self._area(area, self._country_of(area, item)) for area in item.areas]
        found = tuple(dict.fromkeys(location for locations, _ in placed for location in locations))
        if found:
            ways = ", ".join(dict.fromkeys(way.removesuffix(IN_PART) for locations, way in placed if locations))
            return found, ways + IN_PART * any(not locations or IN_PART in way for locations, way in placed)
        return self._home.area, AT_HOME if self._home.area else ""

    def _country_of(self, area: Area, item: Item) -> str:
        """A code that begins with some other letters than a country's is not British for being in British English."""
        coded = country_in(area.codes)
        spoken = "" if coded else country_of_language(item.language)
        return _first_country((coded, self._home.country_code, country_of_domain(item.tags["sender"]), spoken))

    def _in_area(self, area: Area, country_code: str) -> tuple[Locations, str]:
        if area.shapes:
            return area.shapes, "coordinates"
        outline, is_complete = self.boundaries.outline(area.codes) if area.codes else ((), False)
        if is_complete:
            return outline, "code"
        named, is_whole = self._by_name(area, country_code)
        way = " and ".join(way for way, found in (("code", outline), ("name", named)) if found)
        parts = min(Counter(scheme for scheme, _ in area.codes).values(), default=1)
        return outline + named, way if is_whole and len(named) >= parts else way + IN_PART

    def _by_name(self, area: Area, country_code: str) -> NamedArea:
        if is_at_sea(area.codes):  # such zones are called after what lies on their shores
            return NamedArea()
        name = area.name[:CHARACTERS_READ]
        if not country_code:
            country_code = _first_country([place.country_code for place, _ in self._geoparse("", name, "").parse.focus])
        if not country_code:
            return NamedArea()
        return named_area(name, country_code, self._home.centre, self._viewer, states_in(area.codes))

    def _at_venue(self, venue: str, language: str) -> Locations:
        """Its address may follow the name of a building or a room."""
        if "://" in venue:
            return ()
        parts = venue[:300].replace("@", ",").replace("(", ",").replace(")", "").split(",")
        if rooms := [part for part in parts if _ROOM.fullmatch(part.strip())]:
            rest = ",".join(part for part in parts if part not in rooms).strip()
            return self._at_venue(rest, language) if rest else ()
        addresses = [Address(",".join(parts[start:]).strip()) for start in range(len(parts))][:MOST_PARTS_OF_A_VENUE]
        if exact := self._geocoded(addresses, exactly=True):
            return exact
        named = self._named_in(f"In {venue}.", language)
        if named and named[0].precision <= WIDEST_VENUE_METRES:
            return named
        # With a number in it, it is an address, and ends in a town rather than a word that some town is called.
        return (
            self._geocoded([each for each in addresses if any(map(str.isdigit, each.street))], exactly=False) or named
        )

    def _named_in(self, venue: str, language: str) -> Locations:
        """Halls are called after anything, so a name within a longer one must be near home, or a city."""
        found, home = geoparse(venue, self._hint, language, self._viewer), self._home
        for place, _ in found.parse.focus[:1]:
            ends = [each.end for each in found.parse.mentions if each.referent == place]
            if home.centre and place.local_id is None and all(_NUMBERED.match(venue, end) for end in ends):
                break
            stands_alone = any(not re.match(r"[ -]?[^\W\d]", venue[end:]) for end in ends)
            is_near = home.centre and home.centre.distance_from(Point(place.lon, place.lat)) <= WIDEST_VENUE_METRES
            is_a_city = place.population >= CITY_POPULATION and home.country_code in ("", place.country_code)
            if stands_alone or is_near or is_a_city or place.local_id is not None:
                return found.locations_of(place)
        return ()

    def _geocoded(self, addresses: Sequence[Address], *, exactly: bool) -> Locations:
        for address in addresses:
            with suppress(NotFound):
                return (self._geocoder.locate(address, exactly=exactly).location,)
        return ()


def _first_country(codes: Sequence[str]) -> str:
    return next((code for code in codes if code and geoparser().toponyms.country(code)), "")
