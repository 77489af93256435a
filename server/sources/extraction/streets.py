"""The part of an address that comes before its town."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from server.enrich.categories import kinds_in_title
from server.sources.extraction.postcodes import country_named
from server.sources.extraction.vocabulary import CAPITAL, LETTER, any_of, listed

LONGEST_PART = 400
MOST_WORDS = 7  # in a part of an address that no pattern describes

_NUMBER = r"\d{1,6}(?:-?[A-Za-z]\b| [a-zA-D]\b(?![.'’]|\s?\w))?(?:\s?[-–/&]\s?\d{1,5}[A-Za-z]?\b){0,2}"
_STARTS = r"(?<![\w.,:/$€£%+'’-])"
_ENDS = r"(?![\w%€]|[.,:]\d)"
_REST = r"[\w.'’/-]{0,30}"
_NAME_WORD = rf"(?:{CAPITAL}{_REST}|\d{{1,3}}(?i:st|nd|rd|th)\b|[dl]['’]{CAPITAL}{_REST})"
_SMALL = rf"(?:{any_of('particles')}|&)"
_ANY_WORD = rf"{LETTER}{_REST}"
_BEFORE = rf"{any_of('french', 'before')}(?:\. ?| |(?<=/))"
_DIRECTION = rf"{any_of('directions')}\b\.?|[NS]\.[EW]\.?"
_SIGN = r"(?:(?i:n[or]?[.º°]{0,2}|№|núm\.|д\.|дом|буд\.|no:|km) ?)"
_SPELT_NUMBER = "One|Two|Three|Four|Five|Six|Seven|Eight|Nine|Ten|ONE|TWO"
_ORDINAL = (
    r"\d{1,3} ?(?:st|nd|rd|th|e|er|ème|\.?[ºª°]|\.)|ground|first|second|third|fourth|fifth|sixth|[a-z]{3,8}th|top"
)
_HOUSE = (
    rf"{_STARTS}(?!\d{{3}}-\d{{3}}-\d{{4}})(?:(?:No\.? ?|#|[NSEW](?=\d))?{_NUMBER}(?: 1/2| ?½)?"
    rf"|[NSEW]\d{{1,4}} ?[NSEW]\d{{1,6}}|{_SPELT_NUMBER})"
)

_ENGLISH = re.compile(
    rf"(?<![Ss]ince )(?<!© ){_HOUSE}(?:,| -(?= \d+[a-z]{{2}} ))? "
    rf"(?:(?:(?:(?:{_DIRECTION}) )?\d{{1,3}} (?:{_NAME_WORD} )?"
    rf"|(?:(?:{_NAME_WORD}|[nsew]\.?) (?:{_SMALL} ){{0,2}}){{1,5}})"
    rf"(?={CAPITAL}|(?:st|street|ave|avenue|rd|road|blvd)\b){any_of('after')}\b(?![-'’]\w)\.?"
    rf"|(?:{_DIRECTION}) \d{{2,5}}(?= (?:{_DIRECTION}))"
    rf"|(?:(?:{_DIRECTION}) )?(?:(?i:broadway)\b|(?:Avenue|Ave\.?) (?:of the {_NAME_WORD}|[A-Z]\b)"
    rf"|(?:(?:U\.?S\.?|State|County) )?(?:Highway|Hwy\.?|Route|Rte?\.?|Road|FM) \d{{1,4}}\b))(?: (?:{_DIRECTION}))?"
)
_FRENCH = re.compile(
    rf"{_STARTS}{_NUMBER}(?: ?(?i:bis|ter)\b)?,? {any_of('french')}(?:\. ?| )"
    rf"(?:{_SMALL}[ '’]){{0,2}}(?:{_NAME_WORD}|(?<=[eu] )\d\d? \w+)"
    rf"(?: (?:{_SMALL} ){{0,2}}{_NAME_WORD}){{0,4}}"
)
_ROMANCE = re.compile(
    rf"(?<![\w.-]){_BEFORE}(?:(?:{_ANY_WORD}|\d\d?\.?(?= {LETTER}{{2}})) ){{0,5}}?{_ANY_WORD},? ?"
    rf"(?:{_SIGN}?(?<![\w-]){_NUMBER}|s/n|snc){_ENDS}"
)
_GERMANIC = re.compile(
    rf"(?<![\w.'’-])(?:(?={CAPITAL})[\w.'’-]{{2,40}}{any_of('endings')}"
    rf"|{_NAME_WORD} {any_of('endings', 'last_words')})(?:\. ?|,? ){_SIGN}?{_NUMBER}{_ENDS}"
)
_BOX = re.compile(rf"(?<![\w.]){any_of('boxes')}\.?:? ?(?:{_SIGN}|# ?)?\d{{1,6}}(?: \d\d\b){{0,2}}{_ENDS}")
_UNIT = re.compile(
    rf"(?i:(?<!\w){any_of('units')}(?![^\W\d])[.:]? ?(?:no\.? ?)?#? ?"
    rf"(?:[a-z]{{0,2}}-?\d[\w/-]{{0,8}}(?: ?& ?\d+)?|[a-z](?: ?& ?[a-z])?\b)"
    rf"|(?<!\w)(?:{_ORDINAL}) ?{any_of('units')}\b\.?|# ?[\w-]{{1,6}}"
    r"|\b(?:\d{1,2}|g)/f\b\.?|^(?-i:[A-Z]{1,3}-\d{1,4}[A-Z]?(?: ?& ?\d+)?)$"
    r"|^\d{1,2}\.?[ºª°] ?\w{0,4}\.?$|^\d\.? ?(?:tv|th|sal)\.?$)"
)
_NUMBER_FIRST = re.compile(
    rf"{_HOUSE},? (?:\d{{1,3}}\w{{0,2}} )?(?:\w\.? )?(?:{LETTER}{{2}}|[A-Z]-\d|\d+(?i:st|nd|rd|th)).*"
)
_NUMBERED_AT_THE_END = re.compile(rf"{_HOUSE} {_NAME_WORD}(?: (?:{_SMALL} )?{_NAME_WORD}){{0,3}}$")
_NUMBER_LAST = re.compile(
    rf"{CAPITAL}(?:[^\d:!?@=]| \d\d?\. ){{2,50}}?,? {_SIGN}?{_NUMBER}(?: [A-Z]\b(?: \d{{1,3}})?)?"
)
_UNNUMBERED = re.compile(
    rf"(?:{_NAME_WORD} (?:{_SMALL} )?){{1,8}}{any_of('after', 'seldom_after')}\.?(?: (?:{_DIRECTION}))?"
    rf"|{_BEFORE}(?:{_SMALL}[ '’]){{0,2}}{_NAME_WORD}(?: {_ANY_WORD}){{0,3}}"
    rf"|(?:{_NAME_WORD} ){{0,2}}(?={CAPITAL})[\w.-]{{0,40}}(?:{any_of('endings')}|way|gate)\.?"
)
_JUNCTION = re.compile(
    rf"(?:(?:{_NAME_WORD}|of|\d{{1,3}}) ){{1,5}}(?:&|and|at) (?:{_NAME_WORD} ){{1,3}}{any_of('after')}s?\.?"
    r"|(?:[NSEW]\w{0,4}\.? |U\.?S\.? |State )?(?:Highway|Hwy\.?|Route) \d{1,4}(?: [NSEW]\w{0,4}\.?)?"
)
_BUILDING = rf"(?:(?:{CAPITAL}{_REST}|&) ){{1,3}}(?={CAPITAL}){any_of('buildings', 'british_buildings')}\.?"
_ENDS_IN_A_BUILDING = re.compile(rf"(?<!\S){_BUILDING}(?: (?:[A-Z]|I+))?$")
_ENDS_IN_A_UNIT = re.compile(rf"(?:{_UNIT.pattern}|{_BOX.pattern}|(?<![\w.]){any_of('units', 'boxes')}\.?)$")
_HOUSE_AT_THE_END = re.compile(rf"{_STARTS}\d{{1,5}} $")
_GRID = re.compile(r"\d [NSEW]\w{0,4}\.? \d+ [NSEW]")  # as in Utah
_BOX_AT_THE_END = re.compile(
    r"(?i)\b(?:box|postfach|postbus|bp|suite|ste|unit|apt|room|rm)[ .:#]{0,2}(?:no[ .:]{0,2})?\Z"
)
_LANDMARK = re.compile(rf"(?i:near|opp|opposite|behind|off|next to|corner of|cnr)\b\.?:? ?{CAPITAL}")
_STREET_WORDS = listed("after", "french", "before", "endings", "last_words") | {"box", "postfach", "postbus"}
_ALSO_ENGLISH = frozenset({"via", "place", "route", "square", "passage", "r", "os", "al", "ch", "str", "loc"})
_ENDINGS = tuple(listed("endings"))
_BUILDINGS, _COUNTED, _PARTICLES = (
    listed("buildings", "british_buildings", "premises"),
    listed("counted"),
    listed("particles"),
)
_BRITISH = tuple(listed("british_buildings"))
_NOT_IN_A_NAME = listed("legal_forms", "labels", "phones", "faxes", "counted")
_WORD = re.compile(r"[^\W\d_]+")


class Sign(IntEnum):
    """What a part of a line looks like, the most telling last."""

    NONE = 0
    WORDS = 1  # a few, such as a district's name
    BUILDING = 2
    UNIT = 3
    UNNUMBERED = 4  # "Hall Lane"
    NUMBERED = 5  # "12 The Shrubberies", "Städtle 5"
    BOX = 6
    STREET = 7  # a number, a name and a word for a street


class Reading(NamedTuple):
    sign: Sign
    start: int = 0  # of what belongs to an address
    core: tuple[int, int] = (0, 0)  # the street and the number alone


@lru_cache(maxsize=4_096)
def read(part: str) -> Reading:
    if found := street_in(part):
        first = _with_its_first_words(part, found.start()) if found.re is _GERMANIC else found.start()
        if found.re is _ROMANCE and (number := _HOUSE_AT_THE_END.search(part, 0, first)):  # "25 Via Roma Suite 3"
            first = number.start()
        return Reading(Sign.STREET, _widened(part, first), (first, found.end()))
    if box := _BOX.search(part):
        return Reading(Sign.BOX, _widened(part, box.start()), box.span())
    words = _WORD.findall(part.lower())
    if part.count(" ") > MOST_WORDS + 2 or re.search(r"[:!?@=©$€£%]|www\.|\d{7}", part):
        return Reading(Sign.NONE)
    unit = _UNIT.search(part)
    rest = part[: unit.start()].rstrip(" ,") if unit else part
    if (_NUMBER_FIRST.fullmatch(rest) and _COUNTED.isdisjoint(words[:1])) or (
        _NUMBER_LAST.fullmatch(rest) and _COUNTED.isdisjoint(words[:1] + words[-1:])
    ):
        return Reading(Sign.NUMBERED, 0, (0, len(rest)))
    if unit:
        start = unit.start() if rest.rpartition(" ")[2].islower() else 0  # "located at Suite 600"
        return Reading(Sign.UNIT, start, (start, len(part)))
    if _UNNUMBERED.fullmatch(part) or _JUNCTION.fullmatch(part):
        return Reading(Sign.UNNUMBERED, 0, (0, len(part)))
    if (len(words) > 1 and words[-1] in _BUILDINGS and _is_a_name(part)) or _LANDMARK.match(part):
        return Reading(Sign.BUILDING, 0, (0, len(part)))
    return Reading(Sign.WORDS if len(words) <= 4 and _is_a_name(part) else Sign.NONE)


def street_in(text: str) -> re.Match[str] | None:
    if not _may_name_a_street(text.lower().replace(".", " ").replace(",", " ").split()) and not _GRID.search(text):
        return None
    found = [each for form in (_ENGLISH, _FRENCH, _ROMANCE, _GERMANIC) if (each := _last(form, text))]
    found = [each for each in found if each.re is not _ROMANCE or _is_plausible(each)]
    if found[1:] and found[0].re is _ENGLISH:  # the number is not that of "Avenue Dental" in "Avenue Dental 12 Oak St"
        found = [each for each in found if not each.start() < found[0].start() < each.end()]
    return min(found, key=lambda each: each.start(), default=None)


def _may_name_a_street(words: Sequence[str]) -> bool:
    """They are in lower case, without punctuation."""
    return not _STREET_WORDS.isdisjoint(words) or any(
        word.endswith(_ENDINGS) or word.startswith(("c/", "route", "rt", "fm")) for word in words
    )


def starts_with_a_street(text: str) -> bool:
    return bool(_ENGLISH.match(text) or _FRENCH.match(text))


def is_english(street: str) -> bool:
    return bool(_ENGLISH.match(street))


def ends_before_a_number(text: str) -> bool:
    """Whether the number that follows is a box's."""
    return bool(_BOX_AT_THE_END.search(text))


