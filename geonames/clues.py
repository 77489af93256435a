"""What speaks for and against a sighting being a place, and for each of its candidates. `weights` weighs them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from geonames.lexicon import Lexicon, Usage
from geonames.referents import Candidate
from geonames.spotting import Sighting
from geonames.text import EVERYDAY_ZIPF, NOTHING, Token, Tokens

Clues = dict[str, float]

LONGEST_ACRONYM = 4
# How common a place's name is when it means nothing else: 3 for 100,000 people, and half a step more for each tenfold.
ZIPF_OF_ONE_PERSON, ZIPF_PER_TENFOLD = 0.5, 0.5
SMALLEST_POPULATION = 300
SMALLEST_FAMOUS, SMALLEST_CITY = 20_000, 100_000
SHORT_TEXT_WORDS = 60
FUNCTION_WORD_ZIPF = 5.5
MARKS = {
    "after a locative",
    "after a bearing",
    "dateline",
    "qualified",
    "called a town",
    "called an area",
    "before a belonging",
}
# What one sighting of a name says about all the others in the text.
SHARED = {
    "somewhere after a locative": {"after a locative", "after a bearing", "dateline", "qualified", "called a town"},
    "somewhere a person": {"after a given name", "after a title", "speaks"},
}


class Reader:
    """Of one text."""

    def __init__(self, tokens: Tokens, sightings: Sequence[Sighting], lexicon: Lexicon) -> None:
        self._tokens, self._sightings, self._lexicon = tokens, sightings, lexicon
        self._in_lower_case = {token.lower for token in tokens if token.text.islower()}
        self._starts, self._stops = {each.first for each in sightings}, {each.stop for each in sightings}

    def clues(self) -> list[Clues]:
        """For each sighting."""
        own = [{*self._in_itself(each), *self._before(each), *self._after(each)} for each in self._sightings]
        by_name = defaultdict[str, set[str]](set)
        for sighting, clues in zip(self._sightings, own, strict=True):
            by_name[sighting.name].update(shared for shared, signs in SHARED.items() if signs & clues)
            if len(self._tokens) <= SHORT_TEXT_WORDS and clues & MARKS:
                by_name[sighting.name].add("marked in a short text")
        return [
            dict.fromkeys(sorted({"sighted", *clues, *by_name[sighting.name]}), 1.0)
            for sighting, clues in zip(self._sightings, own, strict=True)
        ]

    def usage(self, sighting: Sighting) -> Usage:
        words = [token.lower for token in self._tokens[sighting.first : sighting.stop]]
        usage = self._lexicon.usage(" ".join(words))
        # Each word of a phrase makes it rarer. Those of "Sandy Springs" say nothing of how common the whole is.
        return usage if len(words) == 1 else usage._replace(zipf=0)

    def _in_itself(self, sighting: Sighting) -> Iterator[str]:
        words, usage = self._tokens[sighting.first : sighting.stop], self.usage(sighting)
        opening, is_one_word = words[0], len(words) == 1
        is_demonym = any(candidate.role == "demonym" for candidate in sighting.candidates)
        capital_tells = opening.has_capital and self._capital_tells(opening)
        signs = {
            "qualified": sighting.is_qualified,
            "qualifier": sighting.is_qualifier,
            "qualified by somewhere else": sighting.is_elsewhere,
            "called an area": sighting.says_area,
            "several words": not is_one_word,
            "everyday phrase": not is_one_word and all(self._is_everyday(word) for word in words),
            "dateline": (is_dateline := self._is_dateline(sighting)),
            "acronym": is_one_word
            and opening.text.isupper()
            and opening.case_tells
            and not (is_dateline or sighting.is_qualifier)
            and all(candidate.role not in ("abbreviation", "code") for candidate in sighting.candidates),
        }
        if not (is_demonym or sighting.is_qualifier):
            signs |= {
                "ordinary word": usage.is_ordinary,
                "ordinary word with no telling capital": usage.is_ordinary and not capital_tells,
                "no telling capital": not capital_tells and not opening.is_caseless,
                "function word": usage.zipf >= FUNCTION_WORD_ZIPF and not (capital_tells and opening.text.isupper()),
                "also in lower case": is_one_word and opening.has_capital and opening.lower in self._in_lower_case,
                "given name": usage.is_given_name,
                "surname": usage.is_surname,
                "rare word": usage == Usage(),
                f"best known as {usage.best_known_as}": bool(usage.best_known_as),
            }
        return (clue for clue, holds in signs.items() if holds)

    def _before(self, sighting: Sighting) -> Iterator[str]:
        lexicon, tokens = self._lexicon, self._tokens
        word, earlier = tokens.before(sighting.first), tokens.before(sighting.first - 1)
        if sighting.is_qualifier:
            return
        if self._is_listed(sighting):
            yield "in a list"
        if word is NOTHING:
            return
        if word.lower in lexicon.towns or (word.lower in lexicon.prepositions and earlier.lower in lexicon.towns):
            yield "called a town"
        elif word.lower in lexicon.locatives:
            yield "after a locative"
        elif word.lower in lexicon.bearings or (
            word.lower in lexicon.prepositions and earlier.lower in lexicon.bearings
        ):
            yield "after a bearing"
        elif word.lower in lexicon.streets and lexicon.language != "en":
            yield "names a street"
        elif word.lower in lexicon.prepositions:
            yield (
                "names a street"
                if earlier.lower in lexicon.streets and lexicon.language != "en"
                else "after a preposition"
            )
        elif word.lower in lexicon.articles:
            yield "after an article"
        elif word.lower in lexicon.titles:
            yield "after a title"
        elif word.lower in lexicon.landforms:
            yield "names a landform"
        elif word.lower in lexicon.speech:
            yield "speaks"
        elif word.has_capital and word.lower not in lexicon.areas:
            yield from self._after_a_capital(word, sighting)

    def _after_a_capital(self, word: Token, sighting: Sighting) -> Iterator[str]:
        usage = self._lexicon.usage(word.lower)
        is_initial = len(word.text) == 1 and sighting.first not in self._stops
        may_be_a_word = not self._capital_tells(word) and (usage.is_ordinary or usage.zipf >= FUNCTION_WORD_ZIPF)
        if (usage.is_given_name or is_initial) and not may_be_a_word:
            yield "after a given name"
        elif self._is_a_name(word):
            yield "after an ordinary capital" if usage.is_ordinary else "after a name"

    def _after(self, sighting: Sighting) -> Iterator[str]:
        lexicon, word = self._lexicon, self._tokens.joined(sighting.stop)
        if word is NOTHING or sighting.is_qualified:
            return
        usage = lexicon.usage(word.lower)
        if word.lower in lexicon.streets and lexicon.language == "en":
            yield "names a street"
        elif word.lower in lexicon.landforms and word.has_capital:
            yield "names a landform"
        elif word.lower in lexicon.belongings or word.lower in lexicon.towns:
            yield "before a belonging"
        elif word.lower in lexicon.speech:
            yield "speaks"
        elif word.text[0].isdigit():
            yield "before a number"
        elif self._is_a_name(word) and word.lower not in lexicon.areas | lexicon.titles:
            if usage.is_ordinary and not usage.is_surname:
                yield "before an ordinary capital"
            elif self.usage(sighting).is_given_name:
                yield "given name before a name"
            else:
                yield "before a name"

    def _capital_tells(self, token: Token) -> bool:
        return token.case_tells and not token.opens_sentence and not self._lexicon.capitalises_nouns

    def _is_everyday(self, token: Token) -> bool:
        usage = self._lexicon.usage(token.lower)
        return len(token.text) > 1 and usage.zipf >= EVERYDAY_ZIPF and (usage.is_ordinary or not usage.best_known_as)

    def _is_a_name(self, token: Token) -> bool:
        if not token.has_capital or self._capital_tells(token):
            return token.has_capital
        usage = self._lexicon.usage(token.lower)
        if self._lexicon.language == "en":
            return not (usage.is_ordinary or usage.zipf >= EVERYDAY_ZIPF)
        return usage.is_surname and usage.zipf < EVERYDAY_ZIPF

    def _is_dateline(self, sighting: Sighting) -> bool:
        """As in "OSLO (Reuters) -"."""
        opening, gap = self._tokens[sighting.first], self._tokens.at(sighting.stop).gap
        is_set_off = (
            bool({*gap} & {*"—–("})
            or " -" in gap
            or "--" in gap
            or gap == ": "
            or (sighting.is_qualified and "," in gap)
        )
        is_shouted = opening.text.isupper() and len(opening.text) > LONGEST_ACRONYM - 1
        return (
            is_set_off and not opening.is_joined and "(" not in opening.gap and (opening.opens_sentence or is_shouted)
        )

    def _is_listed(self, sighting: Sighting) -> bool:
        """Beside another sighting, with a comma or a conjunction between."""
        first, stop, conjunctions = sighting.first, sighting.stop, self._lexicon.conjunctions
        at = self._tokens.at
        return (
            (first in self._stops and at(first).gap == ", ")
            or (stop in self._starts and at(stop).gap == ", ")
            or (first - 1 in self._stops and at(first - 1).lower in conjunctions)
            or (stop + 1 in self._starts and at(stop).lower in conjunctions)
        )


def clues_for(
    candidate: Candidate, sighting: Sighting, usage: Usage, language: str, speakers: Collection[str]
) -> Clues:
    """`speakers` are the codes of the countries where the text's language is spoken."""
    referent, role = candidate
    size = math.log10(max(referent.population, SMALLEST_POPULATION))
    clues = {referent.kind: 1.0, "population": size}
    if role not in ("demonym", "abbreviation", "code"):
        clues["commoner than its size explains"] = max(usage.zipf - ZIPF_OF_ONE_PERSON - ZIPF_PER_TENFOLD * size, 0)
    if role == "alternate":
        bearer = (
            "an area" if referent.kind != "town" else "a city" if referent.population >= SMALLEST_CITY else "a town"
        )
        clues[f"alternate name of {bearer}"] = 1
    elif role != "own" and not (role in ("bare", "code") and (sighting.says_area or sighting.is_qualifier)):
        clues["initials" if role == "code" and _are_initials(sighting, referent.name) else role] = 1
    if usage.best_known_as == "place" and referent.population < SMALLEST_FAMOUS:
        clues["obscure bearer of a famous name"] = 1
    if referent.is_capital:
        clues["capital"] = 1
    if referent.country_code in speakers and referent.kind != "country":
        clues["English is spoken there" if language == "en" else "the text's language is spoken there"] = 1
    if referent.kind in ("district", "region") and not sighting.says_area and _has_namesake_town(candidate, sighting):
        clues["area named after its town"] = 1
    return clues


def _are_initials(sighting: Sighting, name: str) -> bool:
    return sighting.name == "".join(word[0] for word in name.split() if word[0].isupper()).lower()


def _has_namesake_town(area: Candidate, sighting: Sighting) -> bool:
    """One that holds a fair share of the area's people."""
    return any(
        other.kind == "town" and area.referent.contains(other) and other.population * 20 > area.referent.population
        for other, _ in sighting.candidates
    )
