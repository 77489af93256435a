"""The places on a page that has no markup for them: by patterns, and by the wrappers that those suggest."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from server.geo.location import Location
from server.sources.extraction import bounds, names, naming, patterns, phones, postcodes, privacy, streets
from server.sources.extraction.page import HEADINGS, Page, lineage
from server.sources.extraction.patterns import Written
from server.sources.extraction.sites import Site
from server.sources.extraction.streets import Sign
from server.sources.extraction.vocabulary import any_of, listed
from server.sources.extraction.wrappers import Row, Rules, Span, Wrapping

MOST_PLACES = 1_000  # on one page
MOST_WRAPPERS, MOST_EXAMPLES = 8, 20
LEAST_BARE_EXAMPLES = 3  # streets without towns that make a list
LEAST_SHARE_PLAUSIBLE = 0.6  # of what an induced wrapper matches
MOST_SHARE_OF_PEOPLE = 0.2  # among the names of a list, up to which they are firms called after their founders
PHONE_REACH = 250  # characters
_ONLY_A_PHONE = re.compile(r"[\d ()+./–-]{5,30}")
_LABELS = listed("labels")
_OUR_ADDRESS = re.compile(rf"\b{any_of('own_address')}\b[^.\n]*\Z")

Standing = Literal["frame", "list", "page", "prose"]


class Find(NamedTuple):
    address: Written
    written: str
    name: str = ""
    phone: str = ""
    method: str = "pattern"
    standing: Standing = "page"
    kinds: tuple[str, ...] = ()
    text: str = ""
    locations: tuple[Location, ...] = ()
    tags: Mapping[str, str] = {}


def in_text(text: str, site: Site, country_code: str) -> list[Find]:
    """A document mentions addresses in passing: it is not their page, and they are not its site's."""
    addresses = [each for each in patterns.addresses_in(text) if each.has_a_locality][:MOST_PLACES]
    rows = _rows(text, addresses, site, country_code, None)
    finds = [_find(text, address, row, "pattern")._replace(standing="prose") for address, row in rows]
    return _public(finds, text, site, None)


def on_page(page: Page, site: Site, country_code: str, *, induces: bool = True) -> list[Find]:
    candidates = bounds.addresses_on(page, is_for_contact=site.is_for_contact)[:MOST_PLACES]
    sure = [each for each in candidates if each.has_a_locality or patterns.is_borne_out(page.text, each)]
    induced, listed_rows = _induced(page, candidates, set(sure), site, country_code) if induces else ([], {})
    addresses = sorted([*sure, *induced])[:MOST_PLACES]
    finds = []
    for address, row in _rows(page.text, addresses, site, country_code, page):
        as_listed = listed_rows.get(address.start)
        method = "induced wrapper" if address in induced else "pattern"
        find = _find(page.text, address, {**row, **(as_listed or {})}, method)
        standing = _standing(page, address, is_listed=as_listed is not None)
        if standing == "prose" and _OUR_ADDRESS.search(page.text, max(address.start - 80, 0), address.start):
            standing = "page"
        finds.append(find._replace(standing=standing))
    return _public(finds, page.text, site, page)


def _public(finds: Sequence[Find], text: str, site: Site, page: Page | None) -> list[Find]:
    floors = [0, *(each.address.end for each in finds)]
    return [
        find
        for find, floor in zip(finds, floors, strict=False)
        if not privacy.is_private(text, find.address, find.name, floor, site, page, is_listed=find.standing == "list")
    ]


def _standing(page: Page, address: Written, *, is_listed: bool) -> Standing:
    if page.is_in_the_frame(address.start):
        return "frame"
    is_in_prose = _is_in_prose(page.text, address) and not page.is_at_the_foot(address.end)
    return "list" if is_listed else "prose" if is_in_prose else "page"


def _is_in_prose(text: str, address: Written) -> bool:
    return names.is_prose(" ".join(privacy.line_around(text, address)))


