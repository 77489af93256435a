"""What the place at an address is called."""

import re
from itertools import islice
from typing import NamedTuple

from server.sources.extraction import postcodes
from server.sources.extraction.names import (
    LEGAL_FORM,
    LONGEST_NAME,
    is_a_name,
    is_a_person,
    is_an_organisation,
    is_prose,
    name_key,
    names_in,
)
from server.sources.extraction.page import HEADINGS, Page, common_ancestor, lineage
from server.sources.extraction.sites import Site
from server.sources.extraction.vocabulary import CAPITAL, any_of, listed
from server.sources.extraction.wrappers import Span

LINES_ABOVE, MOST_HEADINGS = 5, 50
HEADING_REACH = 500  # characters
# What speaks for a text being the name, against one point for each line that lies between it and the address.
AS_THE_SITE, A_FIRM, STRESSED, A_KIND, SAME_BLOCK = 3.0, 3.0, 2.5, 1.5, 1.5
LEADS_ITS_ROW = 4.0  # of a table, whose other cells may name kinds and people
ENOUGH = 1.0

_LABELS = listed("labels", "phones", "faxes")
_WORD = rf"{CAPITAL}[\w'’.-]{{0,40}}"
_CAPITALISED = re.compile(rf"{_WORD}(?:,? (?:{any_of('particles', 'joining_words')} ){{0,2}}(?:{_WORD}|\d+)){{0,8}}")
_BEFORE_AN_ADDRESS = re.compile(
    rf"(?<!\S)(?P<at>(?:at|im|au|chez|presso|bij|på) )?(?:[Tt]he )?"
    rf"(?P<name>{_WORD}(?: (?:(?:of|de|di|&) )?{_WORD}){{0,6}})"
    r"(?:,? \(?|,? (?:is )?(?:located )?(?:at|on|in der|in|au|en) )\Z"
)
_OF_A_BRANCH = re.compile(rf"(?i)\b(?:{any_of('branches')}\b ?)+(?:(?:in|de|di|w) )?")
_SENTENCE = re.compile(r"\w{3} \w+ [a-z]+[.!?]")


class Candidate(NamedTuple):
    score: float
    span: Span


def name_before(text: str, address: int, floor: int, site: Site, page: Page | None = None) -> Span | None:
    """The likeliest of what stands between the previous address and this one."""
    candidates, end, behind_a_label, people = [], address, False, 0
    for distance in range(LINES_ABOVE + 1):
        start = max(text.rfind("\n", 0, end) + 1, floor)
        for span in names_in(text, max(start, end - 2 * LONGEST_NAME), end):
            if is_no_place(text[slice(*span)], site) or (page and _is_elsewhere(page, span, address, site)):
                continue
            score = _score(text[slice(*span)], site) - max(distance - people - 1, 0) - behind_a_label
            if not is_prose(text[max(start, end - 2 * LONGEST_NAME) : end]):
                score += _standing(page, span, address) if page else SAME_BLOCK
            elif span[0] < end - LONGEST_NAME or not _CAPITALISED.fullmatch(text, *span):
                continue
            candidates.append(Candidate(score, span))
        if start <= floor:
            break
        behind_a_label = behind_a_label or (distance > 0 and text[start:end].lower().strip(": ") in _LABELS)
        people += is_a_person(text[start:end])  # who may stand between a firm and its address
        end = start - 1
    best = max(candidates, default=None)
    return best.span if best and best.score >= ENOUGH else None


def name_in_a_sentence(text: str, address: int, floor: int, site: Site) -> Span | None:
    """What stands just before the address, if it is an organisation's or something takes place "at" it."""
    start = max(text.rfind("\n", 0, address) + 1, floor, address - 2 * LONGEST_NAME)
    if found := _BEFORE_AN_ADDRESS.search(text, start, address):
        name = found["name"]
        is_a_place = found["at"] or is_telling(name, site)
        if is_a_place and is_a_name(name) and not is_no_place(name, site):
            return found.span("name")
    span = name_before(text, address, start, site)
    return span if span and _CAPITALISED.fullmatch(text, *span) and is_telling(text[slice(*span)], site) else None


