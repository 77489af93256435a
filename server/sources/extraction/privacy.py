"""Addresses that a page gives, but that are nobody's to visit: homes, and where something happened."""

import re

from server.sources.extraction import names, naming
from server.sources.extraction.page import Page, lineage
from server.sources.extraction.patterns import Written
from server.sources.extraction.sites import Site
from server.sources.extraction.vocabulary import any_of

REACH = 300  # characters of its paragraph, on either side
LINES_ABOVE = 2
_OF_A_HOME = re.compile(rf"(?<![\w-]){any_of('private_roles')}(?![\w-])")
_OF_AN_INCIDENT = re.compile(rf"\b{any_of('incidents')}\b")
_INVITES = re.compile(rf"\b{any_of('invitations')}\b")
_LABEL = re.compile(r"^[^:,]{1,30}: ?")


def is_private(
    text: str, address: Written, name: str, floor: int, site: Site, page: Page | None, *, is_listed: bool
) -> bool:
    """`floor` is where its entry starts."""
    if page and page.is_in_the_frame(address.start):
        return False
    before, after = line_around(text, address)
    line = f"{before} {after}"
    if name and naming.is_telling(name, site) and not _is_a_persons(before, site):
        return False
    if names.is_prose(line):
        is_told_of = _OF_A_HOME.search(before) or _OF_AN_INCIDENT.search(line) or _is_a_persons(before, site)
        is_the_sites = site.is_for_contact or (page and page.is_at_the_foot(address.end) and "©" in line)
        return bool(is_told_of or not (name or _INVITES.search(line))) and not is_the_sites
    if site.is_for_contact:
        return False
    above = text[max(address.start - REACH, floor) : address.start].split("\n")[-LINES_ABOVE - 1 :]
    lead = [each for each in above if each.strip() and not names.is_prose(each)]
    has_a_role = any(map(_OF_A_HOME.search, [*lead, _column_headings(page, address) if page else ""]))
    if has_a_role or (name and is_listed):
        return has_a_role
    return any(_is_a_persons(each, site) for each in lead[-1 if name else 0 :])


def line_around(text: str, address: Written) -> tuple[str, str]:
    before, after = text[max(address.start - REACH, 0) : address.start], text[address.end : address.end + REACH]
    return before.rpartition("\n")[2], after.partition("\n")[0]


def _is_a_persons(before: str, site: Site) -> bool:
    """Whether the text ends in a person's name, as "the home of Maria Muster, " does."""
    words = re.sub(r"(?:,| of| at| in|, \d\d,)+$", "", _LABEL.sub("", before).strip(" ,–-")).split()
    endings = (" ".join(words[-count:]) for count in (2, 3))
    return any(names.is_a_person(name) and not site.is_called(name) for name in endings)


def _column_headings(page: Page, address: Written) -> str:
    tables = [each for each in lineage(page.element_at(address.start)) if each.tag == "table"]
    heading = tables[-1].find(".//th") if tables else None
    return page.text[slice(*page.span_of(heading.getparent()))][:REACH] if heading is not None else ""
