"""The word lists that the geoparser is given."""

import tomllib
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from geonames.lexicon import Fame, Lexicon, Usage
from server.language import usage, wordnet
from server.language.tokens import phrase

PAIRED = ("short_forms", "inflections", "stem_changes", "demonym_endings", "demonym_inflections")
KNOWN_AS: dict[str, Fame] = {"": "", "noun.location": "place", "noun.object": "landform", "noun.person": "person"}
MOSTLY = 5  # times as often


def lexicon_for(text: str, language: str = "") -> Lexicon:
    return _lexicon(usage.language_of(text, language))


@cache
def _lexicon(language: str) -> Lexicon:
    listed = tomllib.loads(Path(__file__).with_name("place_cues.toml").read_text("utf-8"))[language]
    fields: dict[str, Any] = {key: _parsed(key, value) for key, value in listed.items()}
    return Lexicon(language, partial(_usage, language), **fields)


def _parsed(key: str, value: str | bool) -> object:
    if isinstance(value, bool):
        return value
    if key in PAIRED:
        return tuple(tuple(pair.split(">")) for pair in value.split())
    return frozenset(value.casefold().split())


@lru_cache(maxsize=8_192)
def _usage(language: str, words: str) -> Usage:
    zipf, lemma = usage.frequencies(words).get(language, 0.0), phrase(words)
    in_lower_case, topic = wordnet.spelling_of(lemma)
    known_as: Fame = KNOWN_AS.get(topic, "other")
    if language == "en":
        known_as = "" if in_lower_case and _is_mostly_a_word(lemma) else known_as
        is_inflected = not topic and any(wordnet.spelling_of(form)[0] for form in wordnet.lemmas_of(lemma))
        return Usage(zipf, in_lower_case or is_inflected, *usage.as_personal_name(words), known_as)
    return Usage(zipf, False, *usage.as_personal_name(words), known_as if known_as == "place" else "")


def _is_mostly_a_word(lemma: str) -> bool:
    """As "nice" is, and "china" is not."""
    senses = wordnet.senses(lemma)
    as_a_name = sum(sense.uses for sense in senses if sense.proper)
    return any(sense.proper for sense in senses) and sum(sense.uses for sense in senses) > MOSTLY * (as_a_name + 1)
