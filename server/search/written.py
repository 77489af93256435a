"""The parts of an address, as people write them."""

import re
from collections.abc import Iterable
from itertools import chain

from geonames import name_key
from server.language.tokens import words as words_of
from server.search.postcodes import POSTCODE
from server.search.query import Match
from server.search.ways import spellings

HOUSE_NUMBER = re.compile(r"\d(?!.*[^\W\d]{2})[\w /;-]{0,11}|\d+ ?(?:bis|ter)")  # "12 A", "4 к4", "2之1號"
CODE = re.compile("[A-Za-z]{2}")  # of a state or a country, though some far town goes by it too
FLAT = re.compile(r"(?<=[a-z.]),? (?:(?:apt|apartment|suite|ste|unit)\.? #?|#)[a-z]?\d\w*", re.IGNORECASE)
_ORDINAL = re.compile(r"\b\d+(?:st|nd|rd|th)\b(?! fl)", re.IGNORECASE)
_AROUND_A_POSTCODE = re.compile(r"^[A-Z]{1,2}-|(?<=^\d{5})-\d{4}$")


def localities_among(parts: Iterable[str]) -> tuple[str, ...]:
    names = (POSTCODE.sub("", part).strip() for part in parts)
    return tuple(name for name in names if words_of(name) and not name.isdecimal())


def postcode_after_a_comma(text: str) -> str:
    found = POSTCODE.search(text, text.index(","))
    return found[0] if found else ""


def plain_postcode(code: str) -> str:
    """Without the country of "FL-9490" or the block of "11428-1234"."""
    return _AROUND_A_POSTCODE.sub("", code)


def postcode_fits(postcode: str, typed: str) -> bool:
    return name_key(plain_postcode(postcode)).startswith(name_key(plain_postcode(typed)))


def ordinal_among(subjects: Iterable[tuple[str, ...]], text: str) -> str:
    """As a word. That of "cafe near 5th Avenue" only says where to look."""
    found = _ORDINAL.search(text.partition(",")[0])
    word = words_of(found[0])[0] if found else ""
    return word if any(word in subject for subject in subjects) else ""


def has_ordinal(ordinal: str, match: Match) -> bool:
    record = match.entry.record
    names = (record.address.street,) if record.kind == "address" else (record.address.street, *record.names)
    return not spellings(ordinal).keys().isdisjoint(chain.from_iterable(map(words_of, names)))
