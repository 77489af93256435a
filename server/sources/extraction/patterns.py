"""Finds addresses in plain text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import dropwhile, islice, takewhile
from typing import NamedTuple

from server.catalog.records import HOUSE_NUMBER_FIRST
from server.sources.extraction import localities, postcodes, streets
from server.sources.extraction.localities import MOST_NUMBERS, Locality
from server.sources.extraction.parts import Part, parts_of
from server.sources.extraction.streets import Sign
from server.sources.extraction.vocabulary import any_of, listed

LONGEST_TEXT = 1_000_000
PHONE_REACH = 60
LONGEST_STREET = 240
MOST_PARTS, MOST_DISTRICTS = 8, 2  # before the town
_NUMBER = re.compile(r"\d+")
_IRISH_COUNTY = re.compile(r"Co(?:\.|unty)? [A-Z][a-z]{3,8}\b")
_NUMBERED_LINE = re.compile(r"^[^\d\n]*+\d.*", re.M)
_LIKE_A_POSTCODE = re.compile(r"\d{4,6}(?:-\d{3,4})?[.,]?|\d[A-Z][A-Z\d][.,]?|\d\d-\d{3}|\d{4}[A-Z]{2}|\d{3}")
_IN = "(?:in|à|a|en|te|i|em|w)"
_BEFORE_A_TOWN = re.compile(rf",? {_IN} (?=\w)")
_LEGAL_FORM = re.compile(rf"\w {any_of('legal_forms')}\.?$")
_PHONE = re.compile(rf"\b{any_of('phones')}\b\W{{0,4}}\d|\n\+\d\d")
_SAYS_WHERE = re.compile(r"(?i)\b(?:(?:located|situated|find us|visit us) (?:at|on)|address is) \Z")
_HOUSE_NAME = re.compile(
    r"The Old \w+(?: \w+)?|The \w+|(?:\S+ ){1,2}(?:Farm|Cottages?|Lodge|Barns?|Studios?|Manor|Estate)"
)
_NUMBERED_CENTRE = re.compile(r"\w+ \w+ Cent(?:er|re)|(?:One|Two|Three|Four|Five) .*|.* Plaza")  # "Two Penn Center"
_A_BRANCH = re.compile(
    r"(?i)(?:store|branch|location|club|station) ?(?:#|no\.?) ?\d+|(?:main|north|south|east|west|city) campus"
)
_FOR_THE_ATTENTION = re.compile(r"(?i)(?:attn|attention|z\. ?hd?)\b[.:]*[^,\n\d]*")
_LABELS = listed("labels")
_NO_MORE_ADDRESS = re.compile(
    rf"{any_of('phones', 'faxes')}\b|(?i:e-?mail)|\S*@|www\.|https?:|\+\d|\(?\d{{3}}[-.) ]+\d{{3}}[-. ]\d{{4}}"
)
# Every copy of a program says where to write for its licence.
_LICENCE = re.compile(r"Free\sSoftware\sFoundation|(?:Public|Documentation)\sLicen[sc]e")
# A box says less of where a place is than any street does.
_WORTH = {Sign.BOX: Sign.UNIT}

IsAHeading = Callable[[int, int], bool]  # of the text between two positions


class Written(NamedTuple):
    """An address as it is written, and where in the text."""

    start: int = 0
    end: int = 0
    street: str = ""  # with its building, floor and district
    core: str = ""  # the street and the number alone
    town: str = ""
    region: str = ""
    postcode: str = ""
    country_code: str = ""

    @property
    def has_a_locality(self) -> bool:
        return bool(self.town or self.postcode)


def may_hold_an_address(text: str) -> bool:
    """A quick look at the words around each number, which spares most pages all else."""
    tokens = text[:LONGEST_TEXT].replace(":", ": ").split()
    numbers = [position for position, token in enumerate(tokens) if token[0].isdigit() or token[-1].isdigit()]
    for position in numbers[:MOST_NUMBERS]:
        if len(token := tokens[position]) > 24 or (
            "." in token and token.replace(".", "").isdigit() and token[-1] != "."
        ):
            continue
        near = " ".join(tokens[max(position - 5, 0) : position + 6])[: streets.LONGEST_PART]
        if streets.street_in(near):
            return True
        if _LIKE_A_POSTCODE.fullmatch(token.rpartition("-")[2] if token[0].isalpha() else token) and any(
            each[0].is_sure or _PHONE.search(near) for each in localities.with_postcodes(near)
        ):
            return True
    return any(_in_irish_counties(text[:LONGEST_TEXT], [], lambda start, end: False))


def addresses_in(text: str, is_a_heading: IsAHeading = lambda start, end: False) -> list[Written]:
    """In order. Those that have no locality are streets that fill a part of a line, and need other evidence."""
    text = text[:LONGEST_TEXT]
    found: list[Written] = []
    for readings in localities.with_postcodes(text):
        floor = found[-1].end if found else 0
        possible = (each for each in readings if each.start >= floor)
        whole = (_ending_in(text, each, floor, is_a_heading) or _starting_with(text, each) for each in possible)
        found += islice(filter(None, whole), 1)
    gaps = zip([0, *(each.end for each in found)], [*(each.start for each in found), len(text)], strict=True)
    found += [each for start, end in gaps for each in _without_postcodes(text, start, end, is_a_heading)]
    found += _in_irish_counties(text, sorted(found), is_a_heading)
    return sorted(each for each in found if not _LICENCE.search(text, max(each.start - 200, 0), each.start))


def taken_as_an_address(text: str) -> Written:
    """For a text that markup or a wrapper says is one."""
    text = text[: 2 * LONGEST_STREET]
    if strict := [each for each in addresses_in(text) if each.has_a_locality]:
        return strict[0]
    parts = list(takewhile(lambda part: not _NO_MORE_ADDRESS.match(part.text), parts_of(text, 0, len(text))))
    text = text[: parts[-1].end] if parts else ""
    stated = (readings[0] for readings in localities.with_postcodes(text) if readings[0].start or readings[0].is_sure)
    named = [each for first in range(len(parts)) if (each := localities.without_a_postcode(parts[first:]))]
    likely = [each for each in named if each.is_sure] or [each for each in reversed(named) if each.start][:1]
    locality = next(stated, None) or next(iter(likely), Locality(len(text), len(text)))
    parts = list(dropwhile(lambda part: _is_no_street(part.text), parts_of(text, 0, locality.start)))
    return _written(parts, streets.read(parts[0].text).start if parts else 0, locality)


def is_borne_out(text: str, street: Written) -> bool:
    """A street without a town is believed after a word such as "Address:", or before a phone number."""
    before = text[max(street.start - 30, 0) : street.start]
    label = before.rstrip().rpartition("\n")[2].lower()
    is_labelled = label.endswith(":") and label.rstrip(": ") in _LABELS
    return is_labelled or bool(_SAYS_WHERE.search(before) or _PHONE.search(text, street.end, street.end + PHONE_REACH))


def _is_no_street(part: str) -> bool:
    is_a_firm = _LEGAL_FORM.search(part) and streets.read(part).sign < Sign.BOX
    return bool(is_a_firm or re.fullmatch(r"[A-Z]{2} \d{5}", part)) or part.lower().rstrip(":") in _LABELS


def _ending_in(text: str, locality: Locality, floor: int, is_a_heading: IsAHeading) -> Written | None:
    parts = _parts_before(text, locality, floor)
    first, skipped, best, districts = len(parts), 0, Sign.NONE, 0
    for position in reversed(range(len(parts))):
        part = parts[position]
        sign, start, core = streets.read(part.text)
        if sign < Sign.NUMBERED and not best and locality.is_sure:
            sign, start = _at_its_end(part.text, locality) or (sign, start)
        shares_a_line = position + 1 < len(parts) and "\n" not in text[part.end : parts[position + 1].start]
        if best and (text[part.end] == ":" or (not shares_a_line and _is_a_title(part, is_a_heading))):
            break
        if best in (Sign.NUMBERED, Sign.STREET) and sign >= Sign.NUMBERED and position + 1 < first:
            break  # a name stands between two addresses
        if _is_a_house(part.text, sign, best, locality):
            sign = Sign.BUILDING
        elif sign == Sign.BUILDING and best and position and streets.read(parts[position - 1].text).sign == Sign.UNIT:
            continue  # a suite is in a building, whatever that is called
        elif not _may_precede(part.text, sign, best, districts, shares_a_line, locality.country_code):
            break
        if sign == Sign.WORDS:
            districts += 1
            continue
        if sign >= Sign.BOX and _is_prose(part.text[streets.after_units(part.text, core[1]) :]):
            break
        first, skipped, best = position, start, max(best, sign)
        if skipped:
            break
    found = _written(parts[first:], skipped, locality)
    has_a_phone = bool(_PHONE.search(text, locality.end, locality.end + PHONE_REACH))
    return found if _is_enough(best, found, locality, has_a_phone) else None


def _parts_before(text: str, locality: Locality, floor: int) -> list[Part]:
    """Without directions in brackets, whose attention it is for, or the "in" of "12 Main Street in Dover"."""
    parts, floor = [], max(floor, locality.start - LONGEST_STREET)
    addressees = [each.span() for each in _FOR_THE_ATTENTION.finditer(text, floor, locality.start)]
    for part in parts_of(text, floor, locality.start)[-MOST_PARTS:]:
        is_bracketed = text[part.end : part.end + 1] == ")" and "(" in text[part.start - 1 : part.end]
        own = part.text.rpartition("(")[0].rstrip() if is_bracketed else part.text
        own = "" if any(start <= part.start < end for start, end in addressees) else own
        own = re.sub(rf" {_IN}$", "", own) if text[part.end : locality.start] == " " else own
        parts += [Part(own, part.start, part.start + len(own))] if own else []
    return parts


def _at_its_end(part: str, locality: Locality) -> tuple[Sign, int] | None:
    if locality.postcode and locality.country_code and (start := streets.numbered_at_the_end(part)) is not None:
        return Sign.NUMBERED, start
    return None if (start := streets.street_at_the_end(part)) is None else (Sign.UNNUMBERED, start)


def _is_a_title(part: Part, is_a_heading: IsAHeading) -> bool:
    return not _NUMBER.search(part.text) and is_a_heading(part.start, part.end)


def _is_a_house(part: str, sign: Sign, best: Sign, locality: Locality) -> bool:
    """British houses have names instead of numbers. A hall or a centre there is the place itself."""
    if locality.country_code not in ("GB", "IE") or best != Sign.UNNUMBERED or not Sign.WORDS <= sign <= Sign.BUILDING:
        return False
    return bool(_HOUSE_NAME.fullmatch(part))


def _may_precede(part: str, sign: Sign, best: Sign, districts: int, shares_a_line: bool, country_code: str) -> bool:
    """Whether it belongs to an address whose later parts have been read."""
    is_a_building = streets.is_a_building(part, country_code)
    if sign == Sign.NONE or _A_BRANCH.fullmatch(part) or (sign < Sign.BOX and _LEGAL_FORM.search(part)):
        return False
    if sign == Sign.WORDS:
        return districts < MOST_DISTRICTS and (best < Sign.NUMBERED or shares_a_line)
    if sign in (Sign.UNIT, Sign.BOX) or best < Sign.NUMBERED:
        return sign != Sign.BUILDING or not best or is_a_building or (shares_a_line and best == Sign.UNNUMBERED)
    if best == Sign.BOX:
        return sign >= Sign.UNNUMBERED or is_a_building
    is_a_numbered_building = bool(_NUMBERED_CENTRE.fullmatch(part)) or (part[0].isdigit() and shares_a_line)
    return is_a_building or (sign >= Sign.NUMBERED and (sign > best or is_a_numbered_building))


def _is_prose(text: str) -> bool:
    words = text.split()
    return len(words) > 8 or sum(word.islower() and len(word) > 3 for word in words) > 1


def _is_enough(sign: Sign, found: Written, locality: Locality, has_a_phone: bool) -> bool:
    """Without a word for a street, the rest must leave no doubt."""
    if not locality.is_sure and locality.postcode and streets.is_english(found.core) and not _is_known(locality):
        return False  # the next house's number, and its street
    if sign >= Sign.BOX or (sign >= Sign.UNNUMBERED and locality.postcode and locality.town and has_a_phone):
        return True
    if sign < Sign.BUILDING or not locality.is_sure:
        return False
    if re.fullmatch(r"(19|20)\d\d", locality.postcode) and not locality.country_code:
        return False  # a year before a town is a conference
    if sign <= Sign.UNIT and not locality.postcode:
        return "," in found.street and bool(locality.country_code) and not locality.region
    if sign == Sign.NUMBERED and not locality.postcode:
        is_in_order = found.core[0].isdigit() or not (locality.region or locality.country_code in HOUSE_NUMBER_FIRST)
        return is_in_order and not found.core.islower()
    return sign >= Sign.UNNUMBERED or bool(locality.country_code) or len(locality.postcode) > 5


def _is_known(locality: Locality) -> bool:
    return bool(locality.country_code or postcodes.towns_named(locality.town))


def _starting_with(text: str, locality: Locality) -> Written | None:
    """As in Hungary and Russia: "1051 Budapest, Nádor utca 5"."""
    countries = postcodes.countries_with(locality.postcode, before_the_town=True) & {"HU", "RU", "BY", "UA", "BG"}
    if not locality.is_sure or not any(postcodes.towns_named(locality.town, "", each) for each in countries):
        return None
    for part in parts_of(text, locality.end, min(locality.end + LONGEST_STREET, len(text)))[:1]:
        if streets.read(part.text).sign in (Sign.STREET, Sign.NUMBERED):
            return _written([part], 0, locality)._replace(start=locality.start, end=part.end)
    return None


def _in_irish_counties(text: str, taken: list[Written], is_a_heading: IsAHeading) -> Iterator[Written]:
    """Many addresses there have no number at all: "Main Street, Naas, Co. Kildare"."""
    floor = 0
    for county in islice(_IRISH_COUNTY.finditer(text), MOST_NUMBERS):
        index = bisect_left(taken, (county.end(),))
        floor = max(floor, taken[index - 1].end if index else 0)
        start = max(floor, county.start() - LONGEST_STREET)
        for town in parts_of(text, start, county.start())[-1:] if start < county.start() else ():
            locality = Locality(town.start, county.end(), town.text, county[0], "", "IE", True)
            if postcodes.towns_named(town.text, "", "IE") and (
                found := _ending_in(text, locality, floor, is_a_heading)
            ):
                floor = found.end
                yield found


def _without_postcodes(text: str, start: int, end: int, is_a_heading: IsAHeading) -> Iterator[Written]:
    floor = start
    for line in islice(_NUMBERED_LINE.finditer(text[start:end]), MOST_NUMBERS):
        for part in parts_of(text, start + line.start(), start + line.end()):
            if part.start < floor or len(part.text) > streets.LONGEST_PART or not _NUMBER.search(part.text):
                continue
            if (reading := streets.read(part.text)).sign >= Sign.UNIT and (
                found := _from_its_street(text, part, reading, floor, end, is_a_heading)
            ):
                floor = found.end
                yield found


def _from_its_street(
    text: str, part: Part, reading: streets.Reading, floor: int, end: int, is_a_heading: IsAHeading
) -> Written | None:
    street_end = part.start + streets.after_units(part.text, reading.core[1])
    joint = _BEFORE_A_TOWN.match(text, street_end)
    following = parts_of(text, joint.end() if joint else street_end, min(street_end + LONGEST_STREET, end))[:MOST_PARTS]
    for position, each in enumerate(following[:4]):
        locality = localities.without_a_postcode(following[position:])
        is_a_street = reading.sign == Sign.STREET and not any(
            streets.read(other.text).sign == Sign.WORDS for other in following[:position]
        )
        if locality and (locality.is_sure or is_a_street):
            return _ending_in(text, locality, floor, is_a_heading)
        if streets.read(each.text).sign not in (Sign.WORDS, Sign.BUILDING, Sign.UNIT, Sign.BOX, Sign.UNNUMBERED):
            break
    if reading.sign == Sign.STREET and _SAYS_WHERE.search(part.text, 0, reading.start):
        street = Part(text[part.start : street_end], part.start, street_end)
        return _written([street], reading.start, Locality(street_end, street_end))
    if reading.sign != Sign.STREET or reading.start or text[street_end : part.end].strip(". "):
        return None
    units = [each for each in following[:1] if streets.read(each.text).sign == Sign.UNIT]
    last = units[0].end if units else part.end
    return _written([part, *units], 0, Locality(last, last))


def _written(parts: list[Part], skipped: int, locality: Locality) -> Written:
    where = locality.town, locality.region, locality.postcode, locality.country_code
    if not parts:
        return Written(locality.start, locality.end, "", "", *where)
    street = ", ".join([parts[0].text[skipped:], *(part.text for part in parts[1:])])
    main = max(parts, key=lambda part: _WORTH.get(sign := streets.read(part.text).sign, sign))
    core = main.text[slice(*streets.read(main.text).core)] or main.text
    return Written(parts[0].start + skipped, locality.end, street, core, *where)
