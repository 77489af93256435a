"""Whether a text is a name, and of what."""

import re
from collections.abc import Iterator
from functools import lru_cache

from server.enrich.categories import kinds_in_title
from server.language.tokens import words
from server.sources.extraction import postcodes, streets
from server.sources.extraction.parts import parts_of
from server.sources.extraction.vocabulary import CAPITAL, any_of, listed
from server.sources.extraction.wrappers import Span

LONGEST_NAME, MOST_WORDS = 100, 12
WORDS_OF_PROSE = 4  # in lower case, in one line

_LABELS, _LEGAL_FORMS = listed("labels", "phones", "faxes"), listed("legal_forms")
_PARTICLES = listed("particles", "joining_words")
_HEADINGS, _COUNTED = listed("headings"), listed("counted")
_KINDS_THAT_LEAD = ("hotel", "cafe", "café", "restaurant", "bar", "museum", "salon")
_FAMILIES = ("amenity/", "shop/", "tourism/", "leisure/", "office/", "craft/", "healthcare/", "historic/")
_SELDOM_MEANT = ("office/yes", "amenity/kitchen", "shop/yes", "amenity/table", "amenity/telephone", "amenity/stage")
LEGAL_FORM = re.compile(rf"(?<=[ ,]){any_of('legal_forms')}\b\.?")
COPYRIGHT = re.compile(r"(?i)(?:(?:copyright|©|\(c\))[\s,.]*(?:\d{4}(?: ?[-–] ?\d{2,4})?[\s,.]*)?(?:by )?){1,3}")
_RIGHTS = re.compile(
    r"(?i)(?<![ ,.])[ ,.]*"  # only from the start of a row of dots, which would otherwise be tried from each
    rf"(?:©|(?<=\w),? (?:19|20)\d\d(?: ?[-–] ?\d+)?(?=\.|$| all)|, (?:19|20)\d\d\b|\b{any_of('rights')}\b).*"
)
_LEAD_IN = re.compile(rf"^(?:{any_of('lead_ins')}|\d{{1,3}}[.)]) ")
_VERB = re.compile(r"(?i) (?:is|are) (?:located|situated|based|headquartered|at)\b.*|,? (?:located )?at$")
_NO_NAME = re.compile(
    r"[@:?=¶]|https?\b|www\.|\d{3}[ .-]\d{3}|\d{5}|\d[:.]\d\d|(?i:\b(?:please|click|our|your|we|us|you)\b)"
)
_END_OF_A_SENTENCE = re.compile(r"(?:[a-z]{5}|\)|Ltd|Inc|LLC)\.(?= \w)")
_LEADING_BODIES = listed("leading_bodies")
_BODIES, _BODY_ENDINGS = listed("bodies", "leading_bodies"), tuple(listed("body_endings"))
_GIVEN_NAMES = frozenset(word for name in listed("given_names") for word in words(name))
_PERSON = re.compile(
    rf"(?P<title>{any_of('honorifics')}\.? )?(?P<first>{CAPITAL}[^\W\d]*)(?:-\w+|\.)?"
    rf"(?: (?:{any_of('particles')} ){{0,2}}{CAPITAL}(?:\.|[^\W\d]*(?:[-'’][^\W\d]{{2,}})?)){{0,2}}"
)


@lru_cache(maxsize=4_096)
def name_key(name: str) -> str:
    return "".join(word for word in words(LEGAL_FORM.sub("", name)) if word not in ("the", "and"))


def is_a_name(text: str) -> bool:
    found = text.split()
    if not (2 < len(text) <= LONGEST_NAME and len(found) <= MOST_WORDS and text[0].isalnum()) or _NO_NAME.search(text):
        return False
    small = [word for word in found if word.islower() and word not in _PARTICLES]
    most_small = 5 if found[0].lower() in _LEADING_BODIES else 2  # "Ufficio anagrafe e stato civile"
    is_a_sentence = (
        len(small) > most_small or (len(small) > 1 and text.endswith((".", "!"))) or len(small) == len(found) > 1
    )
    is_a_label = text.lower().rstrip(".! ") in _LABELS | _LEGAL_FORMS or not _HEADINGS.isdisjoint(text.lower().split())
    is_a_date = any(map(str.isdigit, text)) and not _COUNTED.isdisjoint(words(text))
    return (
        not is_a_date
        and not is_a_sentence
        and not is_a_label
        and sum(map(str.isalpha, text)) > 1
        and not postcodes.country_named(text)
    )


