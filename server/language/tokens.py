"""Turns text into the words that are indexed and searched."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

from anyascii import anyascii
from nltk.stem.snowball import EnglishStemmer

# Chinese and Japanese are written without spaces, so each of their characters is a word.
UNSPACED = "\u3005\u3041-\u3096\u30a1-\u30fa\u3400-\u9fff\U00020000-\U000323af"
_AROUND_UNSPACED = re.compile(f"([{UNSPACED}])")
_APOSTROPHES = str.maketrans("", "", "'`")
_ELISION = re.compile(r"\b(l|d|j|qu|dell|dall|all|nell|sant)'(?=[aeiouhy])")  # "l'Hermitage" holds "hermitage"
# "5a" is "5 a", and "217th" is "217".
_WORD = re.compile(f"([0-9]+)(?:st|nd|rd|th)\\b|([0-9]+|[a-z]+|[{UNSPACED}])")

stem: Callable[[str], str] = lru_cache(maxsize=20_000)(EnglishStemmer().stem)


def fold(text: str) -> str:
    """Without case, accents or apostrophes, and in Latin letters unless Chinese or Japanese. Punctuation stays."""
    if not text.isascii():
        pieces = _AROUND_UNSPACED.split(unicodedata.normalize("NFC", text))
        text = "".join(piece if position % 2 else anyascii(piece) for position, piece in enumerate(pieces))
    text = text.lower()
    return _ELISION.sub(r"\1 ", text).translate(_APOSTROPHES) if "'" in text or "`" in text else text


def words_of_prose(text: str) -> tuple[str, ...]:
    """For a text that is too long to be worth remembering."""
    return tuple(map("".join, _WORD.findall(fold(text))))


words = lru_cache(maxsize=20_000)(words_of_prose)


def phrase(text: str) -> str:
    return " ".join(words(text))


def squashed(name: Iterable[str]) -> str:
    """Words run together, so that "K-Market" equals "kmarket". Numbers stay apart: "1 2" is not "12"."""
    joined = ""
    for word in name:
        joined += f"_{word}" if word[0].isdigit() and joined[-1:].isdigit() else word
    return joined
