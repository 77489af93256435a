"""The place that a query measures from: "near the station", "in Kallio", "within 300 m of home"."""

from collections.abc import Callable
from typing import NamedTuple

from rapidfuzz.distance import OSA

from server.accounts.profiles import Profile, SavedPlace
from server.catalog.records import Kind
from server.geo.areas import Area, Circle, Region
from server.geo.box import Point
from server.language import wordnet
from server.language.ontology import WIDESPREAD, named
from server.language.phrasebook import phrasebook
from server.language.tokens import words
from server.search import weights, world
from server.search.guesses import is_one_real_word, slips_allowed
from server.search.interpretation import Where, Words
from server.search.shortlist import Ranked

# What "in" means for a place that is only a point.
METRES_BY_PLACE_TAG = {"neighbourhood": 700, "quarter": 900, "suburb": 1_300, "hamlet": 1_000, "borough": 4_000}
LEAST_TOWN_METRES = 3_000
TOWN_REACHES = 2.5  # the gazetteer's reach is that of the densest town
WELL_KNOWN = world.prominence_of_population(world.NAMESAKE_TOWN_POPULATION)
LEAST_TEXT = {"near": 0.6, "inside": 0.85, "named": 0.9}
LEAST_TEXT_OF_A_STREET = 0.93  # without any preposition, or "Bar Roma" would be any bar near Via Roma

Finder = Callable[[Words, frozenset[Kind], bool], Ranked | None]  # the best result, with or without guessing


class Reference(NamedTuple):
    name: str
    point: Point
    area: Area | None = None  # for a town or a boundary
    is_certain: bool = True  # the words can hardly be meant otherwise


def resolve(where: Where, profile: Profile, find: Finder) -> Reference | None:
    if where.point:
        return Reference(f"{where.point.lat:g}, {where.point.lon:g}", where.point)
    if where.guessed_kinds:
        return _guessed(where, find)
    if where.relation != "named":
        if saved := _saved_place(where, profile):
            return Reference(saved.name, Point(saved.lon, saved.lat))
        if any(where.words in names for names in phrasebook().own_places):
            return None
    best = _best_place(where, find)
    if best is None or best.match.location is None or best.score.text < LEAST_TEXT[where.relation]:
        return None
    record, distance = best.match.entry.record, best.match.distance
    is_everyday = phrasebook().filler.issuperset(where.words) or all(map(wordnet.lemmas_of, where.words))
    is_obscure = record.prominence < WELL_KNOWN and distance > world.NAMESAKE_TOWN_METRES
    if is_everyday and is_obscure and (record.kind == "locality" or distance > weights.SAME_REGION_METRES):
        return None  # "Book a holiday" is not about Holiday, Florida
    is_a_guess = best.score.text < LEAST_TEXT["named"] or best.score.manner == "spelling"
    if is_a_guess and is_obscure and distance > weights.SAME_REGION_METRES:
        return None
    is_certain = where.relation == "near" or not (is_everyday or is_a_guess or is_obscure)
    return Reference(record.name or " ".join(where.words), best.match.location.point, _extent(best), is_certain)


def _guessed(where: Where, find: Finder) -> Reference | None:
    """Close by. The street stands in for a house that is not known."""
    best = find(where.words, where.guessed_kinds, any(map(str.isdigit, where.words)))
    if best is None or best.match.location is None or best.match.distance > weights.SAME_REGION_METRES:
        return None
    least = LEAST_TEXT["inside"] if "place" in where.guessed_kinds else LEAST_TEXT_OF_A_STREET
    is_meant = best.score.manner == "street" or best.score.text >= least
    name = best.match.entry.record.name or " ".join(where.words)
    return Reference(name, best.match.location.point, is_certain=False) if is_meant else None


def _saved_place(where: Where, profile: Profile) -> SavedPlace | None:
    """By its name, by another word for home or work, or with one slip."""
    saved = [(words(each.name), each) for each in profile.saved_places]
    synonyms = {name for names in phrasebook().own_places if where.words in names for name in names}
    text = " ".join(where.words)
    meant = [each for name, each in saved if name in (where.words, where.typed)]
    meant += [each for name, each in saved if name in synonyms]
    if saved and slips_allowed(text) and not is_one_real_word(where.words):
        meant += [each for name, each in saved if OSA.distance(" ".join(name), text) == 1]
    return meant[0] if meant else None


def _best_place(where: Where, find: Finder) -> Ranked | None:
    towns, places = frozenset[Kind]({"locality"}), frozenset[Kind]({"place"})
    if phrasebook().filler.issuperset(where.words):  # "in Nice", but not "in a"
        town = find(where.words, towns, False) if where.relation != "named" and where.typed == where.words else None
        return town if town and words(town.match.entry.record.name) == where.words else None
    if where.typed[1:] == where.words and (town := _town_with_an_article(where, find)):
        return town
    if where.relation == "named":
        return find(where.words, towns, False)
    if where.relation == "inside":  # "toilets in Esplanade Park"
        return find(where.words, towns, True) or _an_area(find(where.words, places, False))
    best = find(where.words, frozenset(), True)
    if best is None or best.match.entry.record.kind != "locality" or best.match.distance <= world.NAMESAKE_TOWN_METRES:
        return best
    may_be_a_noun = where.typed != where.words or best.match.entry.record.prominence < WELL_KNOWN
    if may_be_a_noun and named(" ".join(where.words), WIDESPREAD):
        return find(where.words, places, False)  # "la gare" is the station, whatever some town is called
    return best


def _town_with_an_article(where: Where, find: Finder) -> Ranked | None:
    """As "Los Angeles" is. "La gare" is the station, whatever some village is called."""
    if not world.towns_called("".join(where.typed)) or not (town := find(where.typed, frozenset({"locality"}), False)):
        return None
    is_near = town.match.distance <= weights.SAME_REGION_METRES and not named(" ".join(where.words), WIDESPREAD)
    return town if is_near or town.match.entry.record.prominence >= WELL_KNOWN else None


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
