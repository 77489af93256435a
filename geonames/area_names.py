"""Resolves the names by which warnings give their areas: "Kreis Ludwigsburg", "Southern Middlesex; New Haven"."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from geonames import weights
from geonames.lexicon import Lexicon
from geonames.referents import AREA_KINDS, Candidate, Referent, Sighting
from geonames.resolving import Name, is_same_place, support_among
from geonames.spotting import Spotter, district_around, spans_of
from geonames.text import Tokens, tokens_of
from geonames.toponyms import Toponyms

MOST_AREAS = 200
MOST_CANDIDATES = 40
NAMES_AT_A_TIME = 15
WIDEST_FOR_ITS_ZONES = 60_000  # metres. A county may stand in for its coast, but not England for its south-east.
SMALLEST_AMONG_UNKNOWNS = 50_000  # inhabitants. Beside a name that is unknown, a village is a chance namesake.
_BETWEEN_AREAS = re.compile(r"[;\n]")
_BETWEEN_PIECES = re.compile(r"\s[-–/]\s")
_BETWEEN_CLAUSES = re.compile(r"[&+/,()]")


class _Clause(NamedTuple):
    """The words for one area, such as either half of "Kent & East Sussex"."""

    candidates: list[Candidate]
    is_exact: bool = True  # whether they hold all that it means
    may_qualify: bool = False  # as the state does in "Smallville, Kansas"


def areas_named(
    text: str, country_code: str, toponyms: Toponyms, lexicon: Lexicon, home: Referent | None = None
) -> list[Referent]:
    """A name that several places share is left out, unless the others or the issuer's home tell which is meant."""
    clauses = _Reader(country_code, toponyms, lexicon).clauses(text)
    names = [_weighed(clause.candidates) for clause in clauses if clause.candidates]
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


def is_all_among(areas: Sequence[Referent], text: str, country_code: str, toponyms: Toponyms, lexicon: Lexicon) -> bool:
    """Whether the areas that were found account for everything that the text names."""
    names = {area.name for area in areas}
    return all(
        (clause.is_exact and any(each.referent.name in names for each in clause.candidates))
        or (clause.may_qualify and any(each.referent.contains(area) for each in clause.candidates for area in areas))
        for clause in _Reader(country_code, toponyms, lexicon).clauses(text)
    )


