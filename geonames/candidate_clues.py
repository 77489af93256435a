"""What speaks for and against each of the places that a sighting may mean. `weights` weighs it."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from geonames.clues import (
    AMBIGUITIES,
    LONGEST_ACRONYM,
    MARKS,
    PERSONAL,
    SMALLEST_CITY,
    SMALLEST_FOR_A_DICTIONARY,
    Clues,
    are_initials,
)
from geonames.lexicon import Usage
from geonames.referents import AREA_KINDS, Candidate, Sighting

# How common a place's name is when it means nothing else: 3 for 100,000 people, and half a step more for each tenfold.
ZIPF_OF_ONE_PERSON, ZIPF_PER_TENFOLD = 0.5, 0.5
ZIPF_AT_HOME = 0.7  # a language speaks more of its own country's places
SMALLEST_POPULATION = 300
NAMESAKE_SHARE = 0.05
SMALLEST_FAMOUS = 20_000
TYPICAL_SIZE = 4  # a town of ten thousand
SMALLEST_UNMISTAKABLE = 50_000
FAR_TOO_COMMON = 0.9  # in tenfolds, for a name that means only its place


class Context(NamedTuple):
    """What all the candidates of one sighting share."""

    sighting: Sighting
    seen: Clues  # the sighting's own
    usage: Usage
    follows_article: bool
    is_english: bool
    speakers: Collection[str]  # the countries where the text's language is spoken


def clues_for(candidate: Candidate, context: Context) -> Clues:
    referent, role = candidate
    sighting, seen, usage, follows_article, is_english, speakers = context
    size = math.log10(max(referent.population, SMALLEST_POPULATION))
    is_town, is_domestic = referent.kind == "town", referent.country_code in speakers and referent.kind != "country"
    clues: Clues = {
        referent.kind: 1,
        "population": size,
        "capital": referent.is_capital,
        "English is spoken there" if is_english else "the text's language is spoken there": is_domestic,
        "obscure bearer of a famous name": usage.best_known_as == "place" and referent.population < SMALLEST_FAMOUS,
        "area of that landform": usage.best_known_as == "landform" and referent.kind in AREA_KINDS,
        "demonym of a region": role == "demonym" and referent.kind == "region",
        "town after an article": is_town and follows_article and not is_english and role != "derived",
        "acronym read as a word": "acronym" in seen and _misreads_an_acronym(candidate, sighting),
        "area named after its town": not sighting.says_area and _has_namesake_town(candidate, sighting),
    }
    if is_town:
        shortness = seen.get("marked in a short text", 0) + seen.get("in a short text", 0)
        clues["population in a short text"] = shortness * max(size - TYPICAL_SIZE, 0)
        clues["size of a city"] = max(size - math.log10(SMALLEST_CITY), 0)
    if role not in ("demonym", "abbreviation", "code"):
        expected = ZIPF_OF_ONE_PERSON + ZIPF_PER_TENFOLD * size + ZIPF_AT_HOME * (is_domestic and not is_english)
        clues["commoner than its size explains"] = max(usage.zipf - expected, 0)
        if is_town and referent.population >= SMALLEST_UNMISTAKABLE and role == "own" and usage.zipf <= expected:
            is_plain = not (
                usage.best_known_as or seen.keys() & {"no telling capital", "acronym", *AMBIGUITIES, *PERSONAL}
            )
            clues["only a city's name, in a short text"] = is_plain * seen.get("in a short text", 0)
    return clues | dict.fromkeys(_by_role(candidate, sighting, usage, is_english), 1)


def is_doubtful(candidate: Candidate, seen: Clues, own: Clues) -> bool:
    """Whether the words may well be no place at all. `seen` is the sighting's clues, and `own` the candidate's."""
    is_small = candidate.referent.population < SMALLEST_CITY
    is_ambiguous = (
        bool(seen.keys() & AMBIGUITIES)
        or (is_small and (candidate.role == "derived" or bool(seen.keys() & PERSONAL)))
        or own.get("commoner than its size explains", 0) >= FAR_TOO_COMMON
    )
    # German says "after a fire" as it says "to Brand".
    is_a_village = candidate.referent.population < SMALLEST_FOR_A_DICTIONARY
    if "acronym" in seen or (is_a_village and "ordinary word with no telling capital" in seen):
        return True
    return is_ambiguous and not seen.keys() & {"qualifier", "somewhere after a locative", *MARKS}


def _by_role(candidate: Candidate, sighting: Sighting, usage: Usage, is_english: bool) -> Iterator[str]:
    referent, role = candidate
    if role == "alternate" and referent.kind != "town":
        if usage.best_known_as not in ("place", "landform") or referent.kind == "district":
            yield "alternate name of an area"
    elif role == "alternate" and referent.population < SMALLEST_CITY:
        yield "alternate name of a town"
    elif role == "alternate":
        yield "alternate name of a city" if is_english else "a city's name in another language"
    elif role != "own" and not (role in ("bare", "code") and (sighting.says_area or sighting.is_qualifier)):
        yield "initials" if role == "code" and are_initials(sighting, referent.name) else role


def _misreads_an_acronym(candidate: Candidate, sighting: Sighting) -> bool:
    """As the town of Chũ does "CHU", and New York City does not "NYC"."""
    referent, role = candidate
    is_a_word = role not in ("abbreviation", "code") and not are_initials(sighting, referent.name)
    return is_a_word and len(sighting.name) <= LONGEST_ACRONYM and referent.kind != "country"


def _has_namesake_town(area: Candidate, sighting: Sighting) -> bool:
    """One that holds a fair share of the area's people."""
    return area.referent.kind in ("district", "region") and any(
        other.kind == "town"
        and area.referent.contains(other)
        and other.population > NAMESAKE_SHARE * area.referent.population
        for other, _ in sighting.candidates
    )
