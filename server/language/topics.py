"""The topics of topics.toml, and which of them a word or a WordNet sense belongs to."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from server.language import wordnet
from server.language.tokens import phrase, words

Strengths = Mapping[str, float]  # by topic, from 0 to 1

TOPIC = "topic/"  # starts the category of one
STEP_UP = 0.9  # what a sense keeps of its hypernym's topics
SAME_ROOT = 0.8  # "to flood" and "flooded"
IN_THE_FIELD = 0.6  # "offside" belongs to sport
SHORTEST_INSIDE_A_COMPOUND = 6


class Topic(NamedTuple):
    name: str
    senses: tuple[int, ...]
    english: tuple[str, ...]
    idioms: tuple[str, ...]
    words: tuple[str, ...]
    related: tuple[str, ...]
    called: frozenset[str]
    events: frozenset[str]


@cache
def topics() -> dict[str, Topic]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {
        (name := key.replace("_", " ")): Topic(
            name,
            tuple(map(_synset, entry["senses"].split(", "))),
            tuple(entry.get("english", "").split()),
            tuple(filter(None, entry.get("idioms", "").split(", "))),
            tuple(entry["words"].split()),
            tuple(entry["related"].split(", ")),
            frozenset({name, *words(entry["called"])}),
            frozenset(words(entry.get("events", ""))),
        )
        for key, entry in listed.items()
    }


def topics_among(categories: Iterable[str]) -> list[str]:
    """By their readable names."""
    return [category.removeprefix(TOPIC).replace("_", " ") for category in categories if category.startswith(TOPIC)]


def topics_called(text: str) -> tuple[list[str], list[str]]:
    """The topics that a word or two ask for as a whole, and those whose events they ask for."""
    forms = {text, *(lemma for lemma in wordnet.lemmas_of(text) if text.endswith("s"))}
    if forms.isdisjoint(_all_that_call()):
        return [], []
    return (
        [topic.name for topic in topics().values() if forms & topic.called],
        [topic.name for topic in topics().values() if forms & topic.events],
    )


@cache
def _all_that_call() -> frozenset[str]:
    return frozenset(word for topic in topics().values() for word in topic.called | topic.events)


def topics_related_to(topic: str) -> list[str]:
    """Those that it names, and then those that name it."""
    naming = (other.name for other in topics().values() if topic in other.related)
    return list(dict.fromkeys((*topics()[topic].related, *naming)))


def _synset(entry: str) -> int:
    lemma, rank = (entry[:-2], int(entry[-1])) if entry[-1].isdigit() else (entry, 1)
    for sense in wordnet.senses(lemma):
        if (sense.pos, sense.rank) == ("n", rank):
            return sense.synset
    raise LookupError(f"WordNet has no noun “{entry}”.")


@cache
def _claims() -> dict[int, dict[str, float]]:
    claims = defaultdict[int, dict[str, float]](dict)
    for topic in topics().values():
        for synset in topic.senses:
            claims[synset][topic.name] = 1.0
    return dict(claims)


def _strongest(*weighted: tuple[float, Strengths]) -> Strengths:
    """The topics that are nearest."""
    found = [(weight * strength, topic) for weight, strengths in weighted for topic, strength in strengths.items()]
    best = max(found, default=(0, ""))[0]
    return {topic: strength for strength, topic in found if strength == best}


@lru_cache(maxsize=8_192)
def _as_a_kind(synset: int) -> Strengths:
    return _claims().get(synset) or _strongest(*((STEP_UP, _as_a_kind(above)) for above in wordnet.hypernyms(synset)))


def topics_of_sense(synset: int) -> Strengths:
    linked = [(IN_THE_FIELD if is_field else SAME_ROOT, _as_a_kind(other)) for other, is_field in wordnet.links(synset)]
    return _as_a_kind(synset) or _strongest(*linked)


@cache
def _listed() -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
    """English words, other whole words, and starts of words."""
    english = {word: topic.name for topic in topics().values() for word in topic.english}
    entries = [(word, topic.name) for topic in topics().values() for word in topic.words]
    whole = {phrase(word): topic for word, topic in entries if word.endswith(".")}
    return english, whole, {phrase(word): topic for word, topic in entries if not word.endswith(".")}


def topic_of_listed_word(word: str, is_english: bool) -> str | None:
    """The longest listed start of the word, or of a later part of a compound: "Verkehrsunfall" is an accident."""
    english, whole, starts = _listed()
    if is_english or word in english or word in whole:
        return english.get(word) or (None if is_english else whole[word])
    inner = (
        word[start:end]
        for start in range(len(word) - SHORTEST_INSIDE_A_COMPOUND, 2, -1)
        for end in range(len(word), start + SHORTEST_INSIDE_A_COMPOUND - 1, -1)
    )
    parts = (*inner, *(word[:end] for end in range(len(word), 2, -1)))
    return next((starts[part] for part in parts if part in starts), None)
