"""How often a word is used in each language, whether people are called so, and so which language a text is in."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from server.language.bundled import Bundled

USAGE = Bundled("usage.sqlite")
LANGUAGES = ("en", "de", "fr", "it", "es", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "tr", "ru", "uk")
LEAST_ZIPF = 3.0  # once in a million words. Rarer words are not kept.
UNSEEN_ZIPF = 2.0
WORDS_SAMPLED = 100
CAPITAL_WEIGHT = 0.4  # names are from anywhere
ENGLISH_HEAD_START = 0.5  # English words turn up in every language's texts, and names alone say nothing
_WORD = re.compile(r"[^\W\d_]+")


@lru_cache(maxsize=4_096)
def frequencies(word: str) -> Mapping[str, float]:
    """By language, as log10 of the uses in a billion words. The word must be case-folded."""
    rows = USAGE.rows("SELECT language, tenths FROM frequencies WHERE word = ?", word)
    return {LANGUAGES[language]: tenths / 10 for language, tenths in rows}


def as_personal_name(word: str) -> tuple[bool, bool]:
    """Whether it is a given name, and whether it is a surname."""
    rows = USAGE.rows("SELECT is_given, is_surname FROM personal_names WHERE word = ?", word)
    return (bool(rows[0][0]), bool(rows[0][1])) if rows else (False, False)


def language_of(text: str, stated: str = "") -> str:
    """One of `LANGUAGES`. `stated` is a tag such as "de-AT". Feeds state English by default, so that is checked."""
    code = stated.replace("_", "-").partition("-")[0].lower()
    if (code := {"no": "nb", "nn": "nb"}.get(code, code)) in LANGUAGES and code != "en":
        return code
    scores = defaultdict[str, float](float, en=ENGLISH_HEAD_START)
    sample = _WORD.findall(text[: WORDS_SAMPLED * 20])[:WORDS_SAMPLED]
    capital_weight = CAPITAL_WEIGHT if any(word.islower() for word in sample) else 1
    for word in sample:
        for language, zipf in frequencies(word.casefold()).items():
            scores[language] += (zipf - UNSEEN_ZIPF) * (1 if word.islower() else capital_weight)
    return max(scores, key=scores.__getitem__)
