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


@lru_cache(maxsize=50_000)
def stem_in(language: str, word: str) -> str:
    """Marked with its language unless that is English, since one's stem may be another's unrelated word."""
    if not (word.isascii() and word.isalpha()) or len(word) > LONGEST_STEMMED:
        return word
    return f"{language}/{_STEMMERS[language](word)}" if language in _STEMMERS else stem(word)


def stems_of(word: str) -> set[str]:
    return {stem_in(language, word) for language in ("en", *_STEMMERS)}
