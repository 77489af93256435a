"""Ways that depend on what the index holds: finishing a half-typed word, and correcting a slip."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Protocol

from rapidfuzz import process
from rapidfuzz.distance import OSA

from server.index import terms
from server.index.interface import Shelf
from server.index.terms import category_term, kind_term, prefix_term, whole_name_term
from server.language import wordnet
from server.language.ontology import common_names, meanings, named
from server.language.tokens import squashed
from server.search import weights
from server.search.interpretation import Words
from server.search.query import Way, Word
from server.search.ranking import ABOUT_KINDS, points_for_a_start
from server.search.ways import any_of, every_word_way, expanded_ways, expansion_of, whole_names, word_of, words_way

SHORTEST_WITH_ONE_SLIP, SHORTEST_WITH_TWO_SLIPS = 4, 8
SHORTEST_UNSPACED_WITH_A_SLIP = 3
SHORTEST_RARE_WORD_CORRECTED = 7
MOST_CORRECTIONS = 8
MOST_WORDS_CORRECTED = 8
MOST_COMPLETIONS = 120
MOST_KINDS_COMPLETED = 8
SHORTEST_START_OF_A_KIND = 3


class Vocabulary(Protocol):
    def terms_sharing_an_end(self, mark: str, start: str, end: str, shortest: int, longest: int) -> list[str]: ...


def slips_allowed(text: str) -> int:
    if not text.isascii():
        return int(len(text) >= SHORTEST_UNSPACED_WITH_A_SLIP)
    return 0 if text.isdigit() else (len(text) >= SHORTEST_WITH_ONE_SLIP) + (len(text) >= SHORTEST_WITH_TWO_SLIPS)


def is_one_real_word(words: Words) -> bool:
    """Then it is meant: someone who types "flood" does not want food."""
    return len(words) == 1 and bool(wordnet.lemmas_of(words[0]))


def _is_rare(word: str) -> bool:
    return len(word) >= SHORTEST_RARE_WORD_CORRECTED and not wordnet.is_in_use(word) and not meanings(word)


def corrected_ways(words: Words, languages: frozenset[str], index: Vocabulary, transliterated: bool) -> Iterator[Way]:
    if not is_one_real_word(words):
        yield from _respelled(words, languages, index, transliterated)
    elif _is_rare(words[0]):  # "stockman" is in the dictionary, but hardly anyone means it
        slips = _corrections(index, terms.NAME, words[0], transliterated)
        if slips := {word: cost for word, cost in slips.items() if cost <= weights.SLIP_COST}:
            yield words_way([word_of(words, 0, languages, slips)], "spelling")
    if 1 < len(words) <= MOST_WORDS_CORRECTED:
        yield from _with_a_word_less(words, languages)


def loosely_expanded_ways(
    words: Words, languages: frozenset[str], others: Sequence[Way], index: Shelf
) -> Iterator[Way]:
    """The last resort, if none of the other ways leads anywhere."""
    if not index.has_any([way.clause for way in others]):
        was_understood = any(way.manner in ABOUT_KINDS for way in others)
        for way in expanded_ways(expansion_of(words, languages, guess=True)):
            yield way._replace(manner="nearest kind") if was_understood else way


def _respelled(words: Words, languages: frozenset[str], index: Vocabulary, transliterated: bool) -> Iterator[Way]:
    whole = squashed(words)
    if names := _corrections(index, terms.WHOLE_NAME, whole, transliterated):
        yield any_of("spelling", {terms.WHOLE_NAME + name: weights.WHOLE_NAME - cost for name, cost in names.items()})
    slips = [
        _corrections(index, terms.NAME, word, transliterated) for word in words if len(words) <= MOST_WORDS_CORRECTED
    ]
    if any(slips):
        yield words_way([word_of(words, position, languages, each) for position, each in enumerate(slips)], "spelling")
    text = " ".join(words)
    most = min(slips_allowed(whole), 1 + (len(whole) > 10))
    for name, count, _ in process.extract(text, common_names(), scorer=OSA.distance, score_cutoff=most, limit=1):
        if len(whole) > SHORTEST_WITH_ONE_SLIP and (kinds := named(name, languages)):
            quality = weights.NAMED_KIND - weights.SLIP_COST * count
            yield any_of("spelling", dict.fromkeys(map(category_term, kinds), quality))


def _corrections(index: Vocabulary, mark: str, text: str, transliterated: bool) -> dict[str, float]:
    most = slips_allowed(text)
    if transliterated and text.isascii() and len(text) > SHORTEST_WITH_ONE_SLIP:
        most += 1  # one Cyrillic letter can be several Latin ones
    if not most:
        return {}
    # Unless both ends are damaged, one of them is as it should be.
    kept = max((len(text) - 1) // (most + 1), 1)
    candidates = index.terms_sharing_an_end(mark, text[:kept], text[-kept:], len(text) - most, len(text) + most)
    found = process.extract(text, candidates, scorer=OSA.distance, score_cutoff=most, limit=MOST_CORRECTIONS)
    return {candidate: weights.SLIP_COST * count for candidate, count, _ in found if count}


def _with_a_word_less(words: Words, languages: frozenset[str]) -> Iterator[Way]:
    """What remains must be a whole name, and the greater part of what was typed."""
    remainders = [
        (*words[:position], *words[position + 1 :]) for position, word in enumerate(words) if not word.isdigit()
    ]
    qualities = {
        term: weights.WHOLE_NAME - weights.SPARE_WORD_COST - cost
        for remainder in remainders
        if 5 * len("".join(remainder)) >= 2 * len("".join(words)) and not is_one_real_word(remainder)
        for term, cost in whole_names(remainder).items()
    }
    for left_out in range(_words_of_a_flat(words), 0, -1):
        house = whole_names(words[:-left_out]).items()
        qualities |= {term: weights.WHOLE_NAME - weights.FLAT_COST * left_out - cost for term, cost in house}
    if qualities:
        yield any_of("spare word", qualities)
    if street := _without_house_number(words):
        way = every_word_way(street, languages, "street")
        yield way._replace(clause=(*way.clause, frozenset({kind_term("street")})), cost=weights.UNKNOWN_NUMBER_COST)
    if len(words) > 2 and words[0].isdigit() and any(map(str.isdigit, words[1:])):  # "5 12th Street"
        start = 2 if words[1].isdigit() and any(map(str.isdigit, words[2:])) else 1
        names = {term: weights.WHOLE_NAME - cost for term, cost in whole_names(words[start:]).items()}
        way = any_of("street", names)
        yield way._replace(clause=(*way.clause, frozenset({kind_term("street")})), cost=weights.UNKNOWN_NUMBER_COST)


def _words_of_a_flat(words: Words) -> int:
    """How many there are: a stairway and perhaps a number, as in "Kalevankatu 3 A 5"."""
    if len(words) > 3 and words[-3].isdigit() and len(words[-2]) == 1 and words[-1].isdigit():
        return 2
    return int(len(words) > 2 and words[-2].isdigit() and len(words[-1]) == 1 and not words[0].isdigit())


def _without_house_number(words: Words) -> Words:
    """A letter after a number is part of it, but before a street's kind it is the street's name: "10 S St"."""
    kept = [
        word
        for position, word in enumerate(words)
        if not word.isdigit() and not (len(word) == 1 and position > 1 and words[position - 1].isdigit())
    ]
    return tuple(kept) if len(kept) < len(words) else ()


def completing_ways(words: Words, languages: frozenset[str], index: Shelf) -> Iterator[Way]:
    last, whole = words[-1], squashed(words)
    marks = (terms.WHOLE_NAME, terms.WHOLE_ADDRESS) if any(map(str.isdigit, words)) else (terms.WHOLE_NAME,)
    listed = [index.terms_starting(whole_name_term(words, mark), MOST_COMPLETIONS) for mark in marks]
    # Where more names start so than can be listed, the nearest of them come along with those that have the word.
    if names := [term for each in listed if len(each) < MOST_COMPLETIONS for term in each]:
        yield any_of("start of a name", {term: points_for_a_start(whole, term[1:]) for term in names})
    unlisted = tuple(mark + whole for mark, each in zip(marks, listed, strict=True) if len(each) == MOST_COMPLETIONS)

    finished = words_way([word_of(words, position, languages) for position in range(len(words) - 1)])
    clause = [*finished.clause[len(finished.clause) > len(finished.words) :]] if finished.words else []
    clause.append(frozenset({prefix_term(last)}))
    if (
        len(last) > terms.LONGEST_PREFIX
        and len(endings := index.terms_starting(last, MOST_COMPLETIONS)) < MOST_COMPLETIONS
    ):
        clause.append(frozenset(endings))
    yield Way("words", tuple(clause), (*finished.words, Word(last, {}, {}, is_prefix=True)), starts=unlisted)

    text, kinds = " ".join(words), common_names()
    if len(text) >= SHORTEST_START_OF_A_KIND:
        starting = takewhile(lambda name: name.startswith(text), islice(kinds, bisect_left(kinds, text), None))
        qualities = {
            category_term(kind): weights.EXPANDED_KIND + weights.START_COVERAGE_WEIGHT * len(text) / len(name)
            for name in sorted(starting, key=len, reverse=True)[-MOST_KINDS_COMPLETED:]
            for kind in named(name, languages)
        }
        if qualities:
            yield any_of("ontology", qualities)
