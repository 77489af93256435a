"""Cuts text into the parts that commas, bars and line ends set apart."""

import re
from typing import NamedTuple

from server.sources.extraction.vocabulary import listed

_SEPARATOR = re.compile(r"[\n,;|│•·∙▪●♦◆»~*\t]|\s[-–—/]+\s|(?<=[^\W\d]{3}):(?!//)")
_HOUSE_NUMBER = re.compile(
    r"(?i:n[or]?[.º°]{0,2} ?|№ ?|д\. ?|дом |km )?\d{1,3}(?:[-/]\w{1,3}| ?[A-Za-z]| ?bis| ?ter)?|s/n|snc"
)
_LEADING_NUMBER = re.compile(r"(?:^|\D )(?i:no\.? ?)?\d{1,5}(?:[-/]\d{1,4})?(?: ?[A-Za-z]| ?bis| ?ter)?$")
_NUMBERED_THINGS = ("box", "plot", "suite", "unit", "room", "floor")
_FIELDS = listed("fields")
_TRIMMED = ' -–—([)]"“”'


class Part(NamedTuple):
    text: str
    start: int
    end: int


def parts_of(text: str, start: int, end: int) -> list[Part]:
    """A house's number stays with its street: "Calle Mayor, 5", "5, rue Haute" and "1 - 6 High Street"."""
    parts: list[Part] = []
    cuts = [found.span() for found in _SEPARATOR.finditer(text, start, end)]
    for first, last in zip([start, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), end], strict=True):
        if not (own := text[first:last].strip(_TRIMMED)) or own in (".", ":"):
            continue
        if text[last : last + 1] == ":" and own.lower() in _FIELDS:
            continue
        own = own.removeprefix("г. ")  # for "town"
        first = text.index(own, first)
        part = Part(own, first, first + len(own))
        if parts and _belong_together(parts[-1], text[parts[-1].end : first].strip(" "), part):
            first = parts.pop().start
            part = Part(text[first : part.end], first, part.end)
        parts.append(part)
    return parts


def _belong_together(one: Part, between: str, other: Part) -> bool:
    if between in ("-", "–", "/"):
        return one.text[-1].isdigit() and bool(re.match(r"\d{1,3}(?:\b|(?:st|nd|rd|th) (?:Ave|St))", other.text))
    if between == ":":
        return other.text[0].isdigit() and one.text.lower().endswith(_NUMBERED_THINGS)
    if between != ",":
        return False
    if _HOUSE_NUMBER.fullmatch(other.text.rstrip(".")):
        return not one.text[-1].isdigit()
    is_alone = _HOUSE_NUMBER.fullmatch(one.text) or one.text.isdigit()
    return bool(is_alone or (_LEADING_NUMBER.search(one.text[-20:]) and other.text[0].islower()))
