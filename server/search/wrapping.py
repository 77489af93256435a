"""Takes off what people say around a query: "hi, where is the nearest ...", "... opening hours, please"."""

import re
import unicodedata
from functools import cache

from server.language import wordnet
from server.language.phrasebook import phrasebook
from server.language.tokens import fold, words
from server.search.conditions import before_any_place, expression, names_a_kind
from server.search.interpretation import Words

_GAP = r"[ ,.!?:;]"  # which leaves the operators alone


@cache
def _expression(key: str) -> re.Pattern[str]:
    book = phrasebook()
    thanks, opener = book.pattern("courtesies"), book.pattern("openers")
    courtesy = rf"(?:{thanks}|{book.pattern('greetings')})"
    composed = {
        # Without a pause or a request after it, "hello" starts a name.
        "greeting": rf"^{_GAP}*(?:{courtesy}(?:[,.!]{_GAP}*| (?={opener}|{courtesy})))+",
        "thanks": rf"{_GAP}{thanks}{_GAP}*$",
        "question": rf"^{_GAP}*{book.pattern('questions')}{_GAP}*$",
        "openers": rf"^{_GAP}*(?:{opener}{_GAP}+)+",
        "whether": rf"^{_GAP}*{book.pattern('whether')} ",
        "closer": rf"{_GAP}{book.pattern('closers')}{_GAP}*$",
        "determiners": rf"^{_GAP}*(?:(?:{book.pattern('determiners')}|{book.pattern('articles')}) +)+",
    }
    return re.compile(composed[key])


def without_courtesies(folded: str) -> str:
    _, text = _take("greeting", folded)
    while (shorter := _take_last("thanks", text)[1]) != text:
        text = shorter
    return text


def take_opening(folded: str) -> tuple[Words, str]:
    """It goes before the conditions do, as "I want to go to" asks for nothing to go."""
    before, text = _take("openers", folded)
    if question := _expression("question").match(text):
        start, end = question.span(question.lastindex or 0)
        return (*before, *words(f"{text[:start]} {text[end:]}")), text[start:end]
    return before, text


def take_verb(text: str) -> tuple[Words, str]:
    """What "is the bank open on Sunday" has left once its time is taken out, or "which is the nearest bank"."""
    return _take("whether", text)


def take_closing(text: str) -> tuple[Words, str]:
    """In "apteekki lähellä", no place follows or precedes the preposition."""
    first, *rest = words(text) or ("",)
    if len(rest) == 1 and expression("postpositions").fullmatch(rest[0]) and names_a_kind((first,)):
        return tuple(rest), first
    return _take_last("closer", text)


def take_determiners(text: str) -> tuple[Words, str]:
    return _take("determiners", text)


def without_emoji(text: str, typed: str) -> str:
    """One says what is sought only where no word does, as in "☕ near the station"."""
    emoji = {name: sign for sign in set(typed) if len(name := fold(sign)) > 2 and name[0] == name[-1] == ":"}
    if not emoji:
        return text
    pattern = re.compile("|".join(map(re.escape, emoji)))
    plain = pattern.sub(" ", text)
    if phrasebook().content(before_any_place(plain)):
        return plain
    return pattern.sub(lambda found: f" {_meaning(emoji[found[0]])} ", text)


def _meaning(emoji: str) -> str:
    """Its short name may be words run together, as "fuelpump" is. Unicode's has them apart, and one may be a kind."""
    short, full = words(emoji), words(unicodedata.name(emoji, ""))
    if names_a_kind(short) or wordnet.lemmas_of(" ".join(short)) or "".join(short) != "".join(full):
        return " ".join(short)
    return " ".join(full[:1] if names_a_kind(full[:1]) else full)


def _take_last(key: str, text: str) -> tuple[Words, str]:
    """After an article it ends a name, as in "Santa Maria delle Grazie". It may end a term too: "happy hours"."""
    taken, rest = _take(key, text)
    last = rest.rpartition(" ")[2]
    ends_a_name = taken and text[len(rest)] == " " and last in phrasebook().foreign_filler | phrasebook().articles
    ends_a_term = taken and wordnet.lemmas_of(" ".join((last, *taken)))
    return ((), text) if ends_a_name or ends_a_term else (taken, rest)


def _take(key: str, text: str) -> tuple[Words, str]:
    """Unless no word would be left."""
    found = _expression(key).search(text)
    rest = text[: found.start()] + text[found.end() :] if found else ""
    return (words(found[0]), rest) if found and words(rest) else ((), text)
