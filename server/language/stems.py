"""Stems in a text's own language. A query's language is not known, so its words are stemmed in all of them."""

from functools import lru_cache

from nltk.stem.snowball import SnowballStemmer

from server.language.tokens import stem

LONGEST_STEMMED = 40
# Those whose endings survive being folded to ASCII. Any other text is stemmed as English, which seldom harms it.
_NAMES = {
    "da": "danish", "de": "german", "es": "spanish", "fi": "finnish", "fr": "french", "it": "italian",
    "nb": "norwegian", "nl": "dutch", "no": "norwegian", "pt": "portuguese", "sv": "swedish",
}  # fmt: skip
_STEMMERS = {code: SnowballStemmer(name).stem for code, name in _NAMES.items()}


def stem_in(language: str, word: str) -> str:
    """Marked with its language unless that is English, since one's stem may be another's unrelated word."""
    return _remembered_stem(language, word) if _has_a_stem(word) else word


@lru_cache(maxsize=1_024)
def stems_of(word: str) -> frozenset[str]:
    """Of a query's word. Its stems in other languages would crowd out those that texts have."""
    return frozenset([_stem(language, word) for language in ("en", *_STEMMERS)] if _has_a_stem(word) else [word])


def _has_a_stem(word: str) -> bool:
    return word.isascii() and word.isalpha() and len(word) <= LONGEST_STEMMED


def _stem(language: str, word: str) -> str:
    return f"{language}/{_STEMMERS[language](word)}" if language in _STEMMERS else stem(word)


_remembered_stem = lru_cache(maxsize=50_000)(_stem)
