"""The terms under which a resource is filed. Matching tests the same terms, so it cannot disagree with the index."""

import re
from collections.abc import Iterable
from functools import lru_cache

from server.catalog.records import Address, Entry
from server.language.needs import needs_met
from server.language.tokens import squashed, stem, words

# All of its groups must hold, and a group holds when a resource has any of its terms.
Clause = tuple[frozenset[str], ...]

# A word of a name is a term as it stands. Every other term starts with a mark.
NAME, WHOLE_NAME, WHOLE_ADDRESS = "", "=", "$"
MARKS = "#@~%=$^+:/_"
PROSE_KINDS = frozenset({"page", "feed", "event"})
LONGEST_PREFIX = 3
_LONGEST_NAME = 200
_NOT_IN_A_TERM = re.compile(r"[^a-z0-9/_]")


@lru_cache(maxsize=4_096)
def category_term(category: str) -> str:
    return "#" + _NOT_IN_A_TERM.sub("_", category.lower())


def address_term(word: str) -> str:
    return "@" + word


def prose_term(word: str) -> str:
    """A word in something that is about a subject rather than of a kind: a page, a feed or an event."""
    return "~" + stem(word)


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


def terms_of(entry: Entry, *, prefixes: bool = True) -> set[str]:
    record = entry.record
    terms = {kind_term(record.kind), source_term(entry.source), *_address_terms(record.address)}
    for name in record.names:
        terms.update(_name_terms(name, record.kind == "address", prefixes))
    if record.kind in PROSE_KINDS:
        terms.update(prose_term(word) for text in (*record.names, record.text) for word in words(text))
    elif record.text:
        terms.update(map(detail_term, words(record.text)))
    terms.update(map(category_term, record.categories), map(need_term, needs_met(record.tags)))
    return terms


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
