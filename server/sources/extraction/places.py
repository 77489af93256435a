"""From what was found on a page to records, which are identified by the thing rather than the page."""

import re
from collections.abc import Iterator, Sequence

from tzfpy import get_tz

from server.catalog.models import Source
from server.catalog.records import Record, as_stored
from server.language.tokens import words
from server.sources.extraction import naming, phones
from server.sources.extraction.finding import Find
from server.sources.extraction.locating import Likely, Locator
from server.sources.extraction.names import is_an_organisation, kinds_of, name_key
from server.sources.extraction.sites import Site, is_for_contact
from server.sources.extraction.vocabulary import listed
from server.sources.feeds.choices import Home
from server.sources.feeds.items import digest
from server.sources.files.records import GEOCODED

PHONE_DIGITS = 6  # the last, which are the same with and without the codes of the country and the area
_GUESSES = frozenset({"pattern", "induced wrapper"})
_FOR_A_STREET = frozenset(word for each in listed("after", "french", "before") for word in words(each))
_DIRECTIONS = {word: re.sub("(orth|outh|ast|est)", "", word) for word in listed("directions")}
_STREET_AT_THE_END = re.compile(r"(?:str|strasse|straat)$")


class PlaceMaker:
    def __init__(self, source: Source, home: Home) -> None:
        self.locator = Locator(source, home)

    def records(self, finds: Sequence[Find], site: Site, url: str, likely: Likely) -> list[Record]:
        """Of one page. The surest finds come first, and what is found again at their address only adds to them."""
        by_address: dict[str, list[Find]] = {}
        are_several = len({_street_key(each) for each in finds if each.name}) > 1
        for find in completed([_without_a_stray_name(each, site, are_several=are_several) for each in finds], finds):
            by_address.setdefault(f"{_street_key(find)} {self.locator.town_of(find.address)}", []).append(find)
        records: dict[str, Record] = {}
        for key, here in by_address.items():
            for find, is_the_sites in _occupants(here, site):
                own_id = f"place:{digest(key, '' if is_the_sites else name_key(find.name or find.address.street))}"
                records.setdefault(own_id, self._record(own_id, find, site, url, likely))
        return list(records.values())

    def _record(self, own_id: str, find: Find, site: Site, url: str, likely: Likely) -> Record:
        if find.name and find.method in _GUESSES:
            name, branch = naming.name_and_branch(find.name, find.address.town, site)
            find = find._replace(name=name, tags={**find.tags, "branch": branch})
        address, locations, level, doubt = self.locator.whereabouts(find, likely)
        is_a_branch = find.standing == "list" and find.phone
        is_the_sites = find.standing in ("frame", "page") or is_a_branch or site.is_for_contact or is_for_contact(url)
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
        return as_stored(record)


def completed(finds: Sequence[Find], others: Sequence[Find]) -> list[Find]:
    """An address without a town takes it from where the page gives the same street in full."""
    whole = {_street_key(each): each.address for each in reversed(others) if each.address.town and each.address.core}
    return [
        each._replace(address=known._replace(street=each.address.street))
        if not each.address.town and each.address.core and (known := whole.get(_street_key(each)))
        else each
        for each in finds
    ]


def _street_key(find: Find) -> str:
    """The same for "12 N. Main St, Suite 4" and "12 North Main Street"."""
    if not find.address.core:
        return f"{name_key(find.name)} {find.locations[0].lon:.3f} {find.locations[0].lat:.3f}"
    found = (_DIRECTIONS.get(word, word) for word in words(find.address.core) if word not in _FOR_A_STREET)
    return "".join(_STREET_AT_THE_END.sub("", word) for word in found)


def _occupants(finds: Sequence[Find], site: Site) -> Iterator[tuple[Find, bool]]:
    """The places at one address, and whether each is the site's own. Most of a town's offices are in its hall."""
    seat = next((each for each in reversed(finds) if each.standing == "frame"), None)
    if seat is None:
        for number, find in enumerate(_distinct(finds)):
            yield find, site.is_called(find.name) if find.name else not number
        return
    tenants = [each for each in finds if _is_a_tenant(each, seat, site)]
    others = [each for each in finds if each not in tenants]
    if not site.is_for_contact:  # a nameless block with a phone of its own is somebody else's
        others = [each for each in others if each.standing == "frame" or not _have_other_phones(each, seat)]
    if tenants:
        tenants += [each for each in finds if not each.name and each.standing != "frame" and len(tenants) == 1]
        others = [each for each in others if each not in tenants]
        yield from ((each, False) for each in _distinct(tenants))
    yield _as_one(others), True


def _without_a_stray_name(find: Find, site: Site, *, are_several: bool) -> Find:
    """Above the site's own address there is often a slogan, or the heading of a column. Branches have fuller names."""
    if are_several and find.name.count(" ") > 1:
        return find
    is_the_sites = find.standing == "frame" or (find.standing == "page" and (site.is_for_contact or site.is_first))
    is_a_guess = find.method in _GUESSES and not naming.is_telling(find.name, site)
    return find._replace(name="") if is_the_sites and is_a_guess and site.is_sure_of_its_name else find


def _is_a_tenant(find: Find, seat: Find, site: Site) -> bool:
    if not find.name or name_key(find.name) == name_key(seat.name) or site.is_called_just(find.name):
        return False
    if _have_other_phones(find, seat) or find.standing == "list":
        return True
    if find.standing == "frame" or site.is_for_contact or site.is_called(find.name):
        return False
    # Markup that every page has describes the site's owner, with the phone of the footer.
    return is_an_organisation(find.name) if find.method in _GUESSES else not (find.phone and seat.phone)


def _have_other_phones(one: Find, other: Find) -> bool:
    mine, theirs = (re.sub(r"\D", "", each.phone)[-PHONE_DIGITS:] for each in (one, other))
    return bool(mine and theirs) and mine != theirs


def _distinct(finds: Sequence[Find]) -> list[Find]:
    """Several places share an address where a list gives it to several names or rooms, or each has its own phone."""
    first = min(finds, key=lambda each: not each.name)
    several = {name_key(first.name or first.address.street): first}
    for each in finds:
        is_alike = each.method == first.method or {each.method, first.method} <= _GUESSES
        is_apart = each.standing == first.standing == "list" or (each.name and _have_other_phones(each, first))
        if is_alike and is_apart and bool(each.name) == bool(first.name):
            several.setdefault(name_key(each.name or each.address.street), each)
    return list(several.values()) if len(several) > 1 else [_as_one(finds)]


def _as_one(finds: Sequence[Find]) -> Find:
    first = min(finds, key=lambda each: (not each.name, each.standing == "frame"))
    surest_first = (first, *finds)
    # Markup often leaves out the floor or the suite that the text has.
    fuller = [each for each in finds if each.address.town and each.address.street.startswith(first.address.street)]
    fullest = max([first, *fuller], key=lambda each: (bool(each.address.postcode), len(each.address.street)))
    return first._replace(
        address=fullest.address,
        written=fullest.written,
        phone=next((each.phone for each in surest_first if each.phone), ""),
        kinds=next((each.kinds for each in surest_first if each.kinds), ()),
        locations=next((each.locations for each in surest_first if each.locations), ()),
        tags={key: value for each in reversed(surest_first) for key, value in each.tags.items() if value},
    )
