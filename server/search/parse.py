"""Reads typed text as a kind of place or as a name."""

from functools import lru_cache

from server.common.errors import Refusal
from server.index.terms import address_term, category_term, prose_term
from server.language.ontology import ontology
from server.language.tokens import words as words_of
from server.search.query import Reading

MAX_CHARACTERS = 300
MAX_WORDS = 40
LONGEST_KIND_IN_WORDS = 6
# Every search is of what is near, so saying so changes nothing.
LEADING_FILLERS: tuple[tuple[str, ...], ...] = (("nearest",), ("closest",), ("nearby",))
TRAILING_FILLERS = (("near", "me"), ("near", "here"), ("around", "me"), ("nearby",))


@lru_cache(maxsize=1_024)  # one event is put to thousands of subscriptions with the same few texts
def parse(text: str) -> list[Reading]:
    """The readings, likeliest first. Text without any word in it has none."""
    text = text.strip()
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"A query can have at most {MAX_CHARACTERS} characters.")
    if not text:
        return [Reading(clause=())]
    words = _without_fillers(words_of(text))
    if len(words) > MAX_WORDS:
        raise Refusal(f"A query can have at most {MAX_WORDS} words.")
    if not words:
        return []
    if text[0] in '"“„' and text[-1] in '"”“':
        return [Reading(tuple(frozenset({word}) for word in words), words, ranked=True)]
    kinds = ontology().english_names.get(" ".join(words))
    return [_as_kind(words, kinds), _as_name(words)] if kinds else [_as_name(words)]


def _without_fillers(words: tuple[str, ...]) -> tuple[str, ...]:
    for filler in LEADING_FILLERS:
        if words[: len(filler)] == filler:
            words = words[len(filler) :] or words
    for filler in TRAILING_FILLERS:
        if words[-len(filler) :] == filler:
            words = words[: -len(filler)] or words
    return words


def _as_kind(words: tuple[str, ...], categories: tuple[str, ...]) -> Reading:
    terms = frozenset(map(category_term, categories))
    return Reading(tuple(terms | {prose_term(word)} for word in words), words, frozenset(categories))


def _as_name(words: tuple[str, ...]) -> Reading:
    """Each word is in a name, or says what kind of place it is, or where. "Where" alone is not enough."""
    whole = " ".join(words)
    named, suggested = frozenset(ontology().named(whole)), frozenset(ontology().related_terms.get(whole, ()))
    if named:
        suggested = frozenset()
    subjects = [{word, *map(category_term, named | suggested)} for word in words]
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST_KIND_IN_WORDS, len(words)) + 1):
            for category in ontology().named(" ".join(words[start:end])):
                for subject in subjects[start:end]:
                    subject.add(category_term(category))
    groups = [frozenset[str]().union(*subjects)]
    if len(words) > 1:
        groups += [frozenset({*subject, address_term(word)}) for word, subject in zip(words, subjects, strict=True)]
    return Reading(tuple(dict.fromkeys(groups)), words, named, suggested, ranked=True)