def after_units(text: str, position: int) -> int:
    """Where the floors and suites that follow at this position end."""
    while found := _UNIT.match(text, len(text) - len(text[position:].lstrip(" ,"))):
        position = found.end()
    return position


def is_a_building(part: str, country_code: str) -> bool:
    """Rather than the name of what is in it."""
    is_a_firm = country_code in ("US", "CA") and part.lower().endswith(_BRITISH)
    return bool(_ENDS_IN_A_BUILDING.search(part)) and not is_a_firm


def numbered_at_the_end(part: str) -> int | None:
    """Where a number and a name start that end a longer part: "Find us at 55 Hartwell"."""
    found = _NUMBERED_AT_THE_END.search(part[: unit.start()].rstrip() if (unit := _UNIT.search(part)) else part)
    return found.start() if found and read(part[found.start() :]).sign == Sign.NUMBERED else None


def street_at_the_end(part: str) -> int | None:
    """Where it starts, in a part that is too long to be a street: "Registered Office Elm House Mill Road"."""
    found = re.search(rf"(?<!\S){_BUILDING} ", part)
    return _without_labels(part, found.start()) if found and _UNNUMBERED.fullmatch(part, found.end()) else None


def _last(form: re.Pattern[str], text: str) -> re.Match[str] | None:
    """Of those that follow each other at once, as in "10 Anson Road #10 Tower Plaza", the first."""
    last, end = None, -2
    for found in form.finditer(text):
        last, end = found if found.start() > end + 1 else last, found.end()
    return last


