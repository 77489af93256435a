"""What two pages have in common when one only repeats the other."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from babel.dates import get_day_names, get_month_names

from server.sources.feeds.items import Item, digest
from server.sources.site.messages import Link
from server.sources.site.urls import is_a_token

LEAST_SHARED = 0.6
_LANGUAGES = "en de fr es pt it nl sv da nb fi pl cs hu ro el ru uk tr".split()  # noqa: SIM905
_WORD = re.compile(r"\w+")
_FLEETING = re.compile(r"\b(\d\d?:\d\d:\d\d(\.\d+)?|\w{8,}(-\w{4,}){0,4})\b")
_NUMBER = re.compile(r"\d(st|nd|rd|th|er|[\d年月日])*")


class Likeness(NamedTuple):
    digest: str  # the same for a copy
    outline: str  # the same for a page with only other numbers, dates or order, or that echoes its address
    words: frozenset[str]


def likeness_of(url: str, item: Item | None, links: Sequence[Link]) -> Likeness:
    """A page that has no text, or may not be indexed, is known by its links."""
    named = [link.text for link in links]
    text = _FLEETING.sub(_unless_fleeting, "\n".join([item.title, item.text] if item else named))
    words = frozenset(word for word in _WORD.findall(text.lower()) if not is_a_token(word))
    own = words - calendar_words() - set(_WORD.findall(unquote(url).lower()))
    # Two scans without a word in them are not the same document.
    exact = digest(text, () if item and item.text else named or url)
    return Likeness(exact, digest(sorted(word for word in own if not _NUMBER.fullmatch(word))), words)


def says_much_the_same(one: str, other: str) -> bool:
    """As a page and its view for printing do."""
    if not (one and other):
        return False
    mine, theirs = (set(_WORD.findall(text.lower())) for text in (one, other))
    return len(mine & theirs) >= LEAST_SHARED * max(len(mine), len(theirs), 1)


@cache
def calendar_words() -> frozenset[str]:
    return _names(get_day_names) | month_names()


@cache
def month_names() -> frozenset[str]:
    return _names(get_month_names)


def _names(of: Callable[..., Mapping[int, str]]) -> frozenset[str]:
    forms = [(width, context) for width in ("wide", "abbreviated") for context in ("format", "stand-alone")]
    return frozenset(
        name.lower().rstrip(".") for code in _LANGUAGES for form in forms for name in of(*form, code).values()
    )


def _unless_fleeting(found: re.Match[str]) -> str:
    """The time to the second, and a visit's id."""
    return "" if ":" in found[0] or (len(found[0]) >= 16 and is_a_token(found[0])) else found[0]
