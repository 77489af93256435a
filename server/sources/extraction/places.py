"""From what was found on a page to records, which are identified by the thing rather than the page."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from tzfpy import get_tz

from server.catalog.models import Source
from server.catalog.records import Record, decode, encode
from server.language.tokens import words
from server.sources.extraction import phones
from server.sources.extraction.finding import Find
from server.sources.extraction.locating import Likely, Locator
from server.sources.extraction.naming import Site, kinds_of, name_key
from server.sources.extraction.vocabulary import any_of, listed
from server.sources.feeds.choices import Home
from server.sources.feeds.items import digest
from server.sources.files.records import GEOCODED

_CONTACT_PAGE = re.compile(any_of("contact_pages"))
_FOR_A_STREET = frozenset(word for each in listed("after", "french", "before") for word in words(each))
_DIRECTIONS = {word: re.sub("(orth|outh|ast|est)", "", word) for word in listed("directions")}
_STREET_AT_THE_END = re.compile(r"(?:str|strasse|straat)$")


class PlaceMaker:
    def __init__(self, source: Source, home: Home) -> None:
        self.locator = Locator(source, home)

    def records(self, finds: Sequence[Find], site: Site, url: str, likely: Likely) -> list[Record]:
        """Of one page. The surest finds come first, and what is found again at their address only adds to them."""
        by_address: dict[str, list[Find]] = {}
        for find in completed(finds, finds):
            by_address.setdefault(f"{_street_key(find)} {self.locator.town_of(find.address)}", []).append(find)
        records: dict[str, Record] = {}
        for key, here in by_address.items():
            names = [each.name for each in here if each.name]
            is_the_sites = (
                not names or any(map(site.is_called, names)) or any(each.standing == "frame" for each in here)
            )
            for number, find in enumerate(_distinct(here)):
                is_its_own = is_the_sites and (not number or site.is_called(find.name))
                own_id = f"place:{digest(key, '' if is_its_own else name_key(find.name or find.address.street))}"
                records.setdefault(own_id, self._record(own_id, find, site, url, likely))
        return list(records.values())

    def _record(self, own_id: str, find: Find, site: Site, url: str, likely: Likely) -> Record:
        address, locations, level, doubt = self.locator.whereabouts(find, likely)
        is_a_branch = find.standing == "list" and find.phone
        is_the_sites = find.standing in ("frame", "page") or is_a_branch or is_for_contact(url)
        name = find.name or (site.name if is_the_sites else "") or find.address.street
        guessed = () if find.kinds or name == find.address.street else kinds_of(name, address.country_code)
        tags = {
            **find.tags,
            "address": find.written,
            "phone": phones.dialled(find.phone, address.country_code or likely.country_code),
            GEOCODED: level,
            "doubt": doubt,
            "found_by": find.method,
            "found_in": find.standing,
            "named_after": "" if find.name else "street" if name == find.address.street else "site",
        }
        record = Record(
            source_id=own_id,
            kind="place",
            name=name,
            text=find.text,
            categories=find.kinds or guessed,
            categories_are_guessed=bool(guessed),
            tags={key: value for key, value in tags.items() if value},
            address=address,
            url=url,
            locations=locations,
            time_zone=get_tz(*locations[0].point) if locations and tags.get("opening_hours") else "",
            language=likely.language,
        )
        return decode(encode(record))  # as it will be read back


def completed(finds: Sequence[Find], others: Sequence[Find]) -> list[Find]:
    """An address without a town takes it from where the page gives the same street in full."""
    whole = {_street_key(each): each.address for each in reversed(others) if each.address.town and each.address.core}
    return [
        each._replace(address=known._replace(street=each.address.street))
        if not each.address.town and each.address.core and (known := whole.get(_street_key(each)))
        else each
        for each in finds
    ]


def is_for_contact(url: str) -> bool:
    return bool(_CONTACT_PAGE.search(urlsplit(url).path))


def _street_key(find: Find) -> str:
    """The same for "12 N. Main St, Suite 4" and "12 North Main Street"."""
    if not find.address.core:
        return f"{name_key(find.name)} {find.locations[0].lon:.3f} {find.locations[0].lat:.3f}"
    found = (_DIRECTIONS.get(word, word) for word in words(find.address.core) if word not in _FOR_A_STREET)
    return "".join(_STREET_AT_THE_END.sub("", word) for word in found)


def _distinct(finds: Sequence[Find]) -> list[Find]:
    """Of one address. Several places share it only where a list gives it to several names or rooms."""
    first = min(finds, key=lambda each: (not each.name, each.standing == "frame"))
    listed_ones: dict[str, Find] = {}
    for each in finds:
        is_alike = each.method == first.method or {each.method, first.method} <= {"pattern", "induced wrapper"}
        if is_alike and each.standing == first.standing == "list" and bool(each.name) == bool(first.name):
            listed_ones.setdefault(name_key(each.name or each.address.street), each)
    if len(listed_ones) > 1:
        return list(listed_ones.values())
    surest_first = (first, *finds)
    # Markup often leaves out the floor or the suite that the text has.
    fuller = [each for each in finds if each.address.town and each.address.street.startswith(first.address.street)]
    fullest = max([first, *fuller], key=lambda each: (bool(each.address.postcode), len(each.address.street)))
    return [
        first._replace(
            address=fullest.address,
            written=fullest.written,
            phone=next((each.phone for each in surest_first if each.phone), ""),
            kinds=next((each.kinds for each in surest_first if each.kinds), ()),
            locations=next((each.locations for each in surest_first if each.locations), ()),
            tags={key: value for each in reversed(surest_first) for key, value in each.tags.items() if value},
        )
    ]
