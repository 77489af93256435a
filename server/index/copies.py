"""Whether two texts are copies of one piece. When in doubt they are not: a repeat hides nothing."""

import zlib
from datetime import datetime, timedelta
from functools import lru_cache

from msgspec.structs import replace

from server.catalog.records import Record
from server.geo.box import Point
from server.geo.geodesic import distance
from server.geo.location import Location
from server.index.likeness import gap_between
from server.index.prose import is_a_warning, is_timeless, site_of
from server.language.duplicates import SHORTEST_STORY, Fingerprint, are_near_duplicates, fingerprint
from server.language.tokens import words, words_of_prose

REPRINTED_WITHIN = timedelta(days=14)
# A few words, or one publisher's stock text, say the same again tomorrow of something else.
REPEATED_WITHIN = timedelta(hours=20)
SAME_MOMENT = timedelta(minutes=1)
SAME_SPOT_METRES = 500
SAME_AREA_SHARE = 0.1  # of its radius, by which two drawings of one area may differ
OPENING_CHARACTERS = 1_000


def fingerprint_of(record: Record) -> Fingerprint | None:
    """None for what is never merged: feeds, and events that people publish, with which anyone could mask a warning."""
    may_be_a_copy = record.kind == "page" or (record.kind == "event" and record.feed is not None)
    found = _fingerprint(record.name, record.text) if may_be_a_copy else None
    if found and (key := key_of_address(record)) is not None:
        return replace(found, keys=tuple({*found.keys, key}))
    return found


def key_of_address(record: Record) -> int | None:
    """What a database's row shares with the page that it links to, however their texts differ."""
    return zlib.crc32(_address(record).encode(errors="replace")) - 2**31 if record.url and is_timeless(record) else None


_fingerprint = lru_cache(maxsize=256)(fingerprint)


def are_copies(one: Record, other: Record, *, of_one_source: bool) -> bool:
    if not of_one_source and _is_shown_by(*sorted((one, other), key=lambda each: len(each.name))):
        return True
    ours, theirs = fingerprint_of(one), fingerprint_of(other)
    if not (ours and theirs and are_near_duplicates(ours, theirs)):
        return False
    if (one.kind, one.severity, one.cancelled) != (other.kind, other.severity, other.cancelled):
        return False
    if is_timeless(one) and is_timeless(other) and (of_one_source or site_of(one) == site_of(other) != ""):
        # A site's pages share menus and templates, and a table's rows may differ in one word.
        return (one.name, one.text) == (other.name, other.text) and _is_a_story(one) and not _lie_apart(one, other)
    if (is_timeless(one) or is_timeless(other)) and one.url != other.url and _differ(*_titles(one, other)):
        return False  # a page that lists stories holds the lead of each
    if one.kind == "event":
        is_simultaneous = _within(one.starts, other.starts, SAME_MOMENT)
        if is_a_warning(one) or is_a_warning(other):  # the one that lasts longer is news
            is_simultaneous &= _within(one.ends, other.ends, SAME_MOMENT)
        return is_simultaneous and _tell_of_one_thing(one, other, of_one_source)
    if is_a_warning(one) or is_a_warning(other):
        return _within(one.published, other.published, SAME_MOMENT) and _tell_of_one_thing(one, other, of_one_source)
    is_short = not (_is_a_story(one) and _is_a_story(other))
    if of_one_source or is_short:
        patience = REPRINTED_WITHIN if one.url and one.url == other.url and not is_short else REPEATED_WITHIN
        return _within(one.published, other.published, patience) and _tell_of_one_thing(one, other, of_one_source)
    # Each paper may put its copy in its own town. Then only the headlines can show that they are two stories.
    is_one_story = not _lie_apart(one, other) or not (_names_more(one, other) and _names_more(other, one))
    return is_one_story and _within(one.published, other.published, REPRINTED_WITHIN)


def _tell_of_one_thing(one: Record, other: Record, of_one_source: bool) -> bool:
    """Texts from one template are alike whatever they tell of, so no particular may differ."""
    titles = _titles(one, other)
    openings = [{*title, *_opening(each)} for title, each in zip(titles, (one, other), strict=True)]
    numbers = [set(filter(str.isdigit, opening)) for opening in openings]
    if _differ(*numbers) or _lie_apart(one, other) or (_names_more(one, other) and _names_more(other, one)):
        return False
    is_retitled = bool(one.url) and one.url == other.url and bool(titles[0] <= openings[1] or titles[1] <= openings[0])
    return not _differ(*titles) or (is_retitled if of_one_source else not (is_a_warning(one) or is_a_warning(other)))


def _titles(*records: Record) -> list[set[str]]:
    return [set(words(each.name)) for each in records]


def _differ(one: set[str], other: set[str]) -> bool:
    """And not merely that one says more."""
    return bool(one - other and other - one)


def _is_shown_by(row: Record, page: Record) -> bool:
    """Many rows may link to one page, as tracks do to their album's. Its title says whose own page it is."""
    if not (row.url and is_timeless(row) and is_timeless(page) and _address(row) == _address(page)):
        return False
    return bool(name := set(words(row.name))) and name.issubset(words(page.name))


def _address(record: Record) -> str:
    return record.url.partition("://")[2].partition("#")[0].removeprefix("www.").rstrip("/")


def _is_a_story(record: Record) -> bool:
    return len(_opening(record)) >= SHORTEST_STORY


def _opening(record: Record) -> tuple[str, ...]:
    return words_of_prose(record.text[:OPENING_CHARACTERS])


def _names_more(one: Record, other: Record) -> bool:
    """Whether its headline has a name that the other lacks."""
    names = {word for name in one.mentions for word in words(name)}.intersection(words(one.name))
    return bool(names.difference(words(other.name), _opening(other)))


def _within(one: datetime | None, other: datetime | None, most: timedelta) -> bool:
    return one is None or other is None or abs(one - other) <= most


def _lie_apart(one: Record, other: Record) -> bool:
    if not (one.locations and other.locations):
        return False
    return not all(
        any(_coincide(here, there) for there in second.locations)
        for first, second in [sorted((one, other), key=lambda each: len(each.locations))]
        for here in first.locations
    )


def _coincide(here: Location, there: Location) -> bool:
    if here.wkb and there.wkb:
        ours, theirs = here.box, there.box
        corners = ((ours[:2], theirs[:2]), (ours[2:], theirs[2:]))
        return all(distance(Point(*a), Point(*b)) <= SAME_AREA_SHARE * ours.radius for a, b in corners)
    return gap_between(here, there) <= SAME_SPOT_METRES + max(here.precision, there.precision)
