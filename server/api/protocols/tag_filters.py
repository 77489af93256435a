"""Filters by OpenStreetMap's tags."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from server.api.protocols.described import Tag, main_tags
from server.catalog.records import Entry
from server.common.errors import Refusal
from server.index.terms import Clause, category_term, kind_term
from server.language.ontology import ontology

_NOT_BY_CATEGORY = frozenset({"building", "place", "boundary"})  # addresses and localities may have no category


class TagFilter(NamedTuple):
    """An empty key or value stands for any."""

    included: tuple[Tag, ...]
    excluded: tuple[Tag, ...]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "TagFilter":
        """From Photon's `key:value`, `key` and `:value`, each with a `!` before the key or the value to exclude."""
        included, excluded = list[Tag](), list[Tag]()
        for text in texts:
            key, _, value = text.partition(":")
            tag = key.removeprefix("!"), value.removeprefix("!")
            if not any(tag):
                raise Refusal("Parameter 'osm_tag' must be key:value, key or :value, with ! to exclude.")
            if value.startswith("!") and key and not key.startswith("!"):
                included.append((key, ""))  # "key:!value" is any other value of that key
            (excluded if key.startswith("!") or value.startswith("!") else included).append(tag)
        return cls(tuple(included), tuple(excluded))

    def passes(self, entry: Entry) -> bool:
        return self.tag_of(entry) is not None

    def tag_of(self, entry: Entry) -> Tag | None:
        """The first of its main tags that is wanted, unless any is unwanted."""
        tags = main_tags(entry.record)
        if any(_fits(tag, self.excluded) for tag in tags):
            return None
        return next((tag for tag in tags if not self.included or _fits(tag, self.included)), None)


def terms_for(tags: Collection[Tag]) -> Clause:
    """Terms of which whatever has any of the tags has one, if that is sure. Otherwise nothing is ruled out."""
    categories = [_categories_by_tag().get(tag) for tag in tags]
    if not categories or not all(categories) or not _NOT_BY_CATEGORY.isdisjoint(key for key, _ in tags):
        return ()
    terms = {category_term(category) for each in categories for category in each or ()}
    return (frozenset(terms | ({kind_term("street")} if any(key == "highway" for key, _ in tags) else set())),)


def _fits(tag: Tag, patterns: Sequence[Tag]) -> bool:
    return any(key in ("", tag[0]) and value in ("", tag[1]) for key, value in patterns)


@cache
def _categories_by_tag() -> dict[Tag, list[str]]:
    """For the tags that are enough for a category of their own: it, and every other that is named after the tag."""
    rules = ontology().rules
    sufficient = {tag for rule in rules if len(rule.tags) == 1 and "/" in rule.category for tag in rule.tags.items()}
    found: dict[Tag, list[str]] = {tag: [] for tag in sufficient}
    for rule in rules:
        for tag in sufficient.intersection(rule.tags.items()):
            found[tag].append(rule.category)
    return found
