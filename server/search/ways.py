"""The ways in which a resource can satisfy some words: by its name, by its kind, or by what they expand to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from server.index import terms
from server.index.terms import Clause, address_term, category_term, detail_term, prose_term, whole_name_term
from server.language import wordnet
from server.language.everyday import in_english
from server.language.expansion import Expansion, Stage, expand, is_a_landform
from server.language.ontology import Bond, meanings, named
from server.language.phrasebook import phrasebook
from server.search import encoding, weights
from server.search.interpretation import Words
from server.search.query import Manner, Way, Word

LONGEST_KIND_IN_WORDS = 5
MOST_SPELLINGS = 64
BEST_FITS_MARGIN = 0.05
MANNER_OF_STAGE: dict[Stage | None, Manner] = {Stage.WORDNET: "wordnet", Stage.ENCODER: "encoder"}
_UMLAUT_SPELT_OUT = re.compile(r"(?<=[aou])e")


class Subject(NamedTuple):
    as_kind: Way | None  # if it is the plain English name of a kind
    ways: tuple[Way, ...]
    expansion: Expansion


def subject_of(
    words: Words, languages: frozenset[str], *, literal: bool = False, may_encode: bool = True, opening: Words = ()
) -> Subject:
    return _subject_of(words, languages, literal, may_encode and not literal and encoding.is_available(), opening)


@lru_cache(maxsize=1_024)
def _subject_of(words: Words, languages: frozenset[str], literal: bool, with_encoder: bool, opening: Words) -> Subject:
    as_typed = [name_way(words), every_word_way(words, languages)]
    if literal:
        return Subject(None, tuple(as_typed), Expansion())
    if len(words) > 2 and (water := tuple(word for word in words if not is_a_landform(word, words))) != words:
        as_typed += [every_word_way(water, languages)] if water else []  # the bank of the Rhine is mapped as the river
    expansion = expand(words, languages, encoding.current_encoder if with_encoder else lambda: None, opening=opening)
    # A kind that has a broader one is seldom tagged, so the nearest of it may be far, and the broader one will do.
    is_plain_name = any(each.bond == Bond.NAME and each.language == "en" for each in meanings(" ".join(words)))
    as_kind = None
    if is_plain_name and not expansion.kinds:
        as_kind = Way("kind", (frozenset(map(category_term, expansion.named)),))
    return Subject(as_kind, (*as_typed, *expanded_ways(expansion)), expansion)


def is_no_need(words: Words, subject: Subject) -> bool:
    """As "Starbucks" is not, though it suggests cafés."""
    return not _is_offered(words, subject) and not all(map(wordnet.is_in_use, phrasebook().content(words)))


def may_be_a_brand(words: Words, subject: Subject) -> bool:
    """As "Lidl" and "Burger King" may, which suggest kinds of place without saying what those are or offer."""
    if not subject.expansion.kinds or _is_offered(words, subject):
        return False
    if is_no_need(words, subject):
        return not in_english(words, phrasebook().filler, most_unknown=0)
    return len(phrasebook().content(words)) > 1 and subject.expansion.stage == Stage.ENCODER


def _is_offered(words: Words, subject: Subject) -> bool:
    return bool(subject.expansion.named) or any(each.bond == Bond.OFFER for each in meanings(" ".join(words)))


def expansion_of(words: Words, languages: frozenset[str], *, guess: bool = False) -> Expansion:
    return expand(words, languages, encoding.current_encoder, guess=guess)


def expanded_ways(expansion: Expansion) -> Iterator[Way]:
    if expansion.named:
        yield any_of("kind", dict.fromkeys(map(category_term, expansion.named), weights.NAMED_KIND))
    best = max(expansion.kinds.values(), default=0)
    # Two ways, so that many near places that fit loosely cannot crowd out those that fit best.
    for fits_best in (True, False):
        qualities = {
            category_term(kind): weights.EXPANDED_KIND - weights.FIT_WEIGHT * (1 - fit)
            for kind, fit in expansion.kinds.items()
            if (fit >= best - BEST_FITS_MARGIN) == fits_best
        }
        if qualities:
            yield any_of(MANNER_OF_STAGE.get(expansion.stage, "ontology"), qualities)


def any_of(manner: Manner, qualities: Mapping[str, float]) -> Way:
    return Way(manner, (frozenset(qualities),), qualities=qualities)


@lru_cache(maxsize=4_096)
def spellings(word: str) -> Mapping[str, float]:
    """Other ways to write the same word, with their costs."""
    variants = {*phrasebook().equivalents(word), _UMLAUT_SPELT_OUT.sub("", word)}
    return {**dict.fromkeys(variants, weights.VARIANT_COST), word: 0.0}


def whole_names(words: Words) -> dict[str, float]:
    """The terms of a name or an address that is just these words, with their costs."""
    marks = (terms.WHOLE_NAME, terms.WHOLE_ADDRESS) if any(map(str.isdigit, words)) else (terms.WHOLE_NAME,)
    options = [sorted(spellings(word).items(), key=lambda item: (item[1], item[0])) for word in words]
    found: dict[str, float] = {}
    # The last word varies fastest, and that is the one that a street's name abbreviates.
    for choice in islice(product(*options), MOST_SPELLINGS):
        name, cost = whole_name_term([text for text, _ in choice], ""), sum([cost for _, cost in choice])
        for mark in marks:
            found.setdefault(mark + name, cost)
    return found


def name_way(words: Words) -> Way:
    return any_of("name", {term: weights.WHOLE_NAME - cost for term, cost in whole_names(words).items()})


def word_of(words: Words, position: int, languages: frozenset[str], slips: Mapping[str, float] = {}) -> Word:
    text = words[position]
    written = {**slips, **spellings(text)}
    other_number = text[:-1] if text.endswith("s") else f"{text}s"
    in_name = {other_number: weights.PLURAL_COST} if len(text) > 3 and wordnet.lemmas_of(text) else {}
    elsewhere = {address_term(each): weights.IN_ADDRESS_COST + cost for each, cost in written.items()}
    elsewhere |= {prose_term(text): weights.IN_TEXT_COST, detail_term(text): weights.IN_DETAILS_COST}
    for start in range(max(position - LONGEST_KIND_IN_WORDS + 1, 0), position + 1):
        for end in range(position + 1, min(start + LONGEST_KIND_IN_WORDS, len(words)) + 1):
            # The whole text as a kind has a way of its own.
            kinds = named(" ".join(words[start:end]), languages) if end - start < len(words) else ()
            if kinds and not (end - start == 1 and is_a_landform(text, words)):
                elsewhere |= dict.fromkeys(map(category_term, kinds), weights.AS_KIND_COST)
    return Word(text, in_name | written, elsewhere)


def every_word_way(words: Words, languages: frozenset[str], manner: Manner = "words") -> Way:
    return words_way([word_of(words, position, languages) for position in range(len(words))], manner)


def words_way(words: Sequence[Word], manner: Manner = "words") -> Way:
    """Each word is in a name, or says what kind of place it is, or where. "Where" alone is not enough."""
    groups = [frozenset({*word.in_name, *word.elsewhere}) for word in words]
    subject = frozenset(term for group in groups for term in group if not term.startswith("@"))
    clause: Clause = tuple(dict.fromkeys([subject, *groups]))
    return Way(manner, clause, tuple(words))
