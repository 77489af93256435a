"""The words that set a page apart from any other in its language."""

import re
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from server.language import usage
from server.language.phrasebook import phrasebook
from server.language.stems import stem_in
from server.language.tokens import UNSPACED, words_of_prose

TITLE_WEIGHT = 3.0
REPETITION = 0.7  # a word said n times counts n to this power
PERSON_WEIGHT = 0.4  # an article keeps naming whomever it quotes, and another Clark is another person
MOST_WORDS = 12
SHORTEST_WORD, LONGEST_WORD = 3, 40
EVERYDAY_ZIPF = 5.3  # from here on a word is said of anything
IDLE_ZIPF = 6.0  # a word's rarity is how far it lies below
RAREST_ZIPF = 2.7  # of a word that is not listed
# A page says these of itself, whatever it is about.
OF_ANY_PAGE = frozenset(
    """
    cookie cookies privacy copyright reserved login password username newsletter subscribe homepage website web site
    click email mail fax tel phone telephone contact contacts address directions map menu navigation search sitemap
    http https www com org html pdf inc llc ltd gmbh suite street road avenue ave blvd facebook twitter instagram
    advertisement photo photos image images comment comments posted edit wikipedia retrieved isbn information info
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun january february march april
    june july august september october november december hours welcome location locations impressum datenschutz kontakt
    """.split()  # noqa: SIM905
)
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+(?:['’][^\W\d_]+)?")
_ELIDED = re.compile(r"['’]s$|^\w{1,4}['’](?=\w{3})")  # "Anna's", "l'opéra"


class KeyWord(NamedTuple):
    written: str
    folded: str
    weight: float  # 1 for the first
    is_rare: bool  # in the language
    is_in_title: bool


def key_words(title: str, text: str, language: str) -> list[KeyWord]:
    """The most telling first."""
    forms = defaultdict[str, defaultdict[str, float]](lambda: defaultdict(float))
    for part, weight in ((title, TITLE_WEIGHT), (text, 1.0)):
        for word, count in Counter(_words_in(part.lower())).items():
            if word.isalpha() and SHORTEST_WORD <= len(word) <= LONGEST_WORD:
                folded = words_of_prose(word)
                if len(folded) == 1 and folded[0] not in _idle():
                    forms[stem_in(language, folded[0])][word] += weight * count
    found, heading, uncapitalised = [], set(_words_in(title.lower())), set(_words_in(text))
    for counts in forms.values():
        zipf = max(zipf_of(word, language) for word in counts)
        if zipf < EVERYDAY_ZIPF:
            weight = sum(counts.values()) ** REPETITION * (IDLE_ZIPF - zipf)
            written = max(counts, key=counts.__getitem__)
            is_in_title = not heading.isdisjoint(counts)
            if not is_in_title and written not in uncapitalised and any(usage.as_personal_name(written)):
                weight *= PERSON_WEIGHT
            found.append(KeyWord(written, words_of_prose(written)[0], weight, zipf == RAREST_ZIPF, is_in_title))
    best = sorted(found, key=lambda word: -word.weight)[:MOST_WORDS]
    return [word._replace(weight=word.weight / best[0].weight) for word in best]


def _words_in(text: str) -> list[str]:
    return [_ELIDED.sub("", word) for word in _WORD.findall(text)]


def zipf_of(word: str, language: str) -> float:
    """English turns up in any language's pages."""
    known = usage.frequencies(word)
    return max(known.get(language, 0), known.get("en", 0), RAREST_ZIPF)


@cache
def _idle() -> frozenset[str]:
    return OF_ANY_PAGE | phrasebook().idle | phrasebook().foreign_filler