def name_after(page: Page, address: int, end: int, site: Site) -> Span | None:
    """In an entry that has none before its address. `address` is where that ends, and `end` where the entry does."""
    for piece in page.pieces[page.index_at(address - 1) + 1 :][:LINES_ABOVE]:
        name = page.text[piece.start : piece.end]
        is_set_apart = page.is_stressed(piece.start, piece.end) or "\n" not in page.text[address : piece.start]
        if piece.end <= end and is_set_apart and is_a_name(name) and not is_no_place(name, site):
            return piece.start, piece.end
    return None


def is_telling(name: str, site: Site) -> bool:
    """Whether its words show it to be a place's, wherever it stands."""
    return site.is_called(name) or is_an_organisation(name)


def title_above(page: Page, address: int, floor: int) -> Span | None:
    """Of a page that is about one organisation."""
    for heading in islice(page.root.iter("h1"), MOST_HEADINGS):
        start, end = page.span_of(heading)
        if floor <= start < end <= address and not page.is_in_the_frame(start):
            is_its_page = len(lineage(common_ancestor(heading, page.element_at(address)))) > 2
            name = page.text[start:end]
            return (start, end) if is_its_page and is_a_name(name) and is_an_organisation(name) else None
    return None


def heading_above(page: Page, address: int, floor: int, site: Site) -> Span | None:
    """The heading of the section that the address is in, if that is near."""
    if page.is_in_the_frame(address):
        return None
    for section in reversed(lineage(page.element_at(address))):
        for heading in islice(section.iter(*HEADINGS), MOST_HEADINGS):
            start, end = page.span_of(heading)
            if floor <= start < end <= address and is_a_name(name := page.text[start:end]):
                is_near = address - end < HEADING_REACH and not page.is_at_the_foot(address)
                is_near = is_near and not _is_elsewhere(page, (start, end), address, site)
                return (start, end) if is_near and not is_no_place(name, site) else None
        if page.span_of(section)[0] < floor:
            break
    return None


def is_no_place(name: str, site: Site) -> bool:
    is_a_heading = not _OF_A_BRANCH.sub("", name).strip() or postcodes.towns_named(name)
    return bool(is_a_heading or is_a_person(name)) and not site.is_called(name)


def is_a_branch(name: str, town: str) -> bool:
    """Such as "Leeds Office"."""
    rest = _OF_A_BRANCH.sub("", name).strip()
    return name_key(rest) == name_key(town) or (rest != name and bool(postcodes.towns_named(rest)))


def name_and_branch(name: str, town: str, site: Site) -> tuple[str, str]:
    """Of "Leeds Office" and "Acme - Leeds", the name is Acme."""
    head, *tail = re.split(" [-–] ", name, maxsplit=1)
    if tail and (site.is_called_just(head) or (town and tail[0].startswith(town))):
        return head, tail[0]
    return (site.name, name) if site.is_sure_of_its_name and is_a_branch(name, town) else (name, "")


def _is_elsewhere(page: Page, span: Span, address: int, site: Site) -> bool:
    """A link in a menu, or the headline of a story."""
    own, around = lineage(page.element_at(span[0])), lineage(page.element_at(address))
    tags = {each.tag for each in own if each not in around}
    is_in_a_menu = "a" in tags and any(each.tag == "ul" and len(each) > 1 for each in own if each not in around)
    return (is_in_a_menu and not page.is_stressed(*span)) or ("h1" in tags and site.is_news)


def _score(name: str, site: Site) -> float:
    if is_a_branch(name, ""):
        return -SAME_BLOCK
    score = AS_THE_SITE * site.is_called(name) + A_FIRM * bool(LEGAL_FORM.search(name))
    return score + A_KIND * is_an_organisation(LEGAL_FORM.sub("", name))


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
    leads_its_row = shared.tag == "tr" and span[0] == start and is_close
    return LEADS_ITS_ROW * leads_its_row + STRESSED * page.is_stressed(*span) + SAME_BLOCK * is_close