def may_be_a_name(text: str) -> bool:
    """For what stands where the other entries of a list have theirs."""
    is_a_label = text.lower().rstrip(":.! ") in _LABELS or text.endswith(":")
    return (
        len(text) <= LONGEST_NAME and any(map(str.isalpha, text)) and not (is_a_label or "@" in text or is_prose(text))
    )


def is_prose(text: str) -> bool:
    return sum(word.islower() for word in text.split()) > WORDS_OF_PROSE


def is_an_organisation(name: str) -> bool:
    """By a word of it, such as "Ltd", "Library" or "Department"."""
    found = re.findall(r"\w+", name.lower())
    is_a_body = any(word in _BODIES or word.endswith(_BODY_ENDINGS) for word in found)
    return is_a_body or bool(LEGAL_FORM.search(name) or kinds_of(name, ""))


def is_a_person(name: str) -> bool:
    """A common given name and a surname, or any name after "Mrs". A doctor's is that of a practice."""
    if not (found := _PERSON.fullmatch(name.partition(", ")[0])):
        return False
    is_in_full = " " in found[0] and "".join(words(found["first"])) in _GIVEN_NAMES
    return bool(found["title"] or is_in_full) and not is_an_organisation(name)


def without_a_lead_in(text: str) -> str:
    return _LEAD_IN.sub("", text)


@lru_cache(maxsize=4_096)
def kinds_of(name: str, country_code: str) -> tuple[str, ...]:
    """What a name says its bearer is. The telling word is its last, its first, or the one before an "of"."""
    found = re.split(r" (?:of|at|in|for|[-–(])|,", LEGAL_FORM.sub("", name))[0].split()
    is_english = country_code in ("US", "GB", "IE", "AU", "NZ")
    first = [] if is_english and name.lower().partition(" ")[0] not in _KINDS_THAT_LEAD else found[:1]
    last = kinds_in_title(" ".join(found[-1:]), country_code, in_any_language=not country_code)
    both = kinds_in_title(" ".join(found[-2:]), country_code, in_any_language=not country_code)
    is_its_end = last or both != kinds_in_title(" ".join(found[-2:-1]), country_code, in_any_language=not country_code)
    leading = kinds_in_title(" ".join(first), country_code, in_any_language=not country_code)
    for kinds in (leading, both if is_its_end else ()):
        if kinds and kinds[0].startswith(_FAMILIES) and kinds[0] not in _SELDOM_MEANT:
            return kinds
    return ()


def names_in(text: str, start: int, end: int) -> Iterator[Span]:
    """A line is cut at bars and dashes, but not at its commas unless it is long."""
    found = COPYRIGHT.search(text, start, end)
    for cut in _cuts(text, found.end() if found else start, end):
        own = _VERB.sub("", _RIGHTS.sub("", text[slice(*cut)])).removesuffix(" .").rstrip(" ,:;-–(")
        if (legal := LEGAL_FORM.search(own)) and own[legal.end() : legal.end() + 2] in (". ", ", "):
            own = own[: legal.end()]
        own = own.removesuffix(".") if re.search(r"[a-z]{5}\.$", own) else own
        name = _LEAD_IN.sub("", own).lstrip(" ,.")
        if is_a_name(name) and streets.read(name).sign not in (
            streets.Sign.STREET,
            streets.Sign.BOX,
            streets.Sign.UNIT,
        ):
            yield cut[0] + len(own) - len(name), cut[0] + len(own)


def _cuts(text: str, start: int, end: int) -> list[Span]:
    cuts: list[Span] = []
    ends = [found.end() for found in _END_OF_A_SENTENCE.finditer(text, start, end)]
    sentences = zip([start, *ends], [*ends, end], strict=True)
    for part in (part for sentence in sentences for part in parts_of(text, *sentence)):
        between = text[cuts[-1][1] : part.start].strip() if cuts else "|"
        if between == "," or (between in ("-", "–") and text[end : end + 1] == "\n" and end - start < 60):
            cuts[-1] = (cuts[-1][0], part.end)
        else:
            cuts.append((part.start, part.end))
    return [(first, last + (text[last : last + 1] == ")" and "(" in text[first:last])) for first, last in cuts]
