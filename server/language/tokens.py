"""Turns text into the words that are indexed and searched."""

import re
import unicodedata
from functools import lru_cache

from anyascii import anyascii

# Chinese and Japanese are written without spaces, so each of their characters is a word.
_UNSPACED = re.compile(r"([\u3005\u3041-\u3096\u30a1-\u30fa\u3400-\u9fff\U00020000-\U000323af])")
_APOSTROPHES = str.maketrans("", "", "'`")
_WORD = re.compile(r"[a-z0-9]+")


@lru_cache(maxsize=20_000)
def words(text: str) -> tuple[str, ...]:
    """Without case, accents or apostrophes, and in Latin letters unless Chinese or Japanese."""
    if text.isascii():
        return tuple(_latin_words(text))
    found: list[str] = []
    for position, piece in enumerate(_UNSPACED.split(unicodedata.normalize("NFC", text))):
        found += [piece] if position % 2 else _latin_words(anyascii(piece))
    return tuple(found)


def _latin_words(text: str) -> list[str]:
    return _WORD.findall(text.lower().translate(_APOSTROPHES))


def phrase(text: str) -> str:
    return " ".join(words(text))
