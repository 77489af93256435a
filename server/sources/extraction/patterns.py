"""Finds addresses in plain text."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from server.sources.extraction import localities, postcodes, streets
from server.sources.extraction.localities import Locality
from server.sources.extraction.parts import Part, parts_of
from server.sources.extraction.streets import Sign

LONGEST_TEXT = 1_000_000
MOST_NUMBERS = 20_000  # that are looked at on one page
LONGEST_STREET = 240
MOST_PARTS = 6  # before the town
_NUMBER = re.compile(r"\d+")
_NUMBERED_LINE = re.compile(r"^[^\d\n]*+\d.*", re.M)
_LIKE_A_POSTCODE = re.compile(r"\d{4,6}(?:-\d{3,4})?[.,]?|\d[A-Z][A-Z\d][.,]?|\d\d-\d{3}|\d{4}[A-Z]{2}|\d{3}")
_BEFORE_A_TOWN = re.compile(r",? (?:in|à|a|en|te|i|em|w) (?=\w)")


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
    tokens = text[:LONGEST_TEXT].split()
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
            each[0].is_sure for each in localities.with_postcodes(near)
        ):
            return True
    return False


def addresses_in(text: str) -> list[Written]:
    """In order. Those that have no locality are streets that fill a part of a line, and need other evidence."""
    text = text[:LONGEST_TEXT]
    found: list[Written] = []
    for readings in islice(localities.with_postcodes(text), MOST_NUMBERS):
        floor = found[-1].end if found else 0
        whole = (
            _ending_in(text, each, floor) or _starting_with(text, each) for each in readings if each.start >= floor
        )
        found += islice(filter(None, whole), 1)
    gaps = zip([0, *(each.end for each in found)], [*(each.start for each in found), len(text)], strict=True)
    return sorted([*found, *(each for start, end in gaps for each in _without_postcodes(text, start, end))])


def taken_as_an_address(text: str) -> Written:
    """For a text that markup or a wrapper says is one."""
    text = text[: 2 * LONGEST_STREET]
    if strict := [each for each in addresses_in(text) if each.has_a_locality]:
        return strict[0]
    parts = parts_of(text, 0, len(text))
    stated = (readings[0] for readings in localities.with_postcodes(text) if readings[0].start or readings[0].is_sure)
    named = (localities.without_a_postcode(text, parts[first:]) for first in range(len(parts) > 1, len(parts)))
    locality = next(stated, None) or next(filter(None, named), None)
    if len(parts) > 1 and (alone := localities.without_a_postcode(text, parts)) and alone.is_sure:
        locality = alone
    locality = locality or Locality(len(text), len(text))
    return _written(text, parts_of(text, 0, locality.start), 0, locality)


def _ending_in(text: str, locality: Locality, floor: int) -> Written | None:
    start = max(floor, locality.start - LONGEST_STREET)
    parts = parts_of(text, start, locality.start)[-MOST_PARTS:]
    if parts and (joint := re.search(r" (?:in|à|a|en|te|i|em|w)$", parts[-1].text)):
        parts[-1] = Part(parts[-1].text[: joint.start()], parts[-1].start, parts[-1].start + joint.start())
    signs = [streets.read(part.text).sign for part in parts]
    first, best, districts = len(parts), Sign.NONE, 0
    for position in reversed(range(len(parts))):
        sign, part = signs[position], parts[position]
        if sign == Sign.NONE or not _may_precede(part, sign, best, districts):
            break
        if sign == Sign.WORDS:
            districts += 1
            continue
        reading = streets.read(part.text)
        if sign >= Sign.BOX and len(part.text[streets.after_units(part.text, reading.core[1]) :].split()) > 5:
            break
        first, best = position, max(best, sign)
        if reading.start:
            break
    if best < (Sign.BUILDING if locality.is_sure else Sign.BOX) or (best < Sign.BOX and not _is_enough(best, locality)):
        return None
    return _written(text, parts[first:], streets.read(parts[first].text).start, locality)


def _may_precede(part: Part, sign: Sign, best: Sign, districts: int) -> bool:
    """Whether it belongs to an address whose later parts have been read."""
    if best >= Sign.NUMBERED and best != Sign.BOX:
        is_a_house = sign in (Sign.BUILDING, Sign.UNNUMBERED) and part.text.lower().endswith(
            ("house", "building", "plaza")
        )
        return sign in (Sign.UNIT, Sign.BOX) or is_a_house or (best == Sign.NUMBERED and sign == Sign.STREET)
    if sign == Sign.WORDS:
        return districts < 2 and best != Sign.BOX
    return sign >= Sign.UNIT or not districts or best == Sign.NONE


def _is_enough(sign: Sign, locality: Locality) -> bool:
    """A year before a town is a conference, and in most countries a house has a number."""
    if re.fullmatch(r"(19|20)\d\d", locality.postcode) and not locality.country_code:
        return False
    return sign >= Sign.UNNUMBERED or bool(locality.country_code) or len(locality.postcode) > 5


def _starting_with(text: str, locality: Locality) -> Written | None:
    """As in Hungary and Russia: "1051 Budapest, Nádor utca 5"."""
    countries = postcodes.countries_with(locality.postcode, before_the_town=True) & {"HU", "RU", "BY", "UA", "BG"}
    if not locality.is_sure or not any(postcodes.towns_named(locality.town, "", each) for each in countries):
        return None
    for part in parts_of(text, locality.end, min(locality.end + LONGEST_STREET, len(text)))[:1]:
        if streets.read(part.text).sign in (Sign.STREET, Sign.NUMBERED):
            return _written(text, [part], 0, locality)._replace(start=locality.start, end=part.end)
    return None


def _without_postcodes(text: str, start: int, end: int) -> Iterator[Written]:
    floor = start
    for line in islice(_NUMBERED_LINE.finditer(text[start:end]), MOST_NUMBERS):
        for part in parts_of(text, start + line.start(), start + line.end()):
            if part.start < floor or len(part.text) > streets.LONGEST_PART or not _NUMBER.search(part.text):
                continue
            if (reading := streets.read(part.text)).sign >= Sign.NUMBERED and (
                found := _from_its_street(text, part, reading, floor, end)
            ):
                floor = found.end
                yield found


def _from_its_street(text: str, part: Part, reading: streets.Reading, floor: int, end: int) -> Written | None:
    street_end = part.start + streets.after_units(part.text, reading.core[1])
    joint = _BEFORE_A_TOWN.match(text, street_end)
    following = parts_of(text, joint.end() if joint else street_end, min(street_end + LONGEST_STREET, end))[:MOST_PARTS]
    for position, each in enumerate(following[:4]):
        locality = localities.without_a_postcode(text, following[position:])
        is_a_street = reading.sign == Sign.STREET and not any(
            streets.read(other.text).sign == Sign.WORDS for other in following[:position]
        )
        if locality and (locality.is_sure or is_a_street):
            return _ending_in(text, locality._replace(is_sure=locality.is_sure), floor)
        if streets.read(each.text).sign not in (Sign.WORDS, Sign.BUILDING, Sign.UNIT, Sign.BOX, Sign.UNNUMBERED):
            break
    if reading.sign != Sign.STREET or reading.start or text[street_end : part.end].strip(". "):
        return None
    units = [each for each in following[:1] if streets.read(each.text).sign == Sign.UNIT]
    last = units[0].end if units else part.end
    return _written(text, [part, *units], 0, Locality(last, last))


def _written(text: str, parts: list[Part], skipped: int, locality: Locality) -> Written:
    where = locality.town, locality.region, locality.postcode, locality.country_code
    if not parts:
        return Written(locality.start, locality.end, "", "", *where)
    street = ", ".join([parts[0].text[skipped:], *(part.text for part in parts[1:])])
    main = max(parts, key=lambda part: _WORTH.get(sign := streets.read(part.text).sign, sign))
    reading = streets.read(main.text)
    first = (
        reading.start if reading.sign == Sign.STREET and not main.text[reading.core[0]].isdigit() else reading.core[0]
    )
    return Written(
        parts[0].start + skipped, locality.end, street, main.text[first : reading.core[1]] or main.text, *where
    )


_WORTH = {Sign.BOX: Sign.UNIT}  # a box says less of where a place is than any street does
