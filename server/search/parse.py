"""Reads typed text as a few interpretations: what, where, when, which conditions and in what order."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from server.common.errors import Refusal
from server.language.phrasebook import phrasebook
from server.language.tokens import fold
from server.language.tokens import words as words_of
from server.search import wrapping
from server.search.conditions import ALTERNATIVE, NAME, expression, take_conditions
from server.search.coordinates import position_in, words_in_a_map_link
from server.search.interpretation import Interpretation, Proximity, Where, Words, Wrapping
from server.search.splitting import before_a_street, before_a_town
from server.search.status_parsing import Reported, take_live_conditions

MAX_CHARACTERS = 300
MAX_WORDS = 40
MAX_ALTERNATIVES = 6
GUESSED_PLACE_COST = 0.03
USUAL_SLACK = 5

_QUOTED = re.compile(r'(?<!\S)(-?)["“„«]([^"“”«»]+)["”“»](?:~(\d{1,2}))?')
_NEAR = re.compile(r"(\S+) NEAR(?:/(\d{1,2}))? (\S+)")
_EXCLUDED = re.compile(r"(?:(?<!\S)-|(?<=\s)NOT )(?=[^\W\d])(\S+)")
_OR = re.compile(r"(?<=\S) (?:OR|\|) (?=\S)")
_ANY_OPERATOR = re.compile(r'["“„«|\0]|(?<!\S)-|NEAR|NOT|OR')
_LAST_LATIN = "\u036f"


@lru_cache(maxsize=1_024)  # one event is put to thousands of subscriptions with the same few texts
def parse(text: str, reported: Reported = frozenset(), name: Words = ()) -> tuple[Interpretation, ...]:
    """The most structured first, and the whole text as a name last. Text without any word in it has none.

    No word of `name` is read as anything else.
    """
    text = " ".join(text.split())
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"A query can have at most {MAX_CHARACTERS} characters.")
    if not text:
        return (Interpretation(),)
    if position := position_in(text):
        return (Interpretation(position=position),)
    if sought := words_in_a_map_link(text):
        return parse(sought, reported)
    if around := _around_a_position(text, reported):
        return (around,)
    literal = words_of(text)
    if len(literal) > MAX_WORDS:
        raise Refusal(f"A query can have at most {MAX_WORDS} words.")
    if not literal:
        return ()
    rest, operators = _take_operators(text)
    rest, conditions = _take_all_but_the_place(_shielded(name, fold(rest)), literal, text, reported)
    excluded = (*operators.get("excluded", ()), *conditions.get("excluded", ()))
    transliterated = not text.isascii() and any(letter > _LAST_LATIN and letter.isalpha() for letter in text)
    typed: dict[str, Any] = {"typed": text.casefold(), "transliterated": transliterated}
    stated: dict[str, Any] = operators | conditions | typed | {"excluded": excluded}
    base = Interpretation(**stated, literal=literal if conditions or operators else ())
    found = [*_placed(base, rest, literal), *_with_subjects(base, rest, literal), *_with_a_guessed_place(base, rest)]
    if not operators:
        whole = Interpretation((literal,), **typed)
        found = [*(each for each in found if each != whole), whole]
    return tuple(dict.fromkeys(found))


def _shielded(name: Words, folded: str) -> str:
    written = r"\W*".join(map(re.escape, name))
    return re.sub(rf"\b{written}\b", f"{NAME}{'_'.join(name)}{NAME}", folded, count=1) if name else folded


def _take_all_but_the_place(folded: str, literal: Words, text: str, reported: Reported) -> tuple[str, dict[str, Any]]:
    """What is left, and the fields of an `Interpretation` that the rest sets."""
    plain = wrapping.without_courtesies(folded)
    before, rest = wrapping.take_opening(plain)
    rest, status = take_live_conditions(rest, literal, reported)
    rest, conditions = take_conditions(rest)
    if status:
        rest, conditions["status"] = _without_leading(phrasebook().filler, rest), status
    if "genre" in conditions or conditions.get("order") == "latest":
        rest = _without_leading(phrasebook().idle, rest)
    if ("when" in conditions or "order" in conditions) and not before:
        before, rest = wrapping.take_verb(rest)
    after, worded = wrapping.take_closing(rest)
    worded = wrapping.without_emoji(worded, text) if ":" in worded else worded
    if before or worded != rest or plain != folded or "here" in conditions or conditions.get("order") == "nearest":
        determiners, rest = wrapping.take_determiners(worded)
        conditions["wrapping"] = Wrapping(before, determiners, after)
    return rest, conditions


def _without_leading(filler: frozenset[str], text: str) -> str:
    """As in "where are bikes available?", which asks for anything that has some, and "show me news about floods"."""
    for word in re.finditer(r"\S+", text):
        is_a_preposition = any(expression(key).match(text, word.start()) for key in ("near", "inside"))
        if is_a_preposition or word[0].startswith("_") or not filler.issuperset(words_of(word[0])):
            return text[word.start() :]
    return ""


def _around_a_position(text: str, reported: Reported) -> Interpretation | None:
    """As in "cafe near 60.17, 24.95"."""
    for gap in re.finditer(r" (?=[-+(]?\d+[.,°]|geo:|https?://)", text):
        if point := position_in(text[gap.end() :]):
            head = text[: gap.start()]
            ends = (found[0] for found in expression("near").finditer(fold(head)) if fold(head).endswith(found[0]))
            subject = head.rsplit(" ", len(next(ends, "").split()))[0]
            if any(found.end() > len(fold(subject)) for found in expression("denial").finditer(f"{fold(subject)} ")):
                return None
            readings = parse(subject, reported)
            where = Where((), "near", point=point)
            return next((each._replace(where=where) for each in readings if each.where is None), None)
    return None


def _take_operators(text: str) -> tuple[str, dict[str, Any]]:
    if not _ANY_OPERATOR.search(text):
        return text, {}
    quoted, excluded = [], []

    def on_quoted(found: re.Match[str]) -> str:
        if not (words := words_of(found[2])):
            return ""
        if found[1]:
            excluded.append(words)
        else:
            quoted.append(Proximity(words, int(found[3]) if found[3] else None))
        return "" if found[1] else f" \0{len(quoted) - 1}\0 "

    def on_near(found: re.Match[str]) -> str:
        if "\0" in found[0] or not (words := words_of(f"{found[1]} {found[3]}")):
            return found[0]
        quoted.append(Proximity(words, int(found[2] or USUAL_SLACK)))
        return f" \0{len(quoted) - 1}\0 "

    def on_excluded(found: re.Match[str]) -> str:
        excluded.extend(filter(None, [words_of(found[1])]))
        return ""

    text = _QUOTED.sub(on_quoted, text.replace("\0", " "))
    if not text.isupper():  # or "PIZZA NEAR KAMPPI" would hold an operator
        text = _NEAR.sub(on_near, text)
    text = _OR.sub(ALTERNATIVE, _EXCLUDED.sub(on_excluded, text))
    # Stand-ins kept the quoted words safe from the other operators. They are safe from the phrasebook by their `_`.
    text = re.sub(r"\0(\d+)\0", lambda found: f"_{'_'.join(quoted[int(found[1])].words)}_", text)
    operators = {"quoted": tuple(quoted), "excluded": tuple(excluded)}
    return text, {name: value for name, value in operators.items() if value}


def _subjects(text: str) -> tuple[Words, ...]:
    subjects = tuple(filter(None, map(words_of, text.split(ALTERNATIVE))))
    if len(subjects) > MAX_ALTERNATIVES:
        raise Refusal(f"A query can have at most {MAX_ALTERNATIVES} alternatives.")
    return subjects


def _with_subjects(base: Interpretation, text: str, literal: Words) -> Iterator[Interpretation]:
    text = re.sub(r"\bnear\W*$", "", text) if base.within is not None else text
    either = expression("either").search(text)
    if either and all(len(" ".join(words_of(side))) > 2 for side in (text[: either.start()], text[either.end() :])):
        yield base._replace(subjects=_subjects(expression("either").sub(ALTERNATIVE, text, 2)), literal=literal)
    else:
        subjects = _subjects(text)
        yield base._replace(subjects=subjects, literal=literal if len(subjects) > 1 else base.literal)


def _placed(base: Interpretation, text: str, literal: Words) -> Iterator[Interpretation]:
    """Split at a preposition. Whether what follows is really a place is for the planner to find out."""
    book, splits = phrasebook(), []
    for relation in ("near", "inside"):
        for found in expression(relation).finditer(text):
            before, after = text[: found.start()], words_of(text[found.end() :])
            is_postposed = not after
            if is_postposed and relation == "near" and len(head := words_of(before)) > 1 and base.within is None:
                length = 2 if head[-1].isdigit() and head[2:] else 1
                before, after = " ".join(head[:-length]), head[-length:]  # "kahvila aseman lähellä"
            if after and after[0].isdigit() and before.rstrip()[-1:].isdigit():
                continue  # "Kalevankatu 3 A 5"
            if after and (words_of(before) or relation == "near" or base.literal):
                splits.append((found.start(), -len(found[0]), relation, before, after, is_postposed))
    head, last = words_of(text)[:-1], "".join(words_of(text)[-1:])
    for ending in book.inside_endings:
        if head and last.endswith(ending) and len(last) > len(ending) + 3 and not expression("near").match(last):
            splits.append((len(text), 0, "inside", " ".join(head), (last.removesuffix(ending),), False))
    for _, _, relation, before, typed, is_postposed in sorted(splits)[:2]:
        words = typed[1:] if typed[0] in book.articles and typed[1:] else typed
        where = Where(words, relation, typed, is_postposed=is_postposed)  # type: ignore[arg-type]
        yield from _with_subjects(base._replace(where=where, literal=literal), before, literal)


def _with_a_guessed_place(base: Interpretation, text: str) -> Iterator[Interpretation]:
    if ALTERNATIVE not in text and base.within is None:
        for subject, where in (*before_a_town(text), *before_a_street(text)):
            yield base._replace(subjects=(subject,), where=where, cost=GUESSED_PLACE_COST)
