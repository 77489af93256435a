"""Puts everyday words of other languages into English, from everyday.txt."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from server.language.tokens import phrase

LONGEST_ENTRY = 4  # words
SHORTEST_STEM = 4
LONGEST_ENDING = 3


def in_english(words: Sequence[str], filler: frozenset[str], most_unknown: int) -> str:
    """Empty if too many of the words are unknown."""
    english: dict[str, None] = {}
    start = unknown = 0
    while start < len(words):
        spans = (words[start:end] for end in range(min(start + LONGEST_ENTRY, len(words)), start, -1))
        span, found = next(
            ((span, found) for span in spans if (found := _look_up(" ".join(span)))), (words[start : start + 1], "")
        )
        if found and not filler.issuperset(span):
            english[found] = None
        else:
            unknown += not filler.issuperset(span)
        start += len(span)
    return " ".join(english) if unknown <= most_unknown else ""


def _look_up(text: str) -> str | None:
    forms, stems = _tables()
    shortened = (text[: len(text) - cut] for cut in range(LONGEST_ENDING + 1) if " " not in text)
    # German and Finnish put the main word last in a compound: "Kopfschmerztabletten".
    heads = (text[start:] for start in range(SHORTEST_STEM, len(text) - SHORTEST_STEM) if " " not in text)
    return forms.get(text) or next(filter(None, chain(map(stems.get, shortened), map(forms.get, heads))), None)


@cache
def _tables() -> tuple[dict[str, str], dict[str, str]]:
    forms: dict[str, str] = {}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        english, _, cells = line.partition("#")[0].partition(" | ")
        for form in filter(None, map(phrase, cells.replace("|", ",").split(","))):
            forms.setdefault(form, english)
    stems = {form[:-1]: english for form, english in forms.items() if len(form) > SHORTEST_STEM and " " not in form}
    return forms, stems
