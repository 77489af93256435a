"""Kinds of place: which ones a set of OpenStreetMap tags is, and which ones a phrase means."""

from collections import defaultdict
from collections.abc import Mapping
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import msgspec

from server.language.bundled import FOLDER, Bundled

BUNDLED = FOLDER / "ontology.json"
PHRASES = Bundled("phrases.sqlite")
ANY_VALUE = "*"
# Understood wherever the user is. Any other language counts fully only where it is spoken or asked for.
WIDESPREAD = frozenset({"en", "de", "fr", "es", "pt", "it", "fi", "ru", "zh", "ja"})


class Bond(IntEnum):
    """How a phrase is tied to a kind, closest first."""

    NAME = 0
    CUISINE = 1  # "Thai"
    OFFER = 2  # from offers.txt
    TERM = 3  # the schema's search terms, which are loose


class Meaning(NamedTuple):
    category: str
    bond: Bond
    language: str


class Rule(msgspec.Struct, frozen=True, array_like=True):
    """Whatever has all these tags is of this category."""

    category: str
    tags: dict[str, str]
    weight: float  # the heaviest matching rule gives the main category


class Ontology(msgspec.Struct, dict=True):
    """A category is the id of a preset in OpenStreetMap's tagging schema, such as "amenity/cafe", or a cuisine."""

    rules: list[Rule]
    labels: dict[str, str]
    common: frozenset[str]  # the kinds in offers.txt
    stand_ins: dict[str, list[str]]  # the best first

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

    def broader(self, category: str) -> str | None:
        """Short of a whole family such as "amenity", which is too broad to be of use."""
        parent = category.rpartition("/")[0]
        return parent if "/" in parent and parent in self.labels else None

    def narrower(self, category: str) -> list[str]:
        return [other for other in self.labels if other.rpartition("/")[0] == category]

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


@lru_cache(maxsize=4_096)
def meanings(phrase: str) -> tuple[Meaning, ...]:
    found = PHRASES.rows("SELECT category, bond, language FROM phrases WHERE phrase = ?", phrase)
    return tuple(Meaning(category, Bond(bond), language) for category, bond, language in found)


@lru_cache(maxsize=4_096)
def named(phrase: str, languages: frozenset[str]) -> frozenset[str]:
    """An English name is not widened by what the same letters mean elsewhere."""
    found = [each for each in meanings(phrase) if each.bond <= Bond.CUISINE and each.language in languages]
    english = {each.category for each in found if each.language == "en"}
    return frozenset(english or {each.category for each in found})


@cache
def common_names() -> list[str]:
    """Sorted. The names of the commonest kinds in the widespread languages, for completing and correcting."""
    return [name for (name,) in PHRASES.rows("SELECT phrase FROM common_names ORDER BY phrase")]
