"""Reads typed text as a few interpretations: what, where, when, which conditions and in what order."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_plus

from server.common.errors import Refusal
from server.language.phrasebook import phrasebook
from server.language.tokens import fold
from server.language.tokens import words as words_of
from server.search.conditions import ALTERNATIVE, expression, take_conditions
from server.search.coordinates import position_in
from server.search.interpretation import Interpretation, Proximity, Where, Words
from server.search.status_parsing import Reported, take_live_conditions

MAX_CHARACTERS = 300
MAX_WORDS = 40
MAX_ALTERNATIVES = 6
LONGEST_TOWN_IN_WORDS = 3
TRAILING_TOWN_COST = 0.03
USUAL_SLACK = 5

_QUOTED = re.compile(r'(?<!\S)(-?)["“„«]([^"“”«»]+)["”“»](?:~(\d{1,2}))?')
_NEAR = re.compile(r"(\S+) NEAR(?:/(\d{1,2}))? (\S+)")
_EXCLUDED = re.compile(r"(?:(?<!\S)-|(?<=\s)NOT )(?=[^\W\d])(\S+)")
_OR = re.compile(r"(?<=\S) (?:OR|\|) (?=\S)")
_ANY_OPERATOR = re.compile(r'["“„«|\0]|(?<!\S)-|NEAR|NOT|OR')
_GEO_SEARCH = re.compile(r"geo:0,0\?q=(?![-+]?[\d.]+,[-+]?\d)([^&]+).*", re.IGNORECASE)
_LAST_LATIN = "\u036f"


@lru_cache(maxsize=1_024)  # one event is put to thousands of subscriptions with the same few texts
def parse(text: str, reported: Reported = frozenset()) -> tuple[Interpretation, ...]:
    """The most structured first, and the whole text as a name last. Text without any word in it has none."""
    text = " ".join(text.split())
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"A query can have at most {MAX_CHARACTERS} characters.")
    if not text:
        return (Interpretation(),)
    if link := _GEO_SEARCH.fullmatch(text):
        return parse(unquote_plus(link[1]), reported)
    if position := position_in(text):
        return (Interpretation(position=position),)
    if around := _around_a_position(text, reported):
        return (around,)
    literal = words_of(text)
    if len(literal) > MAX_WORDS:
        raise Refusal(f"A query can have at most {MAX_WORDS} words.")
    if not literal:
        return ()
    rest, operators = _take_operators(text)
    rest, status = take_live_conditions(fold(rest), literal, reported)
    rest, conditions = take_conditions(rest)
    if status:
        rest, conditions["status"] = _without_leading(phrasebook().filler, rest), status
    if "genre" in conditions or conditions.get("order") == "latest":
        rest = _without_leading(phrasebook().idle, rest)
    excluded = (*operators.get("excluded", ()), *conditions.get("excluded", ()))
    transliterated = not text.isascii() and any(letter > _LAST_LATIN and letter.isalpha() for letter in text)
    typed: dict[str, Any] = {"typed": text.casefold(), "transliterated": transliterated}
    stated: dict[str, Any] = operators | conditions | typed | {"excluded": excluded}
    base = Interpretation(**stated, literal=literal if conditions or operators else ())
    found = [*_placed(base, rest, literal), *_with_subjects(base, rest, literal), *_with_trailing_town(base, rest)]
    if not operators:
        whole = Interpretation((literal,), **typed)
        found = [*(each for each in found if each != whole), whole]
    return tuple(dict.fromkeys(found))


def _without_leading(filler: frozenset[str], text: str) -> str:
    """As in "where are bikes available?", which asks for anything that has some, and "show me news about floods"."""
    for word in re.finditer(r"\S+", text):
        is_a_preposition = any(expression(key).match(text, word.start()) for key in ("near", "inside"))
        if is_a_preposition or word[0].startswith("_") or not filler.issuperset(words_of(word[0])):
            return text[word.start() :]
    return ""


def _around_a_position(text: str, reported: Reported) -> Interpretation | None:
    """As in "cafe near 60.17, 24.95"."""
    for gap in re.finditer(r" (?=[-+(]?\d+[.,°]|geo:)", text):
        if point := position_in(text[gap.end() :]):
            head = text[: gap.start()]
            ends = (found[0] for found in expression("near").finditer(fold(head)) if fold(head).endswith(found[0]))
            readings = parse(head.rsplit(" ", len(next(ends, "").split()))[0], reported)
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
            if not after and relation == "near" and len(head := words_of(before)) > 1 and base.within is None:
                before, after = " ".join(head[:-1]), head[-1:]  # "kahvila aseman lähellä"
            if after and after[0].isdigit() and before.rstrip()[-1:].isdigit():
                continue  # "Kalevankatu 3 A 5"
            if after and (words_of(before) or relation == "near" or base.literal):
                splits.append((found.start(), -len(found[0]), relation, before, after))
    head, last = words_of(text)[:-1], "".join(words_of(text)[-1:])
    for ending in book.inside_endings:
        if head and last.endswith(ending) and len(last) > len(ending) + 3:
            splits.append((len(text), 0, "inside", " ".join(head), (last.removesuffix(ending),)))
    for _, _, relation, before, typed in sorted(splits)[:2]:
        words = typed[1:] if typed[0] in book.articles and typed[1:] else typed
        placed = base._replace(where=Where(words, relation, typed), literal=literal)  # type: ignore[arg-type]
        yield from _with_subjects(placed, before, literal)


def _with_trailing_town(base: Interpretation, text: str) -> Iterator[Interpretation]:
    """A town after a comma or as the last words. Postcodes go, as many places lack theirs."""
    if ALTERNATIVE in text or base.within is not None:
        return
    head, _, tail = text.partition(",")
    words = words_of(text)
    splits = [(words_of(head), words_of(tail))]
    splits += [(words[:-length], words[-length:]) for length in range(1, LONGEST_TOWN_IN_WORDS + 1)]
    for subject, town in splits:
        if len(subject) > 1 and _is_postcode(subject[-1]):
            subject = subject[:-1]
        town = tuple(word for word in town if not word.isdigit())
        if subject and town and not phrasebook().filler.issuperset(subject):
            yield base._replace(subjects=(subject,), where=Where(town, "named"), cost=TRAILING_TOWN_COST)


def _is_postcode(word: str) -> bool:
    return word.isdigit() and len(word) >= 4
