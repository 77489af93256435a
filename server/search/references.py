"""The place that a query measures from: "near the station", "in Kallio", "within 300 m of home"."""

from collections.abc import Callable
from typing import NamedTuple

from server.accounts.profiles import Profile
from server.catalog.records import Kind
from server.geo.areas import Area, Circle, Region
from server.geo.box import Point
from server.language import wordnet
from server.language.phrasebook import phrasebook
from server.language.tokens import words
from server.search import world
from server.search.interpretation import Where, Words
from server.search.shortlist import Ranked

# What "in" means for a place that is only a point.
METRES_BY_PLACE_TAG = {"neighbourhood": 700, "quarter": 900, "suburb": 1_300, "hamlet": 1_000, "borough": 4_000}
LEAST_TOWN_METRES = 3_000
TOWN_REACHES = 2.5  # the gazetteer's reach is that of the densest town
WELL_KNOWN = world.prominence_of_population(world.NAMESAKE_TOWN_POPULATION)
LEAST_TEXT = {"near": 0.6, "inside": 0.85, "named": 0.9}

Finder = Callable[[Words, frozenset[Kind], bool], Ranked | None]  # the best result, with or without guessing


class Reference(NamedTuple):
    name: str
    point: Point
    area: Area | None = None  # for a town or a boundary


def resolve(where: Where, profile: Profile, find: Finder) -> Reference | None:
    for saved in profile.saved_places if where.relation != "named" else ():
        if words(saved.name) in (where.words, where.typed):
            return Reference(saved.name, Point(saved.lon, saved.lat))
    if phrasebook().filler.issuperset(where.words):
        return None
    kinds: frozenset[Kind] = frozenset() if where.relation == "near" else frozenset({"locality"})
    best = find(where.words, kinds, where.relation != "named")
    if best is None and where.relation == "inside":
        best = _an_area(find(where.words, frozenset({"place"}), False))  # "toilets in Esplanade Park"
    if best is None or best.match.location is None or best.score.text < LEAST_TEXT[where.relation]:
        return None
    record = best.match.entry.record
    # "Book a holiday" is not about Holiday, Florida.
    is_obscure = record.prominence < WELL_KNOWN and best.match.distance > world.NAMESAKE_TOWN_METRES
    if record.kind == "locality" and is_obscure and all(map(wordnet.lemmas_of, where.words)):
        return None
    return Reference(record.name or " ".join(where.words), best.match.location.point, _extent(best))


def _an_area(found: Ranked | None) -> Ranked | None:
    location = found and found.match.location
    return found if found and location and location.geometry.area and found.score.manner in ("name", "words") else None


def _extent(found: Ranked) -> Area | None:
    record, location = found.match.entry.record, found.match.location
    if location and location.geometry.area:
        return Region(location.geometry)
    if location is None or record.kind != "locality":
        return None
    if outline := world.outline_of(found.match.entry):
        return Region(outline)
    if metres := METRES_BY_PLACE_TAG.get(record.tags.get("place", "")):
        return Circle(location.point, metres)
    return Circle(location.point, max(TOWN_REACHES * world.reach_of(record), LEAST_TOWN_METRES))
