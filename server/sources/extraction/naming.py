"""What the place at an address is called."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from server.enrich.categories import kinds_in_title
from server.language.tokens import words
from server.sources.extraction import postcodes, streets
from server.sources.extraction.page import HEADINGS, Page, common_ancestor, lineage
from server.sources.extraction.parts import parts_of
from server.sources.extraction.vocabulary import CAPITAL, any_of, listed
from server.sources.extraction.wrappers import Span
from server.sources.feeds.readers.markup import Element, one_line

LONGEST_NAME, MOST_WORDS = 100, 12
LINES_ABOVE, MOST_HEADINGS = 5, 50
MOST_TEXT_SEARCHED = 50_000
LONGEST_ADDITION = 14  # letters after the host's name, as in "Acme Insurance" for acme.com
WORDS_OF_PROSE = 4  # in lower case, in one line
HEADING_REACH = 500  # characters
# What speaks for a text being the name, against one point for each line that lies between it and the address.
AS_THE_SITE, LEGAL_FORM, STRESSED, A_KIND, SAME_BLOCK = 3.0, 3.0, 2.5, 1.5, 1.5
ENOUGH = 1.0

_LABELS, _LEGAL_FORMS = listed("labels", "phones", "faxes"), listed("legal_forms")
_PARTICLES = listed("particles") | {"at", "for", "und", "für", "et", "&"}
_HEADINGS, _COUNTED = listed("headings"), listed("counted")
_KINDS_THAT_LEAD = ("hotel", "cafe", "café", "restaurant", "bar", "museum", "salon")
_FAMILIES = ("amenity/", "shop/", "tourism/", "leisure/", "office/", "craft/", "healthcare/", "historic/")
_SELDOM_MEANT = ("office/yes", "amenity/kitchen", "shop/yes", "amenity/table", "amenity/telephone", "amenity/stage")
_LEGAL_FORM = re.compile(rf"(?<=[ ,]){any_of('legal_forms')}\b\.?")
_COPYRIGHT = re.compile(r"(?i)(?:(?:copyright|©|\(c\))[\s,.]*(?:\d{4}(?: ?[-–] ?\d{2,4})?[\s,.]*)?(?:by )?){1,3}")
_RIGHTS = re.compile(r"(?i)[ ,.]*(?:(?:©|, )(?:19|20)\d\d\b|all rights reserved|alle rechte|tous droits).*")
_LEAD_IN = re.compile(r"(?i)^(?:welcome to|to|and|contact|about|visit|willkommen (?:bei|im|in der)|\d{1,3}[.)]) ")
_VERB = re.compile(r"(?i) (?:is|are) (?:located|situated|based|headquartered|at)\b.*|,? (?:located )?at$")
_NO_NAME = re.compile(
    r"[@:?=¶]|https?\b|www\.|\d{3}[ .-]\d{3}|\d{5}|\d[:.]\d\d|(?i:\b(?:please|click|our|your|we|us|you)\b)"
)
_END_OF_A_SENTENCE = re.compile(r"(?:[a-z]{5}|\)|Ltd|Inc|LLC)\.(?= \w)")
_OF_A_BRANCH = re.compile(r"(?i) ?\b(?:(?:area|branch|regional|sales|our) )?(?:offices?|branch(?:es)?)$")
_SENTENCE = re.compile(r"\w{3} \w+ [a-z]+[.!?]")
_BETWEEN_TITLES = re.compile(r" [-–—:»>/]+ | ?[|•·] ?|: ")


class Site:
    """What a page says of whose it is."""

    def __init__(self, url: str, title: str, stated_name: str, text: str) -> None:
        self._host = (urlsplit(url).hostname or "").removeprefix("www.")
        self._label = re.sub(r"[^a-z0-9]", "", max(self._host.split(".")[:-1], key=len, default=""))
        self._titles = [each for part in _BETWEEN_TITLES.split(title[:300]) if (each := _LEAD_IN.sub("", part.strip()))]
        self._stated, self._text = stated_name, text

    @classmethod
    def of(cls, root: Element, url: str, text: str) -> "Site":
        stated = root.xpath("string(head/meta[@property='og:site_name']/@content)")
        return cls(url, one_line(root.findtext("head/title") or ""), one_line(stated)[:LONGEST_NAME], text)

    @cached_property
    def name(self) -> str:
        titles = [each for each in self._titles if is_a_name(each)]
        alike = [each for each in (self._owner, *titles) if self._is_as_the_host(each) and "." not in each[:-5]]
        last = titles[-1] if titles and len(self._titles) > 1 else ""
        return self._stated or next(iter(alike), "") or self._spelt_out or self._owner or last or self._host

    def is_called(self, name: str) -> bool:
        return name_key(name) in (name_key(self.name), name_key(self._owner) or None) or self._is_as_the_host(name)

    @cached_property
    def _owner(self) -> str:
        """As its notice of copyright has it."""
        for found in reversed(list(_COPYRIGHT.finditer(self._text[-3_000:]))[-3:]):
            line = found.string[found.end() :].partition("\n")[0]
            if (span := next(_names_in(line, 0, len(line)), None)) and span[0] == 0:
                return line[: span[1]]
            line = found.string[: found.start()].rpartition("\n")[2][-LONGEST_NAME:]
            for span in list(_names_in(line, 0, len(line)))[-1:]:
                if _LEGAL_FORM.search(name := line[slice(*span)]) or self._is_as_the_host(name):
                    return name
        return ""

    @cached_property
    def _spelt_out(self) -> str:
        """The host's name as the text writes it: "Rosa's Bakery" for rosasbakery.com."""
        letters = "[ '’&.-]{0,3}".join(self._label)
        spelt = re.finditer(rf"\b(?={CAPITAL})(?i:{letters})(?![\w@]|\.\w)", self._text[:MOST_TEXT_SEARCHED])
        counts = Counter(found[0] for found in spelt) if len(self._label) > 3 else Counter()
        return counts.most_common(1)[0][0] if counts else ""

    def _is_as_the_host(self, name: str) -> bool:
        key, label = name_key(name), self._label
        starts_alike = key.startswith(label) or (label.startswith(key) and 2 * len(key) > len(label))
        return len(key) > 3 and len(label) > 3 and starts_alike and len(key) < len(label) + LONGEST_ADDITION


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
    is_a_sentence = len(small) > 2 or (len(small) > 1 and text.endswith((".", "!"))) or len(small) == len(found) > 1
    is_a_label = text.lower().rstrip(".! ") in _LABELS | _LEGAL_FORMS or not _HEADINGS.isdisjoint(text.lower().split())
    is_a_date = any(map(str.isdigit, text)) and not _COUNTED.isdisjoint(words(text))
    return (
        not is_a_date
        and not is_a_sentence
        and not is_a_label
        and sum(map(str.isalpha, text)) > 1
        and not postcodes.country_named(text)
    )


