"""Takes what is asked of live status out of folded text: "with free spaces", "shortest wait", "oat milk in stock"."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from server.language.phrasebook import phrasebook
from server.language.status_words import AT_STATIONS, MINUTES_IN, Language, key_meaning, status_words
from server.language.tokens import fold, phrase, words
from server.search.conditions import ALTERNATIVE, expression, needs_called, take_conditions
from server.search.interpretation import Live, Relation, Words

SHORT_WAIT_MINUTES = 10
LONGEST_THING_IN_WORDS = 5
COMPARISONS: tuple[Relation, ...] = ("at_least", "at_most", "above", "below")
_NUMBER = r"\d{1,6}(?:[.,]\d{1,3})?"

Reported = frozenset[tuple[str, str]]  # phrases of the text, each with what it is about


def reported_in(text: str, keys: Callable[[], Iterable[str]]) -> Reported:
    """Which phrases of the text are things that have been reported on. Most texts are spared looking that up."""
    book, typed = status_words(), words(text)
    if book.triggers.isdisjoint(typed) or not (meanings := list(map(key_meaning, keys()))):
        return frozenset()
    spellings, topics = {each for key in meanings for each in key.spellings}, {key.topic for key in meanings}
    found = set()
    for start in range(len(typed)):
        for end in range(start + 1, min(start + LONGEST_THING_IN_WORDS, len(typed)) + 1):
            part, name = typed[start:end], " ".join(typed[start:end])
            if topic := _topic_called().get(name):
                found |= {(name, topic)} if topic in topics else set()
            elif not spellings.isdisjoint(book.spellings(part)) and book.idle.isdisjoint((part[0], part[-1])):
                found |= set() if needs_called(name) else {(name, name)}
    return frozenset(found)


def take_live_conditions(folded: str, typed: Words, reported: Reported) -> tuple[str, tuple[Live, ...]]:
    book, conditions = status_words(), list[Live]()
    if book.triggers.isdisjoint(typed):
        return folded, ()
    things = frozenset(name for name, about in reported if name not in _topic_called())
    for language in book.languages:
        if not language.cues.isdisjoint(typed) or (things and not language.markers.isdisjoint(typed)):
            folded, found = _grammar(language, things).take(folded, {name for name, _ in reported})
            conditions += found
    return folded, tuple(dict.fromkeys(conditions))


@lru_cache(maxsize=1)
def _topic_called() -> dict[str, str]:
    return {phrase(name): topic for each in status_words().languages for name, topic in each.topics.items()}


class _Grammar:
    """One language's phrases: [with] [the] [how much] [free] NAME [available] [how much]."""

    def __init__(self, language: Language, things: frozenset[str]) -> None:
        self._language = language
        self._numbers = {phrase(name): number for number, name in enumerate(language.listed("numbers"), 1)}
        self._number = "|".join([_NUMBER, *self._numbers])
        part, unit = self._any, rf"(?:[ -]?{self._any(*MINUTES_IN)})?"
        compared = rf"(?:{part(*COMPARISONS)}){unit}"
        before = rf"{compared}|{part('least', 'most', 'none', 'without', 'short')}|(?:{self._number}){unit}"
        after = rf"{compared}|{part('least', 'short')}"
        names, joined = self._choice([*language.topics, *things]), rf" (?:{part('joining')} )?"
        self._phrase = re.compile(
            rf"(?<![\w-])(?:(?P<having>{part('having')}) |(?P<also>{part('also')}) )?(?:{part('articles')} )?"
            rf"(?:(?P<before>{before}) (?:{part('joining', 'articles')} )?)?(?:(?P<free>{part('available', 'free')}) )?"
            rf"(?P<name>{names})"
            rf"(?:{joined}(?:(?P<sure>{part('available', 'in_stock')})|(?P<free_after>{part('free')})))?"
            rf"(?:{joined}(?P<after>{after}))?(?![\w-])"
        )
        having = rf"\b{part('having')} "
        self._in_stock = re.compile(rf"(?:^|{having})(?P<name>(?:(?!{having})[\w -])+?) {part('in_stock')}\b")
        self._station = re.compile(rf"^((?:{phrasebook().pattern('nearest')} )?){part('stations')}s?\b")
        self._same = {fold(said): fold(meant) for said, meant in language.same.items()}
        self._said = re.compile(
            rf"\b(?:{'|'.join(map(re.escape, sorted(self._same, reverse=True))) or '(?!)'})\b(?! (?:{names})\b)"
        )

    def take(self, text: str, reported: set[str]) -> tuple[str, list[Live]]:
        conditions: list[Live] = []
        ended = -1

        def on_phrase(found: re.Match[str]) -> str:
            nonlocal ended
            continues = bool(found["also"]) and ended == found.start() - 1
            if condition := self._condition(found, phrase(found["name"]) in reported, continues):
                conditions.append(condition)
                ended = found.end()
            return " " if condition else found[0]

        def on_stock(found: re.Match[str]) -> str:
            conditions.extend(Live(name) for name in [phrase(found["name"])] if name)
            return " "

        text = self._said.sub(lambda found: self._same[found[0]], text)
        text = self._in_stock.sub(on_stock, self._phrase.sub(on_phrase, text))
        if any(each.about in AT_STATIONS and each.relation != "any" for each in conditions):
            text = self._station.sub(r"\1", text)
        return text, conditions

    def _condition(self, found: re.Match[str], is_reported: bool, continues: bool) -> Live | None:
        name, amount = phrase(found["name"]), found["before"] or found["after"] or ""
        topic, having = _topic_called().get(name), bool(found["having"]) or continues
        is_available = bool(found["sure"]) or self._is(found["free"], "available")
        is_free = bool(found["free"] or found["free_after"])
        if topic == "wait":
            return self._of_waiting(amount, having)
        if not topic and is_free and not is_available:  # "with free parking"
            return None
        is_measured = bool(amount) and not self._is(amount, "short", "none", "without") and not self._is_bare(amount)
        is_meant = is_available or (having and is_free) or (topic == "occupancy" and is_measured)
        is_likely = is_free or is_measured or (having and _ends_here(found.string[found.end() :], self._language))
        if not (is_meant or (is_reported and is_likely)):
            return None
        about = topic or name
        if self._is(amount, "none", "without"):
            return Live(about, "at_most", 0)
        if self._is(amount, "least"):
            return Live(about, "any", order="least")
        if self._is(amount, "most"):
            return Live(about, order="most")
        return self._compared(about, amount, "at_least") or Live(about)

    def _of_waiting(self, amount: str, having: bool) -> Live | None:
        if self._is(amount, "least", "most"):
            return Live("wait", "any", order="least" if self._is(amount, "least") else "most")
        if self._is(amount, "none", "without", "short"):
            return Live("wait", "at_most", SHORT_WAIT_MINUTES * self._is(amount, "short"))
        is_a_time = re.search(rf"{self._any(*MINUTES_IN)}$", amount) or not self._is_bare(amount)  # not "5 line"
        return self._compared("wait", amount, "at_most") if having or is_a_time else None

    def _compared(self, about: str, amount: str, bare: Relation) -> Live | None:
        if not (found := re.search(rf"(?<![a-z])(?:{self._number})", amount)):
            return None
        number = self._numbers.get(found[0]) or float(found[0].replace(",", "."))
        relation = next((each for each in COMPARISONS if re.match(self._any(each), amount)), bare)
        return Live(about, relation, number * status_words().units.get(words(amount)[-1], 1))

    def _is_bare(self, amount: str) -> bool:
        return bool(re.fullmatch(self._number, amount))

    def _is(self, text: str | None, *keys: str) -> bool:
        return bool(text and re.fullmatch(self._any(*keys), text))

    def _any(self, *keys: str) -> str:
        return f"(?:{self._choice(self._language.listed(*keys))})"

    def _choice(self, entries: Iterable[str]) -> str:
        ordered = sorted(set(entries), key=lambda entry: (-len(entry), entry))
        escaped = "|".join("[ _-]?".join(map(re.escape, re.split("[ -]", fold(entry)))) for entry in ordered)
        return escaped.replace(r"\{n\}", f"(?:{self._number})").replace(r"\*", r"\w*") or "(?!)"


_grammar = lru_cache(maxsize=64)(_Grammar)


def _ends_here(rest: str, language: Language) -> bool:
    """So that "with milk chocolate" does not ask for milk."""
    left = take_conditions(rest)[0].strip(" ")
    following: Words = words(left)
    return (
        phrasebook().filler.issuperset(following)
        or left[0] in f",{ALTERNATIVE}"
        or following[0] in map(phrase, language.listed("also", "having"))
        or any(expression(key).match(left) for key in ("near", "inside"))
    )
