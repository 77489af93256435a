"""The terms under which a resource is filed. Matching tests the same terms, so it cannot disagree with the index."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from server.catalog.records import Address, Entry, Record
from server.index.prose import PROSE, PROSE_KINDS, is_a_warning, prose_of, site_of
from server.language.needs import needs_met
from server.language.tokens import squashed, stem, words
from server.language.topics import TOPIC, topics_among

# All of its groups must hold, and a group holds when a resource has any of its terms.
Clause = tuple[frozenset[str], ...]

# A word of a name is a term as it stands. Every other term starts with a mark.
NAME, WHOLE_NAME, WHOLE_ADDRESS = "", "=", "$"
MARKS = "#@~%=$^+:/_"
LONGEST_PREFIX = 3
_LONGEST_NAME = 200
_NOT_IN_A_TERM = re.compile(r"[^a-z0-9/_]")


@lru_cache(maxsize=4_096)
def category_term(category: str) -> str:
    return "#" + _NOT_IN_A_TERM.sub("_", category.lower())


def address_term(word: str) -> str:
    return "@" + word


def prose_term(word: str) -> str:
    """An English word in something that is about a subject rather than of a kind: a page, a feed or an event."""
    return PROSE + stem(word)


def detail_term(word: str) -> str:
    """A word in a place's text, such as its operator."""
    return "%" + word


def whole_name_term(name: Iterable[str], mark: str = WHOLE_NAME) -> str:
    return mark + squashed(name)[:_LONGEST_NAME]


def prefix_term(word: str) -> str:
    """FTS5's own prefix queries read a whole posting list, even inside one cell."""
    return "^" + word[:LONGEST_PREFIX]


def need_term(need: str) -> str:
    return "+" + need


def kind_term(kind: str) -> str:
    return ":kind/" + kind


def source_term(source: int) -> str:
    return f":source/{source}"


def facet_term(facet: str, value: str) -> str:
    """Something by which texts are filtered, such as their language. Different values never share a term."""
    return f":{facet}/{value.lower().encode(errors='replace').hex()}"


def topic_term(topic: str) -> str:
    return category_term(TOPIC + topic)


def terms_of(entry: Entry, *, prefixes: bool = True) -> set[str]:
    terms = labels_of(entry, prefixes=prefixes)
    if entry.record.kind in PROSE_KINDS:
        prose = prose_of(entry.record)
        terms.update(prose.body.parts.terms, prose.title, prose.links)
    return terms


def labels_of(entry: Entry, *, prefixes: bool = True) -> set[str]:
    """All its terms but the stems of a text's words."""
    record = entry.record
    terms = {kind_term(record.kind), source_term(entry.source), *_address_terms(record.address)}
    for name in record.names:
        terms.update(_name_terms(name, record.kind == "address", prefixes))
    if record.kind in PROSE_KINDS:
        terms.update(_facet_terms(record))
        # A text about "München" mentions Munich.
        terms.update(address_term(word) for name in record.mentions for word in words(name))
    elif record.text:
        terms.update(map(detail_term, words(record.text)))
    terms.update(map(category_term, record.categories), map(need_term, needs_met(record.tags)))
    return terms


def _facet_terms(record: Record) -> Iterator[str]:
    facets = [("language", record.language), ("site", site_of(record))]
    if feed := record.feed:
        facets += [("feed", feed.type), ("country", feed.country_code), ("podcast", str(feed.podcast))]
    if record.kind == "event":
        facets += [("event", topic) for topic in topics_among(record.categories)]
        facets += [] if record.feed else [("is", "announced")]
    if is_a_warning(record):
        facets.append(("is", "warning"))
    is_a_story = record.feed.type != "classifieds" if record.feed else record.published is not None
    if (record.kind == "page" and is_a_story) or (record.kind == "event" and is_a_warning(record)):
        facets.append(("is", "news"))
    return (facet_term(facet, value) for facet, value in facets if value)


def _name_terms(name: str, is_address: bool, prefixes: bool) -> list[str]:
    found = words(name)
    if is_address:  # an address answers only to a query with its number, or its street would drown in them
        own = [word for word in found if word.isdigit()]
        terms = [whole_name_term(found, WHOLE_ADDRESS), *own, *map(address_term, found)]
    else:
        own = list(found)
        terms = [whole_name_term(found), *own]
    if prefixes:
        terms += [prefix_term(word[:length]) for word in own for length in range(1, LONGEST_PREFIX + 1)]
    return terms


@lru_cache(maxsize=1_024)
def _address_terms(address: Address) -> list[str]:
    parts = (address.street, address.house_number, address.postcode, address.town, address.region, address.country)
    return [address_term(word) for part in parts if part for word in words(part)]