def is_prose(text: str) -> bool:
    return sum(word.islower() for word in text.split()) > WORDS_OF_PROSE


def name_before(text: str, address: int, floor: int, site: Site, page: Page | None = None) -> Span | None:
    """The likeliest of what stands between the previous address and this one."""
    candidates, end, behind_a_label = [], address, False
    for distance in range(LINES_ABOVE + 1):
        start = max(text.rfind("\n", 0, end) + 1, floor)
        for span in _names_in(text, max(start, end - 2 * LONGEST_NAME), end):
            score = _score(text[slice(*span)], site) - max(distance - 1, 0) - behind_a_label
            if not is_prose(text[max(start, end - 2 * LONGEST_NAME) : end]):
                score += _standing(page, span, address) if page else SAME_BLOCK
            elif span[0] < end - LONGEST_NAME or any(
                word.islower() and word not in _PARTICLES for word in text[slice(*span)].split()
            ):
                continue
            candidates.append(Candidate(score, span))
        if start <= floor:
            break
        behind_a_label = behind_a_label or (distance > 0 and text[start:end].lower().strip(": ") in _LABELS)
        end = start - 1
    best = max(candidates, default=None)
    return best.span if best and best.score >= ENOUGH else None


def heading_above(page: Page, address: int, floor: int) -> Span | None:
    """The heading of the section that the address is in, if that is near or names a kind of place."""
    if page.is_in_the_frame(address):
        return None
    for section in reversed(lineage(page.element_at(address))):
        for heading in islice(section.iter(*HEADINGS), MOST_HEADINGS):
            start, end = page.span_of(heading)
            if floor <= start < end <= address and is_a_name(name := page.text[start:end]):
                is_near = address - end < HEADING_REACH and not page.is_at_the_foot(address)
                is_its_page = heading.tag == "h1" and section.tag != "body" and kinds_of(name, "")
                return (start, end) if (is_near and not postcodes.towns_named(name)) or is_its_page else None
        if page.span_of(section)[0] < floor:
            break
    return None


@lru_cache(maxsize=4_096)
def kinds_of(name: str, country_code: str) -> tuple[str, ...]:
    """What a name says its bearer is. The telling word is its last, its first, or the one before an "of"."""
    found = re.split(r" (?:of|at|in|for|[-–(])|,", _LEGAL_FORM.sub("", name))[0].split()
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


def _names_in(text: str, start: int, end: int) -> Iterator[Span]:
    """A line is cut at bars and dashes, but not at its commas unless it is long."""
    if found := _COPYRIGHT.search(text, start, end):
        start = found.end()
    for cut in _cuts(text, start, end):
        own = _VERB.sub("", _RIGHTS.sub("", text[slice(*cut)])).rstrip(" ,:;-–(")
        if (legal := _LEGAL_FORM.search(own)) and own[legal.end() : legal.end() + 2] in (". ", ", "):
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


def _score(name: str, site: Site) -> float:
    score = AS_THE_SITE * site.is_called(name) + LEGAL_FORM * bool(_LEGAL_FORM.search(name))
    if not score and (postcodes.towns_named(_OF_A_BRANCH.sub("", name)) or not _OF_A_BRANCH.sub("", name)):
        return -STRESSED - SAME_BLOCK  # a branch's heading
    return score + A_KIND * bool(kinds_of(name, ""))


def _standing(page: Page, span: Span, address: int) -> float:
    own, other = page.element_at(span[0]), page.element_at(address)
    if page.is_in_the_frame(address) != page.is_in_the_frame(span[0]):
        return -LINES_ABOVE - AS_THE_SITE
    start, end = page.span_of(shared := common_ancestor(own, other))
    is_close = end - start < 600 and len(lineage(shared)) > 2
    if page.is_at_the_foot(address) and not is_close and _SENTENCE.search(page.text, span[1], address):
        return 0  # the page's own heading, above an unmarked footer
    if page.is_in_the_frame(address):  # whose headings are those of its columns
        is_a_heading = any(each.tag in HEADINGS for each in lineage(own))
        return SAME_BLOCK * (is_close and page.text.count("\n", span[1], address) <= 1 and not is_a_heading)
    return STRESSED * page.is_stressed(*span) + SAME_BLOCK * is_close
