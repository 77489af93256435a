"""Reads typed text as a few interpretations: what, where, when, which conditions and in what order."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from server.common.errors import Refusal
from server.language.phrasebook import DISTANCE, TIME, phrasebook
from server.language.tokens import fold, phrase
from server.language.tokens import words as words_of
from server.search.coordinates import position_in
from server.search.interpretation import Interpretation, Proximity, When, Where, Words

MAX_CHARACTERS = 300
MAX_WORDS = 40
MAX_ALTERNATIVES = 6
LONGEST_TOWN_IN_WORDS = 3
TRAILING_TOWN_COST = 0.03
USUAL_SLACK = 5
LATE_MINUTE, EVENING_MINUTE = 22 * 60, 18 * 60
METRES_PER_UNIT = {"k": 1_000, "mi": 1_609.344, "f": 0.3048, "y": 0.9144, "m": 1}

_QUOTED = re.compile(r'(?<!\S)(-?)["“„«]([^"“”«»]+)["”“»](?:~(\d{1,2}))?')
_NEAR = re.compile(r"(\S+) NEAR(?:/(\d{1,2}))? (\S+)")
_EXCLUDED = re.compile(r"(?<=\s)(?:-|NOT )(?=[^\W\d])(\S+)")
_OR = re.compile(r"(?<=\S) (?:OR|\|) (?=\S)")
_ALTERNATIVE = "\n"
_LAST_LATIN = "\u036f"


@lru_cache(maxsize=1_024)  # one event is put to thousands of subscriptions with the same few texts
def parse(text: str) -> tuple[Interpretation, ...]:
    """The most structured first, and the whole text as a name last. Text without any word in it has none."""
    text = " ".join(text.split())
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"A query can have at most {MAX_CHARACTERS} characters.")
    if not text:
        return (Interpretation(),)
    if position := position_in(text):
        return (Interpretation(position=position),)
    literal = words_of(text)
    if len(literal) > MAX_WORDS:
        raise Refusal(f"A query can have at most {MAX_WORDS} words.")
    if not literal:
        return ()
    rest, operators = _take_operators(text)
    rest, conditions = _take_conditions(fold(rest))
    base = Interpretation(**operators, **conditions, literal=literal if conditions or operators else ())
    found = [*_placed(base, rest, literal), *_with_subjects(base, rest, literal), *_with_trailing_town(base, rest)]
    if not operators:
        found = [*(each for each in found if each != Interpretation((literal,))), Interpretation((literal,))]
    typed = {
        "typed": text.casefold(),
        "transliterated": any(letter > _LAST_LATIN and letter.isalpha() for letter in text),
    }
    return tuple(each._replace(**typed) for each in dict.fromkeys(found))  # type: ignore[arg-type]


def _take_operators(text: str) -> tuple[str, dict[str, Any]]:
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
    text = _OR.sub(_ALTERNATIVE, _EXCLUDED.sub(on_excluded, text))
    # Stand-ins kept the quoted words safe from the other operators. They are safe from the phrasebook by their `_`.
    text = re.sub(r"\0(\d+)\0", lambda found: f"_{'_'.join(quoted[int(found[1])].words)}_", text)
    operators = {"quoted": tuple(quoted), "excluded": tuple(excluded)}
    return text, {name: value for name, value in operators.items() if value}


@cache
def _expression(key: str) -> re.Pattern[str]:
    book = phrasebook()
    if key == "weekday":
        return re.compile(rf"(?:{book.pattern('before_a_weekday')} )?({book.pattern('weekdays')})")
    return re.compile(book.needs[key] if key in book.needs else book.pattern(key))


@cache
def _any_condition() -> re.Pattern[str]:
    """Finds the first word of any condition. Most queries have none, and are spared the rest."""
    book = phrasebook()
    keys = ("here", "nearest", "best", "within", "open", "now", "always", "late", "at", "after", "before", "until")
    days = ("today", "tonight", "tomorrow", "weekend", "week", "weekdays")
    return re.compile("|".join([*map(book.pattern, (*keys, *days)), *book.needs.values()]))


def _take_conditions(text: str) -> tuple[str, dict[str, Any]]:
    if not _any_condition().search(text):
        return text, {}
    conditions: dict[str, Any] = {}

    def take(key: str, leaving: str = " ") -> str:
        nonlocal text
        found = _expression(key).search(text)
        if found:
            text = f"{text[: found.start()]}{leaving}{text[found.end() :]}"
        return found[0] if found else ""

    # Longer phrases go first: "le plus proche" holds "proche", and "heute Abend" holds "heute".
    here = _expression("here").search(text)
    onward = here and _expression("near").match(text, here.start())  # "in der Nähe vom Bahnhof"
    if here and not (onward and onward.end() > here.end()):
        take("here")
        conditions["order"] = ""
    for order in ("nearest", "best"):
        if take(order):
            conditions["order"] = order
    if within := take("within", " near "):
        conditions["within"] = _metres(within)
    when = (
        When(relation="after", minute=LATE_MINUTE)
        if take("late")
        else When(relation="always")
        if take("always")
        else None
    )
    if take("tonight"):
        when = When("today", "after", EVENING_MINUTE)
    for relation in ("until", "after", "before", "at"):
        if (found := _expression(relation).search(text)) and (minute := _minute(found[0])) is not None:
            when = (when or When())._replace(relation=relation, minute=minute)
            take(relation)
    for day in ("weekend", "week", "tomorrow", "today"):
        if take(day):
            when = (when or When())._replace(day=day)
    if found := _expression("weekday").search(text):
        when = (when or When())._replace(day=phrasebook().weekdays[phrase(found[1])])
        take("weekday")
    if any([take("open"), take("now")]) and when is None:
        when = When(relation="now")
    if when:
        conditions["when"] = when
    if needs := frozenset(need for need in phrasebook().needs if take(need)):
        conditions["needs"] = needs
    return text, conditions


def _metres(text: str) -> float:
    amount = re.search(DISTANCE, text)
    number, unit = re.findall(r"([\d.,]+) ?([a-z]+)", amount[0] if amount else "")[0]
    factor = next(factor for start, factor in METRES_PER_UNIT.items() if unit.startswith(start))
    is_thousands = factor <= 1 and re.fullmatch(r"\d+[.,]\d{3}", number)  # "1,000 m", but "1,500 km"
    return float(re.sub("[.,]", "" if is_thousands else ".", number)) * factor


def _minute(text: str) -> int | None:
    clock = next(re.finditer(rf"\b{TIME}", text))[0]
    if clock in ("noon", "midnight"):
        return 720 if clock == "noon" else 0
    hour, minute, *_ = *map(int, re.findall(r"\d+", clock)), 0
    if half := re.search(r"([ap])\.?m", clock):
        hour = hour % 12 + 12 * (half[1] == "p")
    return (hour * 60 + minute) % 1_440 if hour <= 24 and minute < 60 else None


def _subjects(text: str) -> tuple[Words, ...]:
    subjects = tuple(filter(None, map(words_of, text.split(_ALTERNATIVE))))
    if len(subjects) > MAX_ALTERNATIVES:
        raise Refusal(f"A query can have at most {MAX_ALTERNATIVES} alternatives.")
    return subjects


def _with_subjects(base: Interpretation, text: str, literal: Words) -> Iterator[Interpretation]:
    text = re.sub(r"\bnear\W*$", "", text) if base.within is not None else text
    either = _expression("either").search(text)
    if either and all(len(" ".join(words_of(side))) > 2 for side in (text[: either.start()], text[either.end() :])):
        yield base._replace(subjects=_subjects(_expression("either").sub(_ALTERNATIVE, text, 2)), literal=literal)
    else:
        subjects = _subjects(text)
        yield base._replace(subjects=subjects, literal=literal if len(subjects) > 1 else base.literal)


def _placed(base: Interpretation, text: str, literal: Words) -> Iterator[Interpretation]:
    """Split at a preposition. Whether what follows is really a place is for the planner to find out."""
    book, splits = phrasebook(), []
    for relation in ("near", "inside"):
        for found in _expression(relation).finditer(text):
            before, after = text[: found.start()], words_of(text[found.end() :])
            if not after and relation == "near" and len(head := words_of(before)) > 1 and base.within is None:
                before, after = " ".join(head[:-1]), head[-1:]  # "kahvila aseman lähellä"
            if after and (words_of(before) or relation == "near" or base.literal):
                splits.append((found.start(), -len(found[0]), relation, before, after))
    head, last = words_of(text)[:-1], "".join(words_of(text)[-1:])
    for ending in book.listed("inside_endings"):
        if head and last.endswith(ending) and len(last) > len(ending) + 3:
            splits.append((len(text), 0, "inside", " ".join(head), (last.removesuffix(ending),)))
    for _, _, relation, before, typed in sorted(splits)[:2]:
        words = typed[1:] if typed[0] in book.articles and typed[1:] else typed
        placed = base._replace(where=Where(words, relation, typed), literal=literal)  # type: ignore[arg-type]
        yield from _with_subjects(placed, before, literal)


def _with_trailing_town(base: Interpretation, text: str) -> Iterator[Interpretation]:
    """A town after a comma or as the last words. Postcodes go, as many places lack theirs."""
    if _ALTERNATIVE in text or base.within is not None:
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
