"""Finds the runs of words that may be places' names, and what each may stand for."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from geonames.lexicon import Endings, Lexicon
from geonames.places import name_key
from geonames.qualifiers import with_qualifiers
from geonames.referents import AREA_KINDS, Candidate, Referent, Sighting
from geonames.text import Token, Tokens
from geonames.toponyms import Toponyms

# Which of these phrases name something that the caller knows: anywhere, or only in and around the given town.
LocalNames = Callable[[Collection[str], Referent | None], Mapping[str, Sequence[Referent]]]

MOST_WORDS = 6
MOST_LOCAL_SPANS = 4_000  # the caller is asked about no more, which is several times what a long article has
LONGEST_WORD = 40
LONGEST_PARTICLE = 5  # a small word inside a name: "upon", "sur", "della"
SHORTEST_STEM = 3
LONGEST_TRUNCATION = 5
SMALLEST_WITH_A_DEMONYM = 20_000
SMALLEST_WITH_A_REGULAR_DEMONYM = 5_000  # outside English, any town has one
SMALLEST_WITHOUT_CAPITALS = 100_000  # where no capital marks a name, every short word is some village's
SMALLEST_SEAT, DISTRICT_METRES = 5_000, 20_000
_SEPARATORS = re.compile(r"[^a-z0-9]+")


class Span(NamedTuple):
    first: int  # positions among the tokens
    stop: int
    phrase: str


def spans_of(tokens: Tokens, lexicon: Lexicon) -> Iterator[Span]:
    """From the left, longest first."""
    has_capitals = any(token.has_capital for token in tokens)

    def may_be_a_name(token: Token) -> bool:
        return (token.has_capital or token.is_caseless or not has_capitals) and len(token.text) <= LONGEST_WORD

    for first, opening in enumerate(tokens):
        is_name = may_be_a_name(opening)
        if not (is_name or opening.lower in lexicon.streets):  # "rue de Rivoli"
            continue
        phrase, here = opening.text, [Span(first, first + 1, opening.text)] if is_name else []
        for stop, token in enumerate(tokens[first + 1 : first + MOST_WORDS], first + 2):
            may_end = may_be_a_name(token) or token.lower in lexicon.areas
            if not token.is_joined or not (may_end or len(token.text) <= LONGEST_PARTICLE):
                break
            phrase += token.gap + token.text
            if may_end:
                here.append(Span(first, stop, phrase))
        yield from reversed(here)


def readings_of(phrase: str, endings: Endings) -> Iterator[str]:
    """What the phrase may be an inflected form of."""
    for ending, base in endings:
        if phrase.lower().endswith(ending) and len(phrase) - len(ending) >= SHORTEST_STEM:
            yield phrase[: len(phrase) - len(ending)] + base


def base_forms_of(phrase: str, lexicon: Lexicon) -> list[str]:
    stems = list(readings_of(phrase, lexicon.inflections))
    changed = (stem[: -len(new)] + old for stem in stems for new, old in lexicon.stem_changes if stem.endswith(new))
    return list(dict.fromkeys([*stems, *changed]))


class Spotter:
    def __init__(self, toponyms: Toponyms, lexicon: Lexicon) -> None:
        self._toponyms, self._lexicon = toponyms, lexicon
        self._demonyms = toponyms.demonyms(lexicon.language or "en")
        self._generic = lexicon.areas | lexicon.towns | lexicon.bearings | lexicon.streets | lexicon.landforms

    def sightings(
        self, tokens: Tokens, spans: Iterable[Span], loaded: Mapping[str, Sequence[Referent]]
    ) -> list[Sighting]:
        found: list[Sighting] = []
        for span in spans:
            is_free = not found or found[-1].stop <= span.first
            if is_free and (candidates := self._candidates(tokens, span, loaded.get(span.phrase, ()))):
                found.append(self._with_kind_word(tokens, span, candidates))
        taken = {position for sighting in found for position in range(sighting.first, sighting.stop)}
        found += self._small_demonyms(tokens, taken)
        found += filter(None, [self._truncated_region(tokens, each) for each in found if each.stop not in taken])
        return with_qualifiers(tokens, sorted(found, key=lambda sighting: sighting.first), self._lexicon)

    def named(self, phrase: str) -> list[Candidate]:
        """By their names alone, with the same words in them."""
        first = re.split(r"\W", phrase, maxsplit=1)[0]
        rest = phrase[len(first) :]
        pairs = [*self._lexicon.short_forms, *((full, short) for short, full in self._lexicon.short_forms)]
        forms = [phrase, *(other + rest for word, other in pairs if rest and word == first.lower())]
        return [
            candidate
            for form in forms
            for candidate, spelling in self._toponyms.keyed(name_key(form), self._lexicon.language)
            if _is_spelt_so(form, spelling, candidate)
        ]

    def _candidates(self, tokens: Tokens, span: Span, loaded: Sequence[Referent]) -> list[Candidate]:
        phrase, opening = span.phrase, tokens[span.first]
        if len(phrase) < 2 or phrase.casefold() in self._generic:
            return []
        if opening.is_caseless:
            return self._exactly_named(phrase) + [Candidate(referent, "own") for referent in loaded]
        has_full_stop = tokens.at(span.stop).gap.startswith(".") or span.stop == len(tokens)
        found = [each for each in self.named(phrase) if _is_written_as(each, phrase, has_full_stop)]
        found += [Candidate(referent, "own") for referent in loaded if not _is_among(referent, found)]
        found = self._with_demonym(phrase) + found
        # A district may be named by its town's genitive, which on its own means the town.
        if not any(each.referent.population >= SMALLEST_WITH_A_DEMONYM and each.role != "bare" for each in found):
            found += self._derived(phrase)
        if not opening.has_capital:
            found = [each for each in found if each.referent.population >= SMALLEST_WITHOUT_CAPITALS]
        best = {each.referent: each for each in reversed(found)}
        return list((best | {each.referent: each for each in found if each.role == "own"}).values())

    def _exactly_named(self, phrase: str) -> list[Candidate]:
        """Keys are transliterations, and in these scripts many words share one."""
        return [
            Candidate(referent, "own")
            for (referent, _), spelling in self._toponyms.keyed(name_key(phrase), self._lexicon.language)
            if referent.population >= SMALLEST_WITHOUT_CAPITALS
            and (spelling == phrase or phrase in self._toponyms.spellings_of(referent))
        ]

    def _with_demonym(self, phrase: str) -> list[Candidate]:
        forms = (phrase, *readings_of(phrase, self._lexicon.demonym_inflections))
        referents = next(filter(None, (self._demonyms.get(name_key(form)) for form in forms)), [])
        return [Candidate(referent, "demonym") for referent in referents]

    def _derived(self, phrase: str) -> list[Candidate]:
        usage = self._lexicon.usage(phrase.casefold())
        if usage.is_ordinary or usage.is_given_name:
            return []
        inflected = [
            Candidate(referent, "inflected")
            for form in base_forms_of(phrase, self._lexicon)
            for referent, role in self.named(form)
            if role == "own" or (role == "alternate" and referent.population >= SMALLEST_WITH_A_DEMONYM)
        ]
        smallest = SMALLEST_WITH_A_DEMONYM if self._lexicon.language == "en" else SMALLEST_WITH_A_REGULAR_DEMONYM
        return inflected + [
            Candidate(referent, "derived")
            for form in readings_of(phrase, self._lexicon.demonym_endings)
            for referent, role in self.named(form)
            if referent.population >= smallest and role in ("own", "alternate")
        ]

    def _small_demonyms(self, tokens: Tokens, taken: set[int]) -> Iterator[Sighting]:
        """Only English gives them a capital."""
        if self._lexicon.language not in ("", "en"):
            for position, token in enumerate(tokens):
                if position not in taken and token.text.islower() and (found := self._with_demonym(token.text)):
                    yield Sighting(position, position + 1, token.lower, tuple(found))

    def _with_kind_word(self, tokens: Tokens, span: Span, candidates: list[Candidate]) -> Sighting:
        first, stop, phrase = span
        areas, before = self._lexicon.areas, tokens.before(first)
        if before.lower in self._lexicon.prepositions:
            before = tokens.before(first - 1)
        following = tokens.joined(stop)
        says_area = bool(
            areas.intersection((before.lower, following.lower, tokens[first].lower, tokens[stop - 1].lower))
        )
        if any(each.role == "demonym" for each in candidates) or not says_area:
            return Sighting(first, stop, name_key(phrase), tuple(candidates))
        named_areas = [each for each in candidates if each.referent.kind in ("district", "region")]
        if not named_areas and any(each.referent.kind in AREA_KINDS for each in candidates):
            return Sighting(first, stop, name_key(phrase), tuple(candidates))  # "the state of Israel"
        if named_areas and following.lower in areas and following.has_capital:
            stop += not tokens.joined(stop + 1).has_capital  # but "Ohio State University" is no state
        # The gazetteer lacks some countries' districts, such as Germany's. Most are named after a town.
        listed = {area.country_code for area, _ in named_areas}
        named_areas += [
            Candidate(district_around(town), role)
            for town, role in candidates
            if town.kind == "town" and town.population >= SMALLEST_SEAT and town.country_code not in listed
        ]
        return Sighting(first, stop, f"{name_key(phrase)} area", tuple(named_areas or candidates), says_area=True)

    def _truncated_region(self, tokens: Tokens, town: Sighting) -> Sighting | None:
        """Newspapers shorten regions as they please: "Guelph, Ont.", "Banff, Alta."."""
        token = tokens.at(town.stop)
        is_short = 1 < len(token.text) <= LONGEST_TRUNCATION and tokens.at(town.stop + 1).gap[:1] in (".", "")
        if not (token.gap == ", " and token.has_capital and is_short) or self._lexicon.usage(token.lower).is_ordinary:
            return None
        regions = filter(None, {self._toponyms.area(each.referent.region_id) for each in town.candidates})
        found = sorted(Candidate(region, "code") for region in regions if _shortens(token.lower, region.name))
        return Sighting(town.stop, town.stop + 1, token.lower, tuple(found)) if found else None


def district_around(town: Referent) -> Referent:
    """Stands in for one that the gazetteer lacks."""
    return town._replace(geonames_id=None, kind="district", radius=DISTRICT_METRES, local_id=None)


def _shortens(short: str, name: str) -> bool:
    letters = iter(name_key(name))
    return short[0] == next(letters) and all(letter in letters for letter in short[1:])


@lru_cache(maxsize=4_096)
def _words_of(name: str) -> list[str]:
    return _SEPARATORS.sub(" ", anyascii(name).lower().replace("'", "")).split()


def _is_spelt_so(phrase: str, spelling: str, candidate: Candidate) -> bool:
    """A key ignores spaces and scripts, which would make "A Man" Amman, and "Ale" a town in Chinese."""
    if candidate.role in ("abbreviation", "code") or phrase == spelling:
        return True
    if _is_latin(phrase) and (spelling.islower() or not _is_latin(spelling)):
        return False
    if spelling.isupper() and not phrase.isupper():
        return False
    return _words_of(phrase) == _words_of(spelling) or spelling.isupper()


def _is_latin(name: str) -> bool:
    return name[0] < "\u0370" or "\u1e00" <= name[0] <= "\u1eff" or not name[0].isalpha()


def _is_written_as(candidate: Candidate, phrase: str, has_full_stop: bool) -> bool:
    if candidate.role == "code":
        return phrase.isupper()
    if candidate.role == "abbreviation":
        return phrase.isupper() or (candidate.referent.kind == "region" and (has_full_stop or "." in phrase))
    return True


def _is_among(loaded: Referent, candidates: Iterable[Candidate]) -> bool:
    return loaded.geonames_id is not None and any(
        loaded.geonames_id == each.referent.geonames_id for each in candidates
    )
