"""Kinds of place: which ones a set of OpenStreetMap tags is, and which ones a phrase means."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

import msgspec

BUNDLED = Path(__file__).parent / "data" / "ontology.json"
ANY_VALUE = "*"


class Rule(msgspec.Struct, frozen=True, array_like=True):
    """Whatever has all these tags is of this category."""

    category: str
    tags: dict[str, str]
    weight: float  # the heaviest matching rule gives the main category


class Ontology(msgspec.Struct, dict=True):
    """A category is the id of a preset in OpenStreetMap's tagging schema, such as "amenity/cafe"."""

    rules: list[Rule]
    labels: dict[str, str]
    english_names: dict[str, tuple[str, ...]]  # phrase to categories, as in the next two
    other_names: dict[str, tuple[str, ...]]
    related_terms: dict[str, tuple[str, ...]]

    def categories_of(self, tags: Mapping[str, str]) -> tuple[str, ...]:
        """The main category first. A tag may list several values, as in `cuisine=pizza;kebab`."""
        pairs = {
            (key, value)
            for key in self._keys.intersection(tags)
            if tags[key] != "no"
            for value in (ANY_VALUE, *map(str.strip, tags[key].split(";")))
        }
        matching = [
            rule for pair in pairs for rule in self._rules_by_first_tag.get(pair, ()) if pairs >= rule.tags.items()
        ]
        matching.sort(key=lambda rule: (-rule.weight, rule.category))
        return tuple(dict.fromkeys(rule.category for rule in matching))

    def named(self, phrase: str) -> tuple[str, ...]:
        return self.english_names.get(phrase) or self.other_names.get(phrase, ())

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(key for rule in self.rules for key in rule.tags)

    @cached_property
    def _rules_by_first_tag(self) -> dict[tuple[str, str], list[Rule]]:
        rules = defaultdict(list)
        for rule in self.rules:
            rules[next(iter(rule.tags.items()))].append(rule)
        return dict(rules)


@cache
def ontology() -> Ontology:
    return msgspec.json.decode(BUNDLED.read_bytes(), type=Ontology)
