"""The terms under which a resource is filed. Matching tests the same terms, so it cannot disagree with the index."""

import re
from collections.abc import Iterable
from functools import lru_cache

from server.catalog.records import Address, Entry
from server.language.tokens import words

# All of its groups must hold, and a group holds when a resource has any of its terms.
Clause = tuple[frozenset[str], ...]

MARKS = "#@~=:/_"  # a word of a name or a text is a term as it stands; every other term starts with a mark
PROSE_KINDS = frozenset({"page", "feed", "event"})
_LONGEST_NAME = 200
_NOT_IN_A_TERM = re.compile(r"[^a-z0-9/_]")


@lru_cache(maxsize=4_096)
def category_term(category: str) -> str:
    return "#" + _NOT_IN_A_TERM.sub("_", category.lower())


def address_term(word: str) -> str:
    return "@" + word


def prose_term(word: str) -> str:
    """A word in something that is about a subject rather than of a kind: a page, a feed or an event."""
    return "~" + word


def whole_name_term(name: Iterable[str]) -> str:
    """The same for the words of a name in any order."""
    return "=" + "_".join(sorted(set(name)))[:_LONGEST_NAME]


def kind_term(kind: str) -> str:
    return ":kind/" + kind


def source_term(source: int) -> str:
    return f":source/{source}"


def terms_of(entry: Entry) -> set[str]:
    record = entry.record
    names = [words(name) for name in record.names]
    terms = set(words(record.text)).union(*names)
    if record.kind in PROSE_KINDS:
        terms.update([prose_term(word) for word in terms])
    terms.update(map(whole_name_term, names), map(category_term, record.categories), _address_terms(record.address))
    terms.update((kind_term(record.kind), source_term(entry.source)))
    return terms


@lru_cache(maxsize=1_024)
def _address_terms(address: Address) -> list[str]:
    parts = (address.street, address.house_number, address.postcode, address.town, address.region, address.country)
    return [address_term(word) for part in parts if part for word in words(part)]
