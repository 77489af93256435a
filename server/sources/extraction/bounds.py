"""Where an address must end, whatever the next line looks like: with its entry of a list, or its part of the page."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from server.sources.extraction import localities, patterns, streets
from server.sources.extraction.page import Page, lineage
from server.sources.extraction.parts import parts_of
from server.sources.extraction.patterns import LONGEST_STREET, Written
from server.sources.extraction.streets import Sign
from server.sources.extraction.wrappers import Span
from server.sources.markup import Element

MOST_READINGS = 3
LONGEST_BARE_STREET = 60
_REGIONS = ("main", "footer", "nav", "aside", "article")
_ENTRIES = ("li", "tr")
_A_FOOTER = re.compile(r"(?i)(?:(?:site|page|main)[-_]?)?footer")


def addresses_on(page: Page, *, is_for_contact: bool) -> list[Written]:
    """Few run across a bound, so the page is cut only where one did, and read again."""
    cuts = {0, len(page.text)}
    for _ in range(MOST_READINGS):
        found = [each for start, end in pairwise(sorted(cuts)) for each in _between(page, start, end, is_for_contact)]
        crossed = {each: bounds for each in found if (bounds := list(_bounds(page, each.start, each.end)))}
        if not crossed:
            break
        cuts.update(*crossed.values())
    found = [each for each in found if each not in crossed]
    return sorted([*found, *_set_apart(page, found)])


def entry_around(page: Page, address: Written, floor: int, ceiling: int) -> Span | None:
    """The widest element within these limits, if it holds more than the address and its neighbour is like it."""
    for element in lineage(page.element_at(address.start)):
        start, end = page.span_of(element)
        if floor <= start and end <= ceiling:
            neighbours = (each for each in (element.getprevious(), element.getnext()) if each is not None)
            is_repeated = any(each.tag == element.tag and len(each) == len(element) for each in neighbours)
            return (start, end) if is_repeated and end > address.end else None
    return None


def reach(page: Page, start: int, end: int) -> int:
    """How far what starts here may go on."""
    return next(_bounds(page, start, end), end)


def _set_apart(page: Page, found: Sequence[Written]) -> Iterator[Written]:
    """Streets that only their element divides from the rest of their line."""
    for piece in page.pieces:
        text = page.text[piece.start : piece.end]
        if piece.element.tag == "span" and len(text) < LONGEST_BARE_STREET and text[0].isdigit() != text[-1].isdigit():
            index, reading = bisect_left(found, (piece.end,)), streets.read(text)
            is_free = not index or found[index - 1].end <= piece.start
            if is_free and reading.sign == Sign.STREET and reading.core == (0, len(text)):
                yield Written(piece.start, piece.end, text, text)


def _between(page: Page, start: int, end: int, is_for_contact: bool) -> Iterator[Written]:
    text = page.text[start:end]

    def is_a_heading(first: int, last: int) -> bool:
        """A tower in bold is the place itself, except where the site's owner says that it has an office in it."""
        is_its_building = is_for_contact and streets.is_a_building(text[first:last], "US")
        return page.is_stressed(start + first, start + last) and not is_its_building

    found = patterns.addresses_in(text, is_a_heading)
    return (each._replace(start=start + each.start, end=start + each.end) for each in found)


def _bounds(page: Page, start: int, end: int) -> Iterator[int]:
    for one, other in pairwise(page.pieces[page.index_at(start) : page.index_at(end - 1) + 1]):
        if page.text[one.end] != "\n" or one.element is other.element:
            continue
        mine, theirs = lineage(one.element), lineage(other.element)
        left, entered = [each for each in mine if each not in theirs], [each for each in theirs if each not in mine]
        entry = next((each for each in left if each.tag in _ENTRIES), None)
        # The lines of one address may be a list too.
        if any(map(_is_a_region, left + entered)) or (
            entry is not None and entered and _has_a_street(page, entry) and _has_a_street(page, entered[0])
        ):
            yield one.end


def _is_a_region(element: Element) -> bool:
    names = f"{element.get('id', '')} {element.get('class', '')}".split()
    return (
        element.tag in _REGIONS
        or element.get("role") in ("main", "contentinfo")
        or any(map(_A_FOOTER.fullmatch, names))
    )


def _has_a_street(page: Page, element: Element) -> bool:
    start, end = page.span_of(element)
    for part in parts_of(page.text, start, min(end, start + LONGEST_STREET)):
        sign = streets.read(part.text).sign
        if sign == Sign.STREET or (sign == Sign.NUMBERED and not localities.POSTCODE.search(part.text)):
            return True
    return False
