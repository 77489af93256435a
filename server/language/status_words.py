"""The words of `words/status/*.toml`, and what a status key or a value in words means."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from server.language.phrasebook import FOLDER
from server.language.tokens import phrase, words

MINUTES_IN = {"seconds": 1 / 60, "minutes": 1, "hours": 60}
# The kinds of place at which a key that is only "free" or "available" counts these.
KINDS_OF_TOPIC = {
    "spaces": ("amenity/parking", "amenity/motorcycle_parking"),
    "bikes": ("amenity/bicycle_rental",),
    "cars": ("amenity/car_sharing",),
    "chargers": ("amenity/charging_station",),
}
AT_STATIONS = frozenset({"bikes", "ebikes", "docks", "scooters"})

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMBER = re.compile(r"\s*([-+]?\d{1,15}(?:[.,]\d{1,15})?)\s*(%|[^\W\d]*)\.?\s*")


class Language:
    def __init__(self, file: dict[str, Any]) -> None:
        self._file = file
        self.topics = {name: topic for topic, names in file["topics"].items() for name in names}
        self.same: dict[str, str] = file.get("same", {})
        # A query with none of the first names no topic, and one with none of the second asks for no other thing.
        self.cues = _last_words([*self.topics, *self.same, *self.listed("in_stock")])
        self.markers = frozenset(max(words(entry), key=len) for entry in self.listed("having", "available", "in_stock"))

    def listed(self, *keys: str) -> list[str]:
        entries = (self._file.get(key, ()) for key in keys)
        return [entry for each in entries for entry in (each.split() if isinstance(each, str) else each)]

    def names_in_keys(self) -> list[tuple[str, str]]:
        further = [(name, topic) for topic, names in self._file.get("keys", {}).items() for name in names]
        return [*self.topics.items(), *further]


class Key(NamedTuple):
    """What a key such as `numBikesAvailable` or `wait_seconds` says."""

    spellings: frozenset[str]  # of what it is about. None if it says only "free" or "available"
    topic: str | None
    is_explicit: bool  # it says that this is what is free, or in which unit
    is_loose: bool  # it has other words too, as in `counter_wait_minutes`
    minutes: float  # in one of its units


class StatusWords:
    def __init__(self, languages: Iterable[Language]) -> None:
        self.languages = list(languages)
        self.triggers = frozenset[str]().union(*(each.cues | each.markers for each in self.languages))
        self.units = {unit: minutes for key, minutes in MINUTES_IN.items() for unit in self._phrases(key)}
        self.explicit = _last_words(self._phrases("available", "free", "in_stock", "key_available"))
        self.states = self._phrases("key_state")
        self.other = self._phrases("key_other")
        self.idle = self._phrases("key_filler", "joining") | self.explicit | self.units.keys()
        self.truths = dict.fromkeys(self._phrases("yes", "available", "free", "in_stock"), 1.0)
        self.truths |= dict.fromkeys(self._phrases("no"), 0.0)
        self.topic_spelled = {
            spelling: topic
            for language in reversed(self.languages)
            for name, topic in language.names_in_keys()
            for spelling in (*self.spellings(words(name)), "".join(words(name)))
        }

    def spellings(self, name: Sequence[str]) -> frozenset[str]:
        """Equal for "oat milk", `oatmilk`, `milk_oat` and `oat_milk_in_stock`, and for a plural."""
        core = [_singular(word) for word in name if word not in self.idle]
        return frozenset({"".join(core), "".join(sorted(core))} - {""})

    def _phrases(self, *keys: str) -> set[str]:
        return {phrase(entry) for language in self.languages for entry in language.listed(*keys)}


@cache
def status_words() -> StatusWords:
    paths = sorted((FOLDER / "status").glob("*.toml"), key=lambda path: (path.stem != "en", path.stem))
    return StatusWords(Language(tomllib.loads(path.read_text("utf-8"))) for path in paths)


@lru_cache(maxsize=4_096)
def key_meaning(key: str) -> Key:
    book, name = status_words(), words(_CAMEL_HUMP.sub(" ", key))
    spellings, units = book.spellings(name), [book.units[word] for word in name if word in book.units]
    is_explicit = bool(units) or not book.explicit.isdisjoint(name)
    exact = [book.topic_spelled[each] for each in sorted(spellings) if each in book.topic_spelled]
    parts = [book.topic_spelled.get(_singular(word)) for word in reversed(name) if word not in book.idle]
    may_be_loose = is_explicit and book.other.isdisjoint(name)
    loose = [topic for topic in (parts if units else parts[:1]) if topic and may_be_loose]
    topic = next((each for each in (*exact, *loose) if each == "wait" or not units), None)
    return Key(spellings, topic, is_explicit, not exact, units[0] if units and topic else 1)


def amount_in(value: float | str, minutes: float = 1) -> float | None:
    """A value as a number: "yes" is 1, "sold out" is 0 and "2 h" is 120. None for other words."""
    if not isinstance(value, str):
        return value * minutes
    if number := _NUMBER.fullmatch(value):
        return float(number[1].replace(",", ".")) * status_words().units.get(number[2].lower(), minutes)
    return status_words().truths.get(phrase(value))


def _singular(word: str) -> str:
    """Both numbers of a word give the same, which need not be a word."""
    return re.sub(r"(?:ies|ie|es|[sey])$", "", word) if len(word) > 3 else word.removesuffix("y")


def _last_words(entries: Iterable[str]) -> frozenset[str]:
    return frozenset(words(entry)[-1] for entry in entries)
