"""What a text says for and against each sighting being a place. `weights` weighs it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from geonames.lexicon import Lexicon, Usage
from geonames.referents import Candidate, Part, Sighting
from geonames.spotting import base_forms_of
from geonames.text import EVERYDAY_ZIPF, NOTHING, Token, Tokens

Clues = dict[str, float]

LONGEST_ACRONYM = 4
SMALLEST_CITY = 100_000
SMALLEST_FOR_A_DICTIONARY = 10_000
SHORT_TEXT_WORDS, SHORTNESS_OF_A_TITLE = 100, 0.6
FUNCTION_WORD_ZIPF = 5.5
SMALLEST_METROPOLIS, METROPOLIS_ZIPF = 500_000, 6.0  # in its own language, its name is as common as a function word
MOST_WORDS_IN_A_STREET = 4  # between "avenue" and the last word of its name
MARKS = {
    "after a locative",
    "after a bearing",
    "dateline",
    "qualified",
    "called a town",
    "called an area",
    "before a belonging",
    "after a part of a town",
}
IN_A_NAME = {"after a name", "before a name", "after an ordinary capital", "before an ordinary capital"}
# The name is a street's or a person's, wherever its town lies.
BORROWED = {"names a street", "after a given name", "after a title", "given name before a name", "a surname again"}
# Unless it is marked as a place, the word may well mean something else.
AMBIGUITIES = {"ordinary word", "also in lower case", "speaks", *IN_A_NAME}
PERSONAL = {"given name", "surname"}
DOUBTS = {"ordinary word", "after a name", "after a given name", "given name before a name", "before a number"}
# What one sighting of a name says about all the others in the text.
SHARED = {
    "somewhere after a locative": {"after a locative", "after a bearing", "dateline", "qualified", "called a town"},
    "somewhere a person": {"after a given name", "after a title", "speaks"},
}


class Reader:
    """Of one text."""

    def __init__(self, tokens: Tokens, sightings: Sequence[Sighting], lexicon: Lexicon, title_end: int) -> None:
        self._tokens, self._sightings, self._lexicon = tokens, sightings, lexicon
        self._title_end = title_end
        self._in_lower_case = {token.lower for token in tokens if token.text.islower()}
        self._starts, self._stops = {each.first for each in sightings}, {each.stop for each in sightings}

    def clues(self) -> list[Clues]:
        """For each sighting."""
        own = [{*self._in_itself(each), *self._before(each), *self._after(each)} for each in self._sightings]
        by_name = defaultdict[str, set[str]](set)
        for sighting, clues in zip(self._sightings, own, strict=True):
            by_name[sighting.name].update(shared for shared, signs in SHARED.items() if signs & clues)
        surnames = {
            each.name for each, clues in zip(self._sightings, own, strict=True) if self._is_surname(each, clues)
        }
        for sighting, clues in zip(self._sightings, own, strict=True):
            is_bare = not (clues & BORROWED or "somewhere after a locative" in by_name[sighting.name] or clues & MARKS)
            if is_bare and sighting.name in surnames:
                clues.add("a surname again")
        return [
            dict.fromkeys(sorted({"sighted", *clues, *by_name[sighting.name]}), 1.0)
            | self._for_a_short_text(sighting, clues)
            for sighting, clues in zip(self._sightings, own, strict=True)
        ]

    def _is_surname(self, sighting: Sighting, clues: set[str]) -> bool:
        is_last = not self._tokens.joined(sighting.stop).has_capital or self._lexicon.capitalises_nouns
        return "after a given name" in clues and is_last and all(each.role != "demonym" for each in sighting.candidates)

    def _for_a_short_text(self, sighting: Sighting, clues: set[str]) -> Clues:
        is_in_title = self._tokens[sighting.first].start < self._title_end
        shortness = max(1 - len(self._tokens) / SHORT_TEXT_WORDS, SHORTNESS_OF_A_TITLE * is_in_title)
        if clues & MARKS and "names a street" not in clues:
            return {"marked in a short text": shortness}
        return {} if clues & (DOUBTS | BORROWED) else {"in a short text": shortness}

    def follows_an_article(self, sighting: Sighting) -> bool:
        return self._tokens.before(sighting.first).lower in self._lexicon.articles

    def usage(self, sighting: Sighting) -> Usage:
        words = " ".join(token.lower for token in self._tokens[sighting.first : sighting.stop])
        usage = self._lexicon.usage(words)
        if not self._may_be_the_everyday_word(sighting):
            return usage
        is_marked = self._is_dateline(sighting) or self._tokens.before(sighting.first).lower in self._lexicon.locatives
        return usage if is_marked and _may_be_a_city(sighting) else usage._replace(is_ordinary=True, best_known_as="")

    def _may_be_the_everyday_word(self, sighting: Sighting) -> bool:
        word, homonyms = self._tokens[sighting.first], self._lexicon.homonyms
        if not homonyms or sighting.stop - sighting.first > 1 or self._capital_tells(word):
            return False
        is_inflected = any(role == "inflected" for _, role in sighting.candidates)
        forms = base_forms_of(word.text.lower(), self._lexicon) if is_inflected else []
        return not homonyms.isdisjoint((word.lower, *forms))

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
            "script without capitals": opening.is_caseless,
            "several words": not is_one_word,
            "everyday phrase": not is_one_word and all(self._is_everyday(word) for word in words),
            "dateline": (is_dateline := self._is_dateline(sighting)),
            "acronym": is_one_word
            and opening.text.isupper()
            and opening.case_tells
            and not (is_dateline or sighting.is_qualifier)
            and not any(_is_short_for(candidate, sighting) for candidate in sighting.candidates),
        }
        if not (is_demonym or sighting.is_qualifier):
            signs |= {
                "ordinary word": usage.is_ordinary,
                "ordinary word with no telling capital": usage.is_ordinary and not capital_tells,
                "no telling capital": not capital_tells,
                "function word": usage.zipf >= FUNCTION_WORD_ZIPF
                and not (capital_tells and opening.text.isupper())
                and not self._is_a_metropolis(sighting, usage),
                "also in lower case": is_one_word and opening.has_capital and opening.lower in self._in_lower_case,
                "given name": usage.is_given_name,
                "surname": usage.is_surname,
                "the famous one is missing": usage.best_known_as in ("place", "landform")
                and not sighting.is_qualified
                and all(
                    each.referent.population < SMALLEST_FOR_A_DICTIONARY and each.referent.local_id is None
                    for each in sighting.candidates
                ),
                "rare word": is_one_word and usage == Usage(),
                f"best known as {usage.best_known_as}": bool(usage.best_known_as),
            }
        return (clue for clue, holds in signs.items() if holds)

    def _is_a_metropolis(self, sighting: Sighting, usage: Usage) -> bool:
        return (
            self._lexicon.language != "en"
            and usage.zipf < METROPOLIS_ZIPF
            and any(
                referent.population >= SMALLEST_METROPOLIS
                and (role == "inflected" or referent.is_capital or usage.best_known_as == "place")
                for referent, role in sighting.candidates
            )
        )

    def _before(self, sighting: Sighting) -> Iterator[str]:
        lexicon, tokens = self._lexicon, self._tokens
        word, earlier = tokens.before(sighting.first), tokens.before(sighting.first - 1)
        if sighting.is_qualifier:
            return
        if self._is_listed(sighting):
            yield "in a list"
        if word is NOTHING:
            return
        is_english = lexicon.language == "en"  # which puts a town before any noun
        if word.lower in lexicon.articles and earlier.lower in lexicon.locatives and not is_english:
            word = earlier  # "dans le Var"
        head = earlier if word.lower in lexicon.prepositions else word  # "city of", "north of", "rue de"
        if head.lower in lexicon.towns:
            yield "called a town"
        elif word.lower in lexicon.locatives:
            yield "after a locative"
        elif self._follows_a_street_word(sighting):
            yield "names a street"
        elif head is not word and head.lower in lexicon.quarters:
            yield "after a part of a town"
        elif head.lower in lexicon.bearings:
            yield "after a bearing"
        elif word.lower in lexicon.prepositions:
            yield "after a preposition"
        elif word.lower in lexicon.articles:
            yield "after an article"
        elif word.lower in lexicon.titles:
            yield "after a title"
        elif word.lower in lexicon.landforms:
            yield "names a landform"
        elif word.lower in lexicon.speech:
            yield "speaks"
        elif word.text != word.text.lower() and not word.has_capital:  # a product, such as "macOS"
            yield "after a name"
        elif word.has_capital and word.lower not in lexicon.areas:
            yield from self._after_a_capital(word, sighting)

    def _follows_a_street_word(self, sighting: Sighting) -> bool:
        """As in "avenue du Général Laval". In "calle Mayor de Madrid", the street's name has ended."""
        lexicon, has_particle = self._lexicon, False
        for position in range(sighting.first, sighting.first - MOST_WORDS_IN_A_STREET - 1, -1):
            word = self._tokens.before(position)
            if word.lower in lexicon.streets:  # "largo Milano" is a square, and "largo di Napoli" the sea
                return not lexicon.streets_come_last and not (has_particle and word.lower in lexicon.bearings)
            if word.lower in lexicon.prepositions or word.lower in lexicon.articles:
                has_particle = True
            elif has_particle or not word.has_capital:
                break
        return False

    def _precedes_a_street_word(self, sighting: Sighting) -> bool:
        """A street's name has capitals throughout, unlike "Bristol close to a deal"."""
        word = self._tokens.joined(sighting.stop)
        is_one_name = word.has_capital or not self._tokens[sighting.first].has_capital or self._lexicon.language != "en"
        return self._lexicon.streets_come_last and word.lower in self._lexicon.streets and is_one_name

    def _after_a_capital(self, word: Token, sighting: Sighting) -> Iterator[str]:
        usage = self._lexicon.usage(word.lower)
        is_initial = len(word.text) == 1 and sighting.first not in self._stops
        may_be_a_word = not self._capital_tells(word) and (usage.is_ordinary or usage.zipf >= FUNCTION_WORD_ZIPF)
        # "Tributes to Jack Preston" passes for Title Case, but a given name and a surname together are a person.
        is_full_name = not word.opens_sentence and usage.zipf < FUNCTION_WORD_ZIPF and self.usage(sighting).is_surname
        if (usage.is_given_name or is_initial) and (is_full_name or not may_be_a_word):
            yield "after a given name"
        elif self._is_a_name(word) and not self._are_both_inflected(sighting, word):
            yield "after an ordinary capital" if usage.is_ordinary else "after a name"

    def _after(self, sighting: Sighting) -> Iterator[str]:
        lexicon, word = self._lexicon, self._tokens.joined(sighting.stop)
        if word is NOTHING or sighting.is_qualified:
            return
        usage = lexicon.usage(word.lower)
        if self._precedes_a_street_word(sighting):
            yield "names a street"
        elif word.lower in lexicon.landforms and word.has_capital:
            yield "names a landform"
        elif word.lower in lexicon.belongings or word.lower in lexicon.towns:
            yield "before a belonging"
        elif word.lower in lexicon.speech:
            yield "speaks"
        elif word.text[0].isdigit():
            yield "before a number"
        elif self._are_both_inflected(sighting, word):
            return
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
            or (gap.lstrip() == ": " and not self._may_be_a_heading(sighting))
            or (sighting.is_qualified and "," in gap)
        )
        is_shouted = opening.text.isupper() and len(opening.text) > LONGEST_ACRONYM - 1
        return (
            is_set_off and not opening.is_joined and "(" not in opening.gap and (opening.opens_sentence or is_shouted)
        )

    def _may_be_a_heading(self, sighting: Sighting) -> bool:
        """A colon follows subjects and organisations as well as places: "Wetter:", "CHU:"."""
        word = self._tokens[sighting.first]
        is_acronym = word.text.isupper() and len(word.text) < LONGEST_ACRONYM and word.case_tells
        return is_acronym or (self._may_be_the_everyday_word(sighting) and not _may_be_a_city(sighting))

    def _are_both_inflected(self, sighting: Sighting, neighbour: Token) -> bool:
        """Then they are two names, such as a street's and its town's."""
        is_inflected = any(role == "inflected" for _, role in sighting.candidates)
        return is_inflected and bool(base_forms_of(neighbour.text, self._lexicon))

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


def is_borrowed(clues: Clues) -> bool:
    return "names a street" in clues or bool(clues.keys() & BORROWED and not clues.keys() & MARKS)


def part_played(clues: Clues) -> Part:
    if "names a street" in clues:
        return "in a name"
    if clues.keys() & MARKS or "qualifier" in clues:
        return "in a name" if clues.keys() & {"before a name", "given name before a name"} else "setting"
    return "in a name" if clues.keys() & IN_A_NAME else "named"


def _may_be_a_city(sighting: Sighting) -> bool:
    return any(each.kind == "town" and each.population >= SMALLEST_CITY for each, _ in sighting.candidates)


def _is_short_for(candidate: Candidate, sighting: Sighting) -> bool:
    """Almost any capitals are some region's code, which says nothing."""
    referent, role = candidate
    return role == "abbreviation" or (role == "code" and are_initials(sighting, referent.name))


def are_initials(sighting: Sighting, name: str) -> bool:
    return sighting.name == "".join(word[0] for word in name.split() if word[0].isupper()).lower()
