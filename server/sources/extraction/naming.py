"""What the place at an address is called."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from server.enrich.categories import kinds_in_title
from server.language.tokens import words
from server.sources.extraction import postcodes, streets
from server.sources.extraction.page import HEADINGS, Page, common_ancestor, lineage
from server.sources.extraction.parts import parts_of
from server.sources.extraction.vocabulary import any_of, listed
from server.sources.extraction.wrappers import Span
from server.sources.feeds.readers.markup import Element, one_line

LONGEST_NAME, MOST_WORDS = 100, 12
LINES_ABOVE = 5
# What speaks for a text being the name, against one point for each line that lies between it and the address.
AS_THE_SITE, LEGAL_FORM, STRESSED, A_KIND, SAME_BLOCK = 3.0, 3.0, 2.5, 1.5, 1.5
ENOUGH = 1.0

_LABELS, _LEGAL_FORMS = listed("labels", "phones", "faxes"), listed("legal_forms")
_PARTICLES = listed("particles") | {"at", "for", "und", "für", "et", "&"}
_LEGAL_FORM = re.compile(rf"(?<=[ ,]){any_of('legal_forms')}\b\.?")
_COPYRIGHT = re.compile(r"(?i)(?:(?:copyright|©|\(c\))[\s,.]*(?:\d{4}(?: ?[-–] ?\d{2,4})?[\s,.]*)?(?:by )?){1,3}")
_RIGHTS = re.compile(r"(?i)[ ,]*(?:\b(?:19|20)\d\d\b|all rights reserved|alle rechte|tous droits).*")
_LEAD_IN = re.compile(r"(?i)^(?:welcome to|contact|about|visit|willkommen (?:bei|im|in der)|\d{1,3}[.)]) ")
_VERB = re.compile(r"(?i) (?:is|are) (?:located|situated|based|at)\b.*|,? (?:located )?at$")
_NO_NAME = re.compile(
    r"[@:?=]|https?\b|www\.|\d{3}[ .-]\d{3}|\d{5}|\d[:.]\d\d|(?i:\b(?:please|click|our|your|we|us|you)\b)"
)
_BETWEEN_TITLES = re.compile(r" [-–—:»>/]+ | ?[|•·] ?|: ")


class Site:
    """What a page says of whose it is."""

    def __init__(self, url: str, title: str, stated_name: str, text: str) -> None:
        self._host = (urlsplit(url).hostname or "").removeprefix("www.")
        self._titles = [each for part in _BETWEEN_TITLES.split(title[:300]) if (each := _LEAD_IN.sub("", part.strip()))]
        self._stated, self._text = stated_name, text

    @classmethod
    def of(cls, root: Element, url: str, text: str) -> "Site":
        stated = root.xpath("string(head/meta[@property='og:site_name']/@content)")
        return cls(url, one_line(root.findtext("head/title") or ""), one_line(stated)[:LONGEST_NAME], text)

    @cached_property
    def name(self) -> str:
        titles = [each for each in self._titles if is_a_name(each)]
        alike = [each for each in (*titles, self._owner) if self._is_as_the_host(each)]
        last = titles[-1] if titles and (len(self._titles) > 1) else ""
        return self._stated or min(alike, key=len, default="") or self._owner or last or self._host

    def is_called(self, name: str) -> bool:
        return name_key(name) in (name_key(self.name), name_key(self._owner) or None) or self._is_as_the_host(name)

    @cached_property
    def _owner(self) -> str:
        """As its notice of copyright has it."""
        for found in reversed(list(_COPYRIGHT.finditer(self._text[-3_000:]))):
            line = found.string[found.end() :].partition("\n")[0]
            if (span := next(_names_in(line, 0, len(line)), None)) and span[0] == 0:
                return line[: span[1]]
        return ""

    def _is_as_the_host(self, name: str) -> bool:
        key, label = name_key(name), re.sub(r"[^a-z]", "", max(self._host.split(".")[:-1], key=len, default=""))
        return (
            len(key) > 3
            and len(label) > 3
            and (key.startswith(label) or label.startswith(key))
            and len(key) < len(label) + 14
        )


class Candidate(NamedTuple):
    score: float
    span: Span


def name_key(name: str) -> str:
    return "".join(word for word in words(_LEGAL_FORM.sub("", name)) if word not in ("the", "and"))


def is_a_name(text: str) -> bool:
    found = text.split()
    if not (2 < len(text) <= LONGEST_NAME and len(found) <= MOST_WORDS and text[0].isalnum()) or _NO_NAME.search(text):
        return False
    small = [word for word in found if word.islower() and word not in _PARTICLES]
    is_prose = len(small) > 3 or (len(small) > 1 and text.endswith((".", "!"))) or len(small) == len(found) > 1
    is_a_label = text.lower().rstrip(".! ") in _LABELS | _LEGAL_FORMS
    return not is_prose and not is_a_label and sum(map(str.isalpha, text)) > 1 and not postcodes.country_named(text)


def name_before(text: str, address: int, floor: int, site: Site, page: Page | None = None) -> Span | None:
    """The likeliest of what stands between the previous address and this one."""
    candidates, end = [], address
    for distance in range(LINES_ABOVE + 1):
        start = max(text.rfind("\n", 0, end) + 1, floor)
        for span in _names_in(text, max(start, end - 2 * LONGEST_NAME), end):
            score = _score(text[slice(*span)], site) - max(distance - 1, 0)
            score += _standing(page, span, address) if page else SAME_BLOCK
            candidates.append(Candidate(score, span))
        if start <= floor:
            break
        end = start - 1
    best = max(candidates, default=None)
    return best.span if best and best.score >= ENOUGH else None


def heading_of(page: Page, element: Element, address: int) -> Span | None:
    """The first heading in the element that holds one record, unless that is far from its address."""
    for heading in element.iter(*HEADINGS):
        start, end = page.span_of(heading)
        if end <= address and is_a_name(page.text[start:end]):
            return start, page.line_at(start)[1]
    return None


def _names_in(text: str, start: int, end: int) -> Iterator[Span]:
    """A line is cut at bars and dashes, but not at its commas unless it is long."""
    if found := _COPYRIGHT.search(text, start, end):
        start = found.end()
    for cut in _cuts(text, start, end):
        own = _VERB.sub("", _RIGHTS.sub("", text[slice(*cut)]) if found else text[slice(*cut)]).rstrip(" ,:;-–(")
        if (legal := _LEGAL_FORM.search(own)) and own[legal.end() : legal.end() + 2] in (". ", ", "):
            own = own[: legal.end()]
        name = _LEAD_IN.sub("", own).lstrip(" ,.")
        if is_a_name(name) and streets.read(name).sign not in (
            streets.Sign.STREET,
            streets.Sign.BOX,
            streets.Sign.UNIT,
        ):
            yield cut[0] + len(own) - len(name), cut[0] + len(own)


def _cuts(text: str, start: int, end: int) -> list[Span]:
    cuts: list[Span] = []
    for part in parts_of(text, start, end):
        between = text[cuts[-1][1] : part.start].strip() if cuts else "|"
        if between == "," or (between in ("-", "–") and text[end : end + 1] == "\n" and end - start < 60):
            cuts[-1] = (cuts[-1][0], part.end)
        else:
            cuts.append((part.start, part.end))
    return [(first, last + (text[last : last + 1] == ")" and "(" in text[first:last])) for first, last in cuts]


def _score(name: str, site: Site) -> float:
    score = AS_THE_SITE * site.is_called(name) + LEGAL_FORM * bool(_LEGAL_FORM.search(name))
    if not score and postcodes.towns_named(name):
        return -STRESSED - SAME_BLOCK  # a branch's heading
    return score + A_KIND * bool(kinds_in_title(name, in_any_language=True))


def _standing(page: Page, span: Span, address: int) -> float:
    own, other = page.element_at(span[0]), page.element_at(address)
    if page.is_in_the_frame(address) != page.is_in_the_frame(span[0]):
        return -LINES_ABOVE - AS_THE_SITE
    start, end = page.span_of(shared := common_ancestor(own, other))
    is_close = end - start < 600 and len(lineage(shared)) > 2
    return STRESSED * page.is_stressed(*span) + SAME_BLOCK * is_close
