"""The end of an address: its town, region, postcode and country."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from server.enrich.towns import lies_in
from server.language import wordnet
from server.sources.extraction import postcodes, streets
from server.sources.extraction.parts import Part, parts_of
from server.sources.extraction.streets import Sign
from server.sources.extraction.vocabulary import CAPITAL, listed

REACH = 120  # characters on either side of a postcode
CITY_POPULATION = 150_000
MOST_NUMBERS = 5_000  # that are looked at on one page
MOST_WORDS = 5  # in the name of a town

POSTCODE = re.compile(
    r"(?:(?<![\w$€£#/+=])|(?<= [A-Z]{2})(?=\d{4})|(?<=[a-z]{4})(?=\d{5}))"  # or as in "Perth WA6000"
    r"(?<!\d[.,:-])(?:(?P<prefix>[A-Z]{1,3}) ?[-–] ?(?=\d{3}))?(?P<code>"
    r"[A-Za-z]\d[A-Za-z][ -]?\d[A-Za-z]\d|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[\dW] ?[A-Z][\dA-Z]{3}"
    rf"|\d{{4}} ?[A-Z]{{2}}(?=,?\s+(?:{CAPITAL}|'))"
    r"|\d{4,5}-\d{3,4}|\d\d-\d{3}|\d{3}-\d{4}|\d{3} \d{2,3}|\d{4,6}"
    r"|\d{3}(?= (?:Reykjav|Kópavog|Hafnarfj|Akureyr|Tórshavn))"
    r")(?![%/=]|[.,:-]\d|(?![A-Z][a-z]{2})\w)"
)
_COUNTIES = listed("counties")
_NO_TOWNS = listed("counted", "labels", "phones", "faxes", "units", "boxes", "directions", "legal_forms")
_PARTICLES = listed("particles") | {"a.d.", "a.", "i.", "b.", "o.d."}
_CALLS_A_POSTCODE = ("zip", "zip code", "postcode", "post code", "postal code", "pin", "cp", "c.p.", "cap", "cep")
_WITH_A_DISTRICT = re.compile(r"London [A-Z]{1,2}\d\w?|Dublin \d\d?W?")
_COUNTY = re.compile(r"(?i)(?:co\.?|county) \w+|.*shire")
_PROVINCE = re.compile(r" ?\((\w[\w .-]{1,25})\)| ([A-Z]{2})\b(?![-\w])")
_WORD = re.compile(r"\S+")


class Locality(NamedTuple):
    start: int
    end: int
    town: str = ""
    region: str = ""
    postcode: str = ""
    country_code: str = ""
    is_sure: bool = False  # its parts bear each other out, so that it is an address's whatever precedes it


def with_postcodes(text: str) -> Iterator[list[Locality]]:
    """For each postcode, the ways in which it can be read."""
    for found in islice(POSTCODE.finditer(text), MOST_NUMBERS):
        if streets.ends_before_a_number(text[max(found.start() - 20, 0) : found.start()]):
            continue
        readings = [
            each for reader in (_after_a_region, _british, _before_a_town, _after_a_town) if (each := reader(found))
        ]
        if readings:
            yield sorted(readings, key=lambda each: not each.is_sure)


def without_a_postcode(parts: list[Part]) -> Locality | None:
    """A town in the first of these parts, and the region or country that may follow it."""
    first, following = parts[0], parts[1:2]
    name = re.split(r"(?<=\w{3})\.(?: |$)", first.text)[0]
    if name != first.text:
        following = []
    if _WITH_A_DISTRICT.fullmatch(name):
        return Locality(
            first.start, first.start + len(name), name.split()[0], "", "", "GB" if "London" in name else "IE", True
        )
    pairs = [(name, each.text.rstrip("."), each.end) for each in following]
    pairs += [(name[: gap.start()], name[gap.end() :], first.start + len(name)) for gap in re.finditer(" ", name[:40])]
    for town, area, end in pairs:
        if not _may_be_a_town(town) or not area[:1].isupper():
            continue
        if regions := postcodes.regions_called(area):
            towns = postcodes.towns_named(town, area)
            if towns or (town == name and streets.read(town).sign == Sign.WORDS and not postcodes.towns_named(area)):
                code = towns[0].country_code if towns else regions[0].country_code
                return Locality(first.start, end, town, area, "", code, bool(towns))
        if (code := postcodes.country_named(area)) and postcodes.towns_named(town, "", code):
            return Locality(first.start, end, town, "", "", code, True)
        if _is_a_county(area) and any(postcodes.towns_named(town, "", code) for code in ("GB", "IE")):
            return Locality(first.start, end, town, area, "", "", True)
    if _may_be_a_town(name) and _is_only_a_town(name):
        return Locality(first.start, first.start + len(name), name)
    return None


def _after_a_region(found: re.Match[str]) -> Locality | None:
    """As in "Dover, DE 19901", "Regina SK S4P 3Y2" and "Chatswood NSW 2067"."""
    code = found["code"].upper()
    countries = postcodes.countries_with(code, before_the_town=False) & {"US", "CA", "AU"}
    parts = _parts_before(found) if countries else []
    for last in _tails(parts[-1], 2) if parts else ():
        if postcodes.country_named(last.text) in countries and not postcodes.regions_called(last.text):
            parts = parts_of(found.string, parts[0].start, last.start)
            break
    if not parts:
        return None
    for tail in _tails(parts[-1], 3):
        regions = [each for each in postcodes.regions_called(tail.text) if each.country_code in countries]
        fits = bool(regions) and postcodes.fits_region(code, regions[0])
        if regions and (tail.text[0].isupper() or fits):
            rest = parts_of(found.string, parts[0].start, tail.start)
            town = _town_at_the_end(rest[-1], tail.text, regions[0].country_code) if rest else None
            is_known = town and postcodes.towns_named(town.text, tail.text, regions[0].country_code)
            if not is_known and postcodes.towns_named(tail.text, regions[0].code):  # "1 Broadway, New York 10004"
                return Locality(tail.start, found.end(), tail.text, "", code, regions[0].country_code, fits)
            if town and (is_known or fits):
                is_sure = bool(is_known) or len(code) > 4
                return Locality(town.start, found.end(), town.text, tail.text, code, regions[0].country_code, is_sure)
    return None


def _british(found: re.Match[str]) -> Locality | None:
    """Their postcodes, like the Irish and the Canadian, look like nothing else. A county may follow the town."""
    code = found["code"].upper()
    countries = postcodes.countries_with(code, before_the_town=False)
    if not (country := next((each for each in ("GB", "IE", "CA") if each in countries), "")):
        return None
    parts, region, start = _parts_before(found), "", found.start()
    while parts and (_is_a_county(parts[-1].text) or postcodes.country_named(parts[-1].text)):
        region, start = parts[-1].text if _is_a_county(parts[-1].text) else region, parts.pop().start
    if parts and (county := next((each for each in _tails(parts[-1], 3) if _is_a_county(each.text)), None)):
        region, start, parts = county.text, county.start, parts_of(found.string, parts[0].start, county.start)
    if parts and country == "IE" and (district := re.fullmatch(r"(Dublin) \d\d?W?", parts[-1].text)):
        return Locality(parts[-1].start, found.end(), district[1], region, code, country, True)
    if parts and (town := _town_at_the_end(parts[-1], "", country)):
        is_known = bool(postcodes.towns_named(town.text, "", country))
        if not is_known and parts[1:] and postcodes.towns_named(parts[-2].text, "", country):
            town, region, is_known = parts[-2], town.text, True
        return Locality(
            _with_its_village(found.string, parts, town, country),
            found.end(),
            town.text.rstrip("."),
            region,
            code,
            country,
            is_known or " " in code,
        )
    for part in parts_of(found.string, found.end(), min(found.end() + REACH, len(found.string)))[:1]:
        if "\n" not in found.string[found.end() : part.start] and postcodes.towns_named(part.text, "", country):
            return Locality(start, part.end, part.text, region, code, country, True)
    return Locality(start, found.end(), "", region, code, country, " " in code and country == "GB")


def _with_its_village(text: str, parts: list[Part], town: Part, country_code: str) -> int:
    """Where the locality starts. A village may stand before its post town, and is no part of the street."""
    for part in parts_of(text, parts[0].start, town.start)[1:][-1:]:
        if streets.read(part.text).sign == Sign.WORDS and postcodes.towns_named(part.text, "", country_code):
            return part.start
    return town.start


def _before_a_town(found: re.Match[str]) -> Locality | None:
    """As in "D-10115 Berlin" and "00186 Roma (RM)"."""
    text, code = found.string, found["code"]
    countries = postcodes.countries_with(code, before_the_town=True)
    if stated := postcodes.country_of_prefix(found["prefix"] or ""):
        countries &= {stated}
    if not countries or not re.match(
        rf"[ ,\n–-]{{1,3}}(?:{CAPITAL}|'[st]|г\. \w)", text[found.end() : found.end() + 6]
    ):
        return None
    part = parts_of(text, found.end(), min(found.end() + REACH, len(text)))[0]
    if streets.starts_with_a_street(text[found.start() : part.end]):  # "10115 Berlin Turnpike"
        return None
    names = list(_heads(part))
    for name in [*names, *(_without_its_district(names[-1]) if names else ())]:
        towns = [town for each in sorted(countries) for town in postcodes.towns_named(name.text, "", each)]
        if towns := [town for town in towns if postcodes.fits_town(code, town)] or towns:
            is_sure = postcodes.fits_town(code, towns[0]) and bool(stated or postcodes.towns_named(name.text))
            whole = names[0] if names[0].end == part.end and name.text[-1].islower() else max(name, names[-1])
            return _with_what_follows(text, Locality(found.start(), whole.end, whole.text, "", code, stated, is_sure))
    if names and text[found.end()] == " " and not re.fullmatch(r"(19|20)\d\d", found[0]):
        name = names[0] if names[0].end == part.end else names[-1]
        return _with_what_follows(text, Locality(found.start(), name.end, name.text, "", code, stated))
    return None


def _after_a_town(found: re.Match[str]) -> Locality | None:
    """As in "Mumbai - 400 001" and "Pune, Maharashtra 411001"."""
    code = found["code"]
    countries = postcodes.countries_with(code, before_the_town=False)
    parts = _parts_before(found) if countries and code[0].isdigit() else []
    last = list(_tails(parts[-1], 3)) if parts else []
    for name, area in [*((each, "") for each in last), *((each, parts[-1].text) for each in parts[-2:-1])]:
        towns = postcodes.towns_named(name.text) if _may_be_a_town(name.text) else ()
        towns = tuple(each for each in towns if each.country_code in countries and postcodes.fits_town(code, each))
        if towns := tuple(each for each in towns if not area or lies_in(each, area)):
            is_sure = len(code) > 4 and towns[0].population >= 50_000
            region = "" if postcodes.country_named(area) else area
            return _with_what_follows(
                found.string, Locality(name.start, found.end(), name.text, region, code, "", is_sure)
            )
    return None


def _with_what_follows(text: str, locality: Locality) -> Locality:
    end = locality.end
    if found := _PROVINCE.match(text, end):
        end = found.end()
    for part in parts_of(text, end, min(end + REACH, len(text)))[:1]:
        if not locality.country_code and part.start - end <= 3 and (code := postcodes.country_named(part.text)):
            countries = (postcodes.countries_with(locality.postcode, before_the_town=each) for each in (True, False))
            if any(code in each for each in countries):
                return locality._replace(end=part.end, country_code=code, is_sure=True)
    return locality._replace(end=end)


def _parts_before(found: re.Match[str]) -> list[Part]:
    parts = parts_of(found.string, max(found.start("code") - REACH, 0), found.start("code"))
    return parts[:-1] if parts and parts[-1].text.lower().rstrip(":") in _CALLS_A_POSTCODE else parts


def _town_at_the_end(part: Part, region: str, country_code: str) -> Part | None:
    """It may follow the street with nothing in between."""
    street = streets.street_in(part.text)
    after = streets.after_units(part.text, street.end()) if street else 0
    is_in_lower_case = bool(region) and part.text.islower()
    tails = [
        each
        for each in _tails(part, MOST_WORDS)
        if _may_be_a_town(each.text.title() if is_in_lower_case else each.text)
    ]
    known = [each for each in tails if postcodes.towns_named(each.text, region, country_code)]
    sign = streets.read(part.text).sign
    if tails and tails[0] == part and (sign <= Sign.WORDS or known[:1] == [part] or (region and sign < Sign.NUMBERED)):
        return part
    if street:  # "1 Main St West Springfield" has the street take a word too many, and "1 Elm Rd Park Lane" two
        beyond = [each for each in tails if each.start >= part.start + after]
        overlapping = [each for each in known if streets.street_in(part.text[: each.start - part.start])]
        return next(iter(overlapping or beyond), None)
    ends_as_a_street = sign in (Sign.UNNUMBERED, Sign.BUILDING)
    return known[0] if known and (region or not ends_as_a_street) else None


def _tails(part: Part, most_words: int) -> Iterator[Part]:
    """The longest first."""
    for word in list(_WORD.finditer(part.text))[-most_words:]:
        yield Part(part.text[word.start() :], part.start + word.start(), part.end)


def _heads(part: Part) -> Iterator[Part]:
    """Its first words as far as they may be a town's name, the longest first."""
    ends: list[int] = []
    for word in list(_WORD.finditer(part.text))[:MOST_WORDS]:
        bare = word[0].rstrip(".:)")
        if word[0].lower() in _PARTICLES and ends:
            continue
        is_a_code = bool(ends) and len(bare) <= 2
        if (
            not re.fullmatch(rf"(?:'[st]-?|[dl]['’])?{CAPITAL}[^\d(@]*", bare)
            or is_a_code
            or (ends and postcodes.country_named(bare))
            or bare.lower() in _NO_TOWNS | {"cedex"}
        ):
            break
        ends.append(word.start() + len(bare))
        if len(bare) > 3 and bare != word[0]:
            break
    return (Part(part.text[:end], part.start, part.start + end) for end in reversed(ends))


def _without_its_district(name: Part) -> list[Part]:
    first = re.split("[-/]", name.text)[0]
    return [Part(first, name.start, name.start + len(first))] if 3 < len(first) < len(name.text) else []


def _is_only_a_town(name: str) -> bool:
    """Rather than a state, or a word such as "Sale" that some small place is called too."""
    towns = postcodes.towns_named(name)
    if postcodes.regions_called(name) or wordnet.spelling_of(name.lower())[0]:
        return any(town.population >= CITY_POPULATION and town.name.startswith(name) for town in towns)
    return bool(towns)


def _may_be_a_town(text: str) -> bool:
    return bool(re.fullmatch(rf"{CAPITAL}[^\d:@!?()=]{{2,40}}|NY", text)) and text.lower().rstrip(".") not in _NO_TOWNS


def _is_a_county(text: str) -> bool:
    name = text.lower().rstrip(".")
    is_shaped_so = _COUNTY.fullmatch(name) and (
        name.count(" ") == 0 or re.match(r"(co|county|north|south|east|west)\b", name)
    )
    return name in _COUNTIES or bool(is_shaped_so)
