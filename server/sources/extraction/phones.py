"""Telephone numbers beside an address."""

import re

import phonenumbers

from server.sources.extraction.vocabulary import any_of

_DIGITS = re.compile(r"(?<![\w/.=-])\(?\+?\(?\d[\d ().\-–/]{5,22}\d(?![\w/])")
_FAX = re.compile(rf"(?<![/\w])(?:{any_of('faxes')}|[Ff])\b[^\w]{{0,5}}(?:(?i:no|nr|number)\W{{0,3}})?$")
_FAX_AFTER = re.compile(rf" ?\(?{any_of('faxes')}\)?(?: *$| *[|•,])", re.M)
_LABELLED = re.compile(rf"\b(?:{any_of('phones')}|[TP])\b\W{{0,5}}$")
_DATE = re.compile(r"\d{4}[-./]\d\d[-./]\d\d|\d\d?[-./]\d\d?[-./]\d{4}|\d\d?\.\d\d ?[-–] ?\d\d?\.\d\d")


def phone_in(text: str, start: int, end: int, country_code: str) -> tuple[int, int] | None:
    """Where the first is that is no fax. Without a label it must be one that the country could have."""
    for found in _DIGITS.finditer(text, start, end):
        before = text[max(found.start() - 20, 0) : found.start()]
        if _FAX.search(before) or _FAX_AFTER.match(text, found.end()) or _DATE.match(found[0]):
            continue
        for number in phonenumbers.PhoneNumberMatcher(found[0], country_code or None, phonenumbers.Leniency.VALID):
            return found.start() + number.start, found.start() + number.end
        is_shaped_so = re.fullmatch(r"\(?\d{3}[-.) ] ?\d{3}[-.]\d{4}", found[0])
        if is_shaped_so or (_LABELLED.search(before) and sum(map(str.isdigit, found[0])) >= 7):
            return found.span()
    return None


def dialled(phone: str, country_code: str) -> str:
    """In the international form, if it is a valid number."""
    try:
        number = phonenumbers.parse(phone, country_code or None)
    except phonenumbers.NumberParseException:
        return phone
    is_valid = phonenumbers.is_valid_number(number)
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.INTERNATIONAL) if is_valid else phone