def by_wrapper(page: Page, wrapping: Wrapping, rules: Rules, *, is_free_form: bool) -> list[Find]:
    """A page of the same design may have anything where another has an address, so most must look like one.

    `is_free_form` is for a site whose addresses look like none that the patterns know.
    """
    text = page.text
    rows = [row for row in wrapping.rows(rules) if "name" in row][:MOST_PLACES]
    if is_free_form:
        rows = [row for row in rows if len(rows) > 2 or any(map(str.isdigit, text[slice(*row["address"])]))]
    elif sum(looks_like_an_address(text, row["address"]) for row in rows) < LEAST_SHARE_PLAUSIBLE * len(rows):
        rows = wrapping.rows(rules, lambda span: looks_like_an_address(text, span))[:MOST_PLACES]
        rows = [row for row in rows if "name" in row]
    finds = []
    for row, following in zip(rows, [*rows[1:], {"": (len(text), 0)}], strict=False):
        start, end = row["address"]
        ceiling = bounds.reach(page, start, min(max(min(following.values())[0], end), end + 2 * PHONE_REACH))
        address = _with_its_town(text, _bounded(page, (start, end)), ceiling)
        fields = {"name": row["name"]}
        if "phone" in row and _ONLY_A_PHONE.fullmatch(text, *row["phone"]):
            fields["phone"] = row["phone"]
        elif phone := phones.phone_in(text, address.end, min(address.end + PHONE_REACH, ceiling), address.country_code):
            fields |= {"phone": phone} if "phone" in rules else {}
        if address.street and address.street.lower() not in _LABELS:
            find = _find(text, address, fields, "taught wrapper")
            finds.append(find._replace(standing="list" if len(rows) > 1 else "page"))
    return finds


def looks_like_an_address(text: str, span: Span) -> bool:
    return _is_plausible(_address_at(text, span))


def _with_its_town(text: str, address: Written, ceiling: int) -> Written:
    """Which may follow in further cells of a table."""
    following = text[address.start : min(address.end + PHONE_REACH, ceiling)]
    for whole in patterns.addresses_in(following)[:1] if not address.has_a_locality else ():
        if whole.start == 0 and whole.core == address.core:
            return whole._replace(start=address.start, end=address.start + whole.end)
    return address


def _rows(
    text: str, addresses: Sequence[Written], site: Site, country_code: str, page: Page | None
) -> Iterator[tuple[Written, Row]]:
    """Each with the name before it, and the phone that follows it or else stands between the two."""
    for index, address in enumerate(addresses):
        floor = addresses[index - 1].end if index else 0
        ceiling = addresses[index + 1].start if index + 1 < len(addresses) else len(text)
        if page and len(addresses) > 1:
            floor, ceiling = _record_around(page, address, floor, ceiling)
        entry = bounds.entry_around(page, address, floor, ceiling) if page and len(addresses) > 1 else None
        if page:
            ceiling = bounds.reach(page, address.end - 1, min(address.end + PHONE_REACH, ceiling))
        name = _name(text, address, floor, site, page)
        if page and entry and not (name and name[0] >= entry[0]):
            name = naming.name_after(page, address.end, entry[1], site) or name
        towns = postcodes.towns_named(address.town, address.region, address.country_code)
        code = address.country_code or next((town.country_code for town in towns), country_code)
        opening = name[1] if name and name[1] <= address.start else entry[0] if name and entry else address.start
        phone = phones.phone_in(text, max(opening, address.start - PHONE_REACH), address.start, code)
        phone = phone or phones.phone_in(text, address.end, min(address.end + PHONE_REACH, ceiling), code)
        spans = {"name": name, "address": (address.start, address.end), "phone": phone}
        yield address, {field: span for field, span in spans.items() if span}


def _name(text: str, address: Written, floor: int, site: Site, page: Page | None) -> Span | None:
    standing = _standing(page, address, is_listed=False) if page else "prose" if _is_in_prose(text, address) else "page"
    if standing == "prose":
        return naming.name_in_a_sentence(text, address.start, floor, site)
    name = naming.name_before(text, address.start, floor, site, page)
    if page is None or standing == "frame" or (name and naming.is_telling(text[slice(*name)], site)):
        return name
    title = None if site.is_news else naming.title_above(page, address.start, floor)
    # A name in the address's own block is surer than the page's title, but a heading between the two is not.
    if name and (not title or page.element_at(name[0]).tag not in HEADINGS):
        return name
    return title or naming.heading_above(page, address.start, floor, site)


def _record_around(page: Page, address: Written, floor: int, ceiling: int) -> Span:
    """The widest element that holds no other address, if there is more to it than this one."""
    spans = map(page.span_of, lineage(page.element_at(address.start)))
    start, end = next((span for span in spans if floor <= span[0] and span[1] <= ceiling), (floor, ceiling))
    return (start, max(end, ceiling * (end <= address.end))) if start < address.start else (floor, ceiling)