def _is_plausible(found: re.Match[str]) -> bool:
    """The words that come before a street's name are English ones too: "via the bus 2", "Place Order 1"."""
    first, *others = _WORD.findall(found[0])
    is_an_english_word = first.lower() in _ALSO_ENGLISH
    names = [word for word in others if word.lower() not in _PARTICLES and len(word) > 2]
    if not names or (is_an_english_word and names[-1].lower() in _COUNTED):
        return False
    return (first[0].isupper() and not is_an_english_word) or any(word[0].isupper() for word in names)


def _widened(part: str, start: int) -> int:
    """Takes in what precedes the street: "Unit 5" or "Essex House"."""
    first = start
    while before := part[:first].rstrip(" ,-–"):
        found = _ENDS_IN_A_UNIT.search(before, max(len(before) - 40, 0)) or _ENDS_IN_A_BUILDING.search(before)
        is_a_bare_word = found and found.re is _ENDS_IN_A_UNIT and not re.search(r"\d| ", found[0])
        if not found or (is_a_bare_word and (not part[first].isdigit() or found[0].lower() in _NOT_IN_A_NAME)):
            break
        first = _without_labels(part, found.start()) if found.re is _ENDS_IN_A_BUILDING else found.start()
    if first < start or not before:
        return first
    if (unit := _UNIT.search(before) or _BOX.search(before)) and _is_a_name(before[unit.end() :].strip() or "A"):
        return unit.start()
    return start


def _with_its_first_words(part: str, start: int) -> int:
    """Such as the "Korte" of "Korte Molenstraat 2"."""
    before = part[:start].rstrip()
    may_be = before and before.count(" ") <= 2 and not before.endswith((" in", " der")) and _is_a_name(before)
    if may_be and country_named(before.partition(" ")[0]):
        return before.find(" ") + 1 or start
    return 0 if may_be and not kinds_in_title(before, in_any_language=True) else start


def _without_labels(part: str, start: int) -> int:
    """A building's name starts after any label, legal form or sentence before it."""
    words = list(re.finditer(r"\S+ ", part[start:]))[:3]
    last = next((index for index, word in enumerate(words) if word[0].lower().strip(". ") in _BUILDINGS), len(words))
    ends = [each.end() for each in words[: last - 1] if each[0].lower().strip(". ") in _NOT_IN_A_NAME]
    return start + max(ends, default=0) if last else start


def _is_a_name(text: str) -> bool:
    words = text.lower().split()
    is_written_so = text[:1].isupper() and not re.search(r"[:!?@=©()]|\d{3}", text)
    return is_written_so and " ".join(words) not in _NOT_IN_A_NAME and words[-1].rstrip(".") not in _NOT_IN_A_NAME
