"""A postcode as a place: the middle of the addresses that have it."""

import re
from collections import Counter, defaultdict
from statistics import median_low

from geonames import name_key
from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import Address, Entry, Record
from server.geo.box import Point
from server.geo.cells import ROOT
from server.geo.geodesic import distance
from server.geo.location import Location
from server.index.current import current_index
from server.index.terms import address_term
from server.language.tokens import words
from server.search import localities
from server.search.query import Match

POSTCODE = re.compile(r"\b(?:[A-Z]{1,2}-)?\d{4,6}(?:-\d{3,4})?\b|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]\b")
MOST_CONSIDERED, MOST_READ = 5_000, 60
MARGIN_METRES = 1_000
_IDS_FROM = 10**12  # negated, and so apart from the catalogue's ids and the gazetteer's


def postcodes_called(code: str, near: Point | None, countries: frozenset[str], sources: Sources) -> list[Match]:
    """One for each country that has it, the nearest first."""
    clause = tuple(frozenset({address_term(word)}) for word in words(code))
    spots = current_index().spots_in([clause], ROOT.box, MOST_CONSIDERED) if clause else []
    by_country = defaultdict[str, list[Entry]](list)
    for entry in catalog.entries([spot.resource for spot in spots[:: len(spots) // MOST_READ + 1]]):
        address = entry.record.address
        if entry.source in sources.by_id and name_key(address.postcode) == name_key(code):
            by_country[address.country_code].append(entry)
    origin = near or sources.home or Point(0, 0)
    entries = [_middle_of(members) for country, members in by_country.items() if not countries or country in countries]
    found = [Match(each, each.record.locations[0], each.record.locations[0].distance_from(origin)) for each in entries]
    return sorted(found, key=lambda match: match.distance)


def _middle_of(members: list[Entry]) -> Entry:
    points = [entry.record.locations[0].point for entry in members]
    middle = Point(median_low(point.lon for point in points), median_low(point.lat for point in points))
    # The very farthest may be a slip of the mapper's.
    reach = sorted(distance(middle, point) for point in points)[len(points) * 19 // 20] + MARGIN_METRES
    first = min(members, key=lambda entry: entry.id)
    known = first.record.address
    town = Counter(entry.record.address.town for entry in members).most_common(1)[0][0]
    record = Record(
        source_id=known.postcode,
        kind="locality",
        name=known.postcode,
        categories=(localities.POSTCODE,),
        address=Address(town=town, region=known.region, country=known.country, country_code=known.country_code),
        locations=(Location(*middle, reach),),
    )
    return Entry(-(_IDS_FROM + first.id), first.source, record)