def _induced(
    page: Page, candidates: Sequence[Written], sure: set[Written], site: Site, country_code: str
) -> tuple[list[Written], dict[int, Row]]:
    """The further addresses, and the names of all that are in a list, by where their addresses start."""
    if len(candidates) < 2:
        return [], {}
    wrapping, groups = Wrapping(page), defaultdict[object, list[Written]](list)
    for address in candidates:
        groups[wrapping.shape_of((address.start, address.end)), page.is_in_the_frame(address.start)].append(address)
    known = {address.start: address for address in candidates}
    taken = sorted(sure)
    further: list[Written] = []
    named: dict[int, Row] = {}
    for group in sorted((each for each in groups.values() if each[1:]), key=len, reverse=True)[:MOST_WRAPPERS]:
        examples = [row for _, row in _rows(page.text, group[:MOST_EXAMPLES], site, country_code, page)]
        called = {page.text[slice(*row["name"])] for row in examples if "name" in row}
        entries = max(len({each.core for each in group}), len(called))
        if entries < (LEAST_BARE_EXAMPLES if sure.isdisjoint(group) else 2):
            continue
        rows = wrapping.rows(wrapping.generalised(_agreeing(examples, page, wrapping)))[:MOST_PLACES]
        addresses = [known.get(row["address"][0]) or _bounded(page, row["address"]) for row in rows]
        plausible = [(each, row) for each, row in zip(addresses, rows, strict=True) if _is_plausible(each)]
        if len(plausible) < LEAST_SHARE_PLAUSIBLE * len(rows):
            plausible = [(each, row) for each, row in plausible if each.start in known]
        are_people = sum(names.is_a_person(_name_in(page, row)) for row in rows) > MOST_SHARE_OF_PEOPLE * len(rows)
        for address, row in [*plausible, *((each, {}) for each in group)]:
            name = _name_in(page, row)
            is_named = (
                row.get("name", (0, 0))[0] != address.start
                and names.may_be_a_name(name)
                and not (are_people and names.is_a_person(name))
            )
            named.setdefault(address.start, {"name": row["name"]} if is_named else {})
            index = bisect_left(taken, (address.end,))
            if not index or taken[index - 1].end <= address.start:
                taken.insert(index, address)
                further.append(address)
    return further, named


def _name_in(page: Page, row: Row) -> str:
    return page.text[slice(*row.get("name", (0, 0)))]


def _agreeing(examples: Sequence[Row], page: Page, wrapping: Wrapping) -> list[Row]:
    """With only the names that stand where most do, and those first. Phones are told by their own look."""

    def where(span: Span) -> tuple[object, ...]:
        cells = [each for each in lineage(page.element_at(span[0])) if each.tag == "td"]
        return *wrapping.shape_of(span), *(cell.getparent().index(cell) for cell in cells[-1:])

    shapes = Counter(where(row["name"]) for row in examples if "name" in row)
    usual, count = shapes.most_common(1)[0] if shapes else ((), 0)
    rows: list[Row] = [
        {"name": row["name"], "address": row["address"]}
        if count > 1 and "name" in row and where(row["name"]) == usual
        else {"address": row["address"]}
        for row in examples
    ]
    return rows if "name" in rows[0] else sorted(rows, key=len, reverse=True)


def _address_at(text: str, span: Span) -> Written:
    address = patterns.taken_as_an_address(text[slice(*span)])
    return address._replace(start=span[0] + address.start, end=span[0] + address.end)


def _bounded(page: Page, span: Span) -> Written:
    return _address_at(page.text, (span[0], bounds.reach(page, *span)))


def _is_plausible(address: Written) -> bool:
    sign = streets.read(address.core).sign
    if address.street.count(",") > 5 or len(address.street) > 140:
        return False
    if sign == Sign.NUMBERED and not address.has_a_locality:
        return not address.core.islower() and address.core.count(" ") <= 4
    return sign >= Sign.UNNUMBERED or bool(address.street and address.has_a_locality and (sign or address.postcode))


def _find(text: str, address: Written, row: Row, method: str) -> Find:
    name, phone = (" ".join(text[slice(*row.get(field, (0, 0)))].split()) for field in ("name", "phone"))
    lines = (line.strip(" ,") for line in text[address.start : address.end].splitlines())
    return Find(address, ", ".join(filter(None, lines)), name, phone, method)
