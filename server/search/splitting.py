"""Where a text may divide into what is sought and a place that no preposition of the phrasebook announces."""

import re
from collections.abc import Iterator

from server.catalog.records import Kind
from server.language.phrasebook import phrasebook
from server.language.tokens import words as words_of
from server.search.conditions import expression, names_a_kind
from server.search.interpretation import Where, Words

LONGEST_TOWN_IN_WORDS = LONGEST_KIND_IN_WORDS = 3
SHORTEST_POSTCODE = 4
STREETS: frozenset[Kind] = frozenset({"street", "address"})

_COUNTRY_OF_A_POSTCODE = re.compile(r"\b[a-z]{1,2}-(?=\d{4})")


def before_a_town(text: str) -> Iterator[tuple[Words, Where]]:
    """A town after a comma or as the last words. Postcodes go, as many places lack theirs."""
    for subject, town in _town_splits(_plain_address(text) if any(map(str.isdigit, text)) else text):
        where = Where(tuple(word for word in town if not word.isdigit()), "named")
        for each in _with_and_without_a_postcode(subject):
            if each and where.words and not phrasebook().filler.issuperset(each):
                yield each, where


def before_a_street(text: str) -> Iterator[tuple[Words, Where]]:
    """As in "pharmacy 12 Rue Grimaldi". After "at" or "on", anything may be sought at any place."""
    if (at := expression("at_a_place").search(text)) and (subject := words_of(text[: at.start()])):
        if place := words_of(text[at.end() :]):
            yield subject, Where(place, "near", guessed_kinds=STREETS | {"place"})
        return
    words = words_of(text)
    for length in range(min(LONGEST_KIND_IN_WORDS, len(words) - 1), 0, -1):
        if names_a_kind(words[:length]):
            yield words[:length], Where(words[length:], "near", guessed_kinds=STREETS)
            return


def _plain_address(text: str) -> str:
    """Without the flat, the "No." before a house and the "FI-" before a postcode."""
    text = expression("flat").sub(r"\1", _COUNTRY_OF_A_POSTCODE.sub("", text))
    return expression("label").sub("", text)


def _town_splits(text: str) -> Iterator[tuple[Words, Words]]:
    parts = [part for part in map(words_of, text.split(",")) if part]
    words = sum(parts, ())
    for comma in range(1, min(len(parts), 3)):  # a name may come before the street
        yield sum(parts[:comma], ()), sum(parts[comma:], ())
    street = -2 if parts and parts[-1][0].isdigit() else -1
    if parts[:street] and any(map(str.isdigit, parts[-1])) and not _may_be_a_postcode(parts[-1][0]):
        yield sum(parts[street:], ()), parts[street - 1]  # the town first, as Russians write
    for length in range(1, LONGEST_TOWN_IN_WORDS + 1):
        yield words[:-length], words[-length:]


def _with_and_without_a_postcode(subject: Words) -> Iterator[Words]:
    """The only number of "Main Street 1234" may be the house's."""
    is_doubtful = len(subject) > 1 and _may_be_a_postcode(subject[-1])
    if not (is_doubtful and any(map(str.isdigit, subject[:-1]))):
        yield subject
    if is_doubtful:
        yield subject[:-1]


def _may_be_a_postcode(word: str) -> bool:
    return word.isdigit() and len(word) >= SHORTEST_POSTCODE
