"""Resolves the names by which warnings give their areas: "Kreis Ludwigsburg", "Southern Middlesex; New Haven"."""

import math
import re
from collections.abc import Iterator, Sequence

from geonames import weights
from geonames.lexicon import Lexicon
from geonames.referents import AREA_KINDS, Candidate, Referent
from geonames.resolving import Name, is_same_place, support_among
from geonames.spotting import Spotter, district_around, spans_of
from geonames.text import tokens_of
from geonames.toponyms import Toponyms

MOST_AREAS = 200
MOST_CANDIDATES = 40
NAMES_AT_A_TIME = 15
_BETWEEN_AREAS = re.compile(r"[;\n]|\s[-–/]\s")


def areas_named(
    text: str, country_code: str, toponyms: Toponyms, lexicon: Lexicon, home: Referent | None = None
) -> list[Referent]:
    """A name that several places share is left out, unless the others or the issuer's home tell which is meant."""
    spotter = Spotter(toponyms, lexicon)
    parts = list(dict.fromkeys(filter(None, map(str.strip, _BETWEEN_AREAS.split(text)))))[:MOST_AREAS]
    names = [name for part in parts for name in _names_in(part, country_code, spotter, lexicon)]
    found: list[Referent] = []
    home = home and home._replace(country_code="")  # which every candidate shares
    batches = math.ceil(len(names) / NAMES_AT_A_TIME)
    for batch in (names[start::batches] for start in range(batches)):
        support = support_among(batch, home)
        for name, added in zip(batch, support, strict=True):
            odds = {each: math.exp(score + more) for each, score, more in zip(*name, added, strict=True)}
            best = max(odds, key=odds.__getitem__)
            agreeing = sum(odds[each] for each in odds if is_same_place(best, each) or best.contains(each))
            if agreeing >= weights.LEAST_FOR_AN_AREA * sum(odds.values()):
                found.append(best)
    return list(dict.fromkeys(found))


def _names_in(part: str, country_code: str, spotter: Spotter, lexicon: Lexicon) -> Iterator[Name]:
    def fitting(candidates: Sequence[Candidate]) -> list[Candidate]:
        return [each for each in candidates if each.referent.country_code == country_code and each.role != "demonym"]

    if whole := fitting(spotter.named(part)):
        yield _weighed(whole)
        return
    tokens = tokens_of(part, lexicon)
    says_area = any(token.lower in lexicon.areas for token in tokens)
    for sighting in spotter.sightings(tokens, spans_of(tokens, lexicon), {}):
        words = [token.lower for token in tokens[sighting.first : sighting.stop]]
        usage = lexicon.usage(" ".join(words))
        # Around the name stand words such as "Coast" and "Highlands", which some village is always called.
        is_a_word = (usage.is_ordinary or usage.zipf >= weights.AREA_WORD_ZIPF) and usage.best_known_as != "place"
        is_named = sighting.says_area or sighting.is_qualified or not is_a_word
        candidates = [
            each
            for each in fitting(sighting.candidates)
            if each.role != "code"
            and (is_named or (each.referent.kind in AREA_KINDS and len(words) * 2 >= len(tokens)))
        ]
        towns = [each for each in candidates if each.referent.kind == "town"]
        if says_area and towns == candidates:  # "Kreis und Stadt Passau"
            candidates = [Candidate(district_around(town), role) for town, role in towns]
        elif towns and not says_area and tokens.before(sighting.first).lower in lexicon.towns:
            candidates = towns
        if candidates and not (sighting.is_qualifier or sighting.is_elsewhere):
            yield _weighed(candidates)


def _weighed(candidates: list[Candidate]) -> Name:
    """Size says nothing here: a warning is as likely for a small county as for a large one."""
    scores = {
        referent: weights.AS_AN_AREA[referent.kind]
        + (weights.AREA_BY_ANOTHER_NAME if role not in ("own", "bare") and referent.kind == "town" else 0)
        + (weights.TOWN_AS_AN_AREA * math.log10(referent.population + 1) if referent.kind == "town" else 0)
        for referent, role in candidates
    }
    best = sorted(scores, key=lambda each: -scores[each])[:MOST_CANDIDATES]
    return Name(best, [scores[each] for each in best])
