"""The places on a page that has no markup for them: by patterns, and by the wrappers that those suggest."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from server.geo.location import Location
from server.sources.extraction import naming, patterns, phones, postcodes, streets
from server.sources.extraction.naming import Site
from server.sources.extraction.page import Page, lineage
from server.sources.extraction.patterns import Written
from server.sources.extraction.streets import Sign
from server.sources.extraction.vocabulary import listed
from server.sources.extraction.wrappers import Row, Rules, Span, Wrapping

MOST_PLACES = 2_000  # on one page
MOST_WRAPPERS, MOST_EXAMPLES = 8, 20
LEAST_BARE_EXAMPLES = 3  # streets without towns that make a list
LEAST_SHARE_PLAUSIBLE = 0.6  # of what an induced wrapper matches
WORDS_OF_PROSE = 4  # in lower case, in the line of an address
PHONE_REACH = 250  # characters
_LABELS = listed("labels")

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
    addresses = [each for each in patterns.addresses_in(text) if each.has_a_locality][:MOST_PLACES]
    return [_find(text, address, row, "pattern") for address, row in _rows(text, addresses, site, country_code, None)]


def on_page(page: Page, site: Site, country_code: str, *, induces: bool = True) -> list[Find]:
    candidates = patterns.addresses_in(page.text, page.is_stressed)[:MOST_PLACES]
    sure = [each for each in candidates if each.has_a_locality or _is_labelled(page.text, each)]
    induced, listed_rows = _induced(page, candidates, set(sure), site, country_code) if induces else ([], {})
    addresses = sorted([*sure, *induced])[:MOST_PLACES]
    finds = []
    for address, row in _rows(page.text, addresses, site, country_code, page):
        as_listed = listed_rows.get(address.start)
        find = _find(
            page.text, address, {**row, **(as_listed or {})}, "induced wrapper" if address in induced else "pattern"
        )
        finds.append(find._replace(standing=_standing(page, address, is_listed=as_listed is not None)))
    return finds


def _standing(page: Page, address: Written, *, is_listed: bool) -> Standing:
    if page.is_in_the_frame(address.start):
        return "frame"
    around = (
        page.text[page.line_at(address.start)[0] : address.start],
        page.text[address.end : page.line_at(address.end)[1]],
    )
    is_in_prose = sum(word.islower() for side in around for word in side.split()) > WORDS_OF_PROSE
    return "list" if is_listed else "prose" if is_in_prose and not page.is_at_the_foot(address.end) else "page"


def by_wrapper(page: Page, wrapping: Wrapping, rules: Rules) -> list[Find]:
    """A page of the same design may have anything where another has an address, so it must look like one."""
    finds = []
    rows = wrapping.rows(rules)[:MOST_PLACES]
    for row in rows:
        address = _address_at(page.text, row["address"])
        has_a_phone = "phone" in row and sum(map(str.isdigit, page.text[slice(*row["phone"])])) >= 5
        is_whole = "name" in row or "name" not in rules
        if is_whole and address.street and (_is_plausible(address) or (has_a_phone and len(address.street) < 80)):
            fields = {field: span for field, span in row.items() if field != "phone" or has_a_phone}
            find = _find(page.text, address, fields, "taught wrapper")
            finds.append(find._replace(standing="list" if len(rows) > 1 else "page"))
    return finds


def _rows(
    text: str, addresses: Sequence[Written], site: Site, country_code: str, page: Page | None
) -> Iterator[tuple[Written, Row]]:
    """Each with the name before it, and the phone that follows it or else stands between the two."""
    for index, address in enumerate(addresses):
        floor = addresses[index - 1].end if index else 0
        ceiling = addresses[index + 1].start if index + 1 < len(addresses) else len(text)
        if page and len(addresses) > 1:
            floor, ceiling = _record_around(page, address, floor, ceiling)
        name = naming.name_before(text, address.start, floor, site, page)
        name = name or (naming.heading_above(page, address.start, floor) if page else None)
        towns = postcodes.towns_named(address.town, address.region, address.country_code)
        code = address.country_code or next((town.country_code for town in towns), country_code)
        phone = phones.phone_in(text, name[1], address.start, code) if name else None
        phone = phone or phones.phone_in(text, address.end, min(address.end + PHONE_REACH, ceiling), code)
        spans = {"name": name, "address": (address.start, address.end), "phone": phone}
        yield address, {field: span for field, span in spans.items() if span}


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
    wrapping, groups = Wrapping(page), defaultdict[tuple[str, ...], list[Written]](list)
    for address in candidates:
        groups[wrapping.shape_of((address.start, address.end))].append(address)
    known = {address.start: address for address in candidates}
    taken = sorted(sure)
    further: list[Written] = []
    names: dict[int, Row] = {}
    for group in sorted(groups.values(), key=len, reverse=True)[:MOST_WRAPPERS]:
        if len({each.core for each in group}) < (2 if sure.intersection(group) else LEAST_BARE_EXAMPLES):
            continue
        examples = [row for _, row in _rows(page.text, group[:MOST_EXAMPLES], site, country_code, page)]
        rows = wrapping.rows(wrapping.generalised(_agreeing(examples, page, wrapping)))[:MOST_PLACES]
        addresses = [known.get(row["address"][0]) or _address_at(page.text, row["address"]) for row in rows]
        plausible = [(each, row) for each, row in zip(addresses, rows, strict=True) if _is_plausible(each)]
        if len(plausible) < LEAST_SHARE_PLAUSIBLE * len(rows):
            plausible = [(each, row) for each, row in plausible if each.start in known]
        for address, row in [*plausible, *((each, {}) for each in group)]:
            is_named = "name" in row and naming.is_a_name(page.text[slice(*row["name"])])
            names.setdefault(address.start, {"name": row["name"]} if is_named else {})
            index = bisect_left(taken, (address.end,))
            if not index or taken[index - 1].end <= address.start:
                taken.insert(index, address)
                further.append(address)
    return further, names


def _agreeing(examples: Sequence[Row], page: Page, wrapping: Wrapping) -> list[Row]:
    """With only the names that stand where most do, and those first. Phones are told by their own look."""
    shapes = Counter(wrapping.shape_of(row["name"]) for row in examples if "name" in row)
    usual, count = shapes.most_common(1)[0] if shapes else ((), 0)
    rows: list[Row] = [
        {"name": row["name"], "address": row["address"]}
        if count > 1 and "name" in row and wrapping.shape_of(row["name"]) == usual
        else {"address": row["address"]}
        for row in examples
    ]
    return rows if "name" in rows[0] else sorted(rows, key=len, reverse=True)


def _address_at(text: str, span: Span) -> Written:
    address = patterns.taken_as_an_address(text[slice(*span)])
    return address._replace(start=span[0] + address.start, end=span[0] + address.end)


def _is_plausible(address: Written) -> bool:
    sign = streets.read(address.core).sign
    if address.street.count(",") > 5 or len(address.street) > 140:
        return False
    if sign == Sign.NUMBERED and not address.has_a_locality:
        return not address.core.islower()
    return sign >= Sign.UNNUMBERED or bool(address.street and address.has_a_locality and (sign or address.postcode))


def _is_labelled(text: str, address: Written) -> bool:
    """A street without a town is believed after a word such as "Address:"."""
    before = text[max(address.start - 30, 0) : address.start].rstrip().rpartition("\n")[2]
    return before.endswith(":") and before.lower().rstrip(": ") in _LABELS


def _find(text: str, address: Written, row: Row, method: str) -> Find:
    name, phone = (" ".join(text[slice(*row.get(field, (0, 0)))].split()) for field in ("name", "phone"))
    lines = (line.strip(" ,") for line in text[address.start : address.end].splitlines())
    return Find(address, ", ".join(filter(None, lines)), name, phone, method)