class _Reader:
    def __init__(self, country_code: str, toponyms: Toponyms, lexicon: Lexicon) -> None:
        self._country_code, self._spotter, self._lexicon = country_code, Spotter(toponyms, lexicon), lexicon
        self._fillers = lexicon.areas | lexicon.towns | lexicon.articles | lexicon.prepositions | {"area", "s"}

    def clauses(self, text: str) -> Iterator[_Clause]:
        for part in list(dict.fromkeys(filter(None, map(str.strip, _BETWEEN_AREAS.split(text)))))[:MOST_AREAS]:
            pieces = [part] if self._fitting(self._spotter.named(part)) else _BETWEEN_PIECES.split(part)
            clauses = [clause for piece in pieces[:MOST_AREAS] for clause in self._clauses_in(piece)][:MOST_AREAS]
            yield from clauses if all(clause.candidates for clause in clauses) else map(_among_unknowns, clauses)

    def _fitting(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        return [
            each for each in candidates if each.referent.country_code == self._country_code and each.role != "demonym"
        ]

    def _clauses_in(self, piece: str) -> Iterator[_Clause]:
        if whole := self._fitting(self._spotter.named(piece)):
            yield _Clause(whole)
            return
        tokens = tokens_of(piece, self._lexicon)
        sightings = self._spotter.sightings(tokens, spans_of(tokens, self._lexicon), {})
        says_area = False
        for run in self._runs(tokens, sightings):
            says_area |= any(tokens[position].lower in self._lexicon.areas for position in run)
            named = [each for each in sightings if each.first in run and not each.is_qualifier]
            if not named and all(tokens[position].lower in self._fillers for position in run):
                continue  # the "Kreis" of "Kreis und Stadt Passau"
            options = [self._clause(each, run, tokens, says_area) for each in named if not each.is_elsewhere]
            # Of "Ribera del Ebro de Zaragoza" it is the last name that says where it is.
            yield next((each for each in reversed(options) if each.candidates), _Clause([]))
            says_area = False

    def _runs(self, tokens: Tokens, sightings: Sequence[Sighting]) -> list[list[int]]:
        """The positions of each clause's words, without those that only say which state it is in."""
        inside = {position for each in sightings for position in range(each.first + 1, each.stop)}
        qualifying = {position for each in sightings if each.is_qualifier for position in range(each.first, each.stop)}
        runs: list[list[int]] = [[]]
        for position, token in enumerate(tokens):
            is_conjunction = token.lower in self._lexicon.conjunctions and position not in inside
            if is_conjunction or (_BETWEEN_CLAUSES.search(token.gap) and position not in inside):
                runs.append([])
            if not is_conjunction and position not in qualifying:
                runs[-1].append(position)
        return runs

    def _clause(self, sighting: Sighting, run: list[int], tokens: Tokens, says_area: bool) -> _Clause:
        lexicon, own = self._lexicon, range(sighting.first, sighting.stop)
        others = {tokens[position].lower for position in run if position not in own} - self._fillers
        unknown = others - lexicon.bearings
        if self._is_a_fragment(sighting, tokens, unknown):
            return _Clause([])
        usage = lexicon.usage(" ".join(tokens[position].lower for position in own))
        # Around the name stand words such as "Coast" and "Highlands", which some village is always called.
        is_a_word = (usage.is_ordinary or usage.zipf >= weights.AREA_WORD_ZIPF) and usage.best_known_as != "place"
        says_town = tokens.before(sighting.first).lower in lexicon.towns
        is_named = says_town or sighting.says_area or sighting.is_qualified or not is_a_word
        candidates = [
            each
            for each in self._fitting(sighting.candidates)
            if each.role != "code"
            and (is_named or (each.referent.kind in AREA_KINDS and len(own) * 2 >= len(run)))
            and (not others or _may_stand_in(each.referent, is_by_bearing=not unknown))
        ]
        towns = [each for each in candidates if each.referent.kind == "town"]
        if says_area and towns and (says_town or towns == candidates):
            candidates = [Candidate(district_around(town), role) for town, role in towns]
        elif towns and says_town:
            candidates = towns
        is_exact = not unknown and not (others and towns == candidates)
        return _Clause(candidates, is_exact, may_qualify=bool({",", "("} & set(tokens[run[0]].gap)))

    def _is_a_fragment(self, sighting: Sighting, tokens: Tokens, unknown: set[str]) -> bool:
        """Of a longer name: "Lake Erie", "Haute-Vienne"."""
        before, after = tokens.before(sighting.first), tokens.joined(sighting.stop)
        return any(
            word.lower in unknown and (gap == "-" or (word.lower in self._lexicon.landforms and not sighting.says_area))
            for word, gap in ((before, tokens[sighting.first].gap), (after, after.gap))
        )


def _may_stand_in(place: Referent, *, is_by_bearing: bool) -> bool:
    """For a zone that is called after it, such as "Inland Harris"."""
    if place.kind == "town" or place.geonames_id is None:
        return is_by_bearing and place.population >= SMALLEST_AMONG_UNKNOWNS
    return place.kind == "district" or place.radius <= WIDEST_FOR_ITS_ZONES


def _among_unknowns(clause: _Clause) -> _Clause:
    def is_believable(place: Referent) -> bool:
        if place.kind == "town":
            return place.population >= SMALLEST_AMONG_UNKNOWNS
        return not clause.may_qualify or _may_stand_in(place, is_by_bearing=True)

    return clause._replace(candidates=[each for each in clause.candidates if is_believable(each.referent)])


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
