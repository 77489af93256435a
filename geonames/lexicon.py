"""What the geoparser must be told about a language. Words are in lower case."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Words = frozenset[str]
Endings = tuple[tuple[str, str], ...]  # an ending, and what it replaces
Fame = Literal["", "place", "landform", "person", "other"]


class Usage(NamedTuple):
    zipf: float = 0.0  # log10 of its uses in a billion words, in any case and meaning
    is_ordinary: bool = False  # it is also written without a capital
    is_given_name: bool = False
    is_surname: bool = False
    best_known_as: Fame = ""  # when written with a capital


def _unknown(words: str) -> Usage:
    return Usage()


class Lexicon(NamedTuple):
    """Every part is optional, and each makes the geoparser better."""

    language: str = ""
    usage: Callable[[str], Usage] = _unknown  # of a word, or of several with spaces between
    capitalises_nouns: bool = False
    locatives: Words = frozenset()  # "in", "near"
    prepositions: Words = frozenset()  # those that come before people as well: "from", "of"
    articles: Words = frozenset()
    conjunctions: Words = frozenset()
    bearings: Words = frozenset()  # "northern", "downtown"
    belongings: Words = frozenset()  # what a place has: "police", "residents"
    titles: Words = frozenset()  # "mr", "senator"
    speech: Words = frozenset()  # "said"
    areas: Words = frozenset()  # "county", "province"
    towns: Words = frozenset()  # "city", "village"
    quarters: Words = frozenset()  # what only a town has, in front of its name: "outskirts" of
    streets: Words = frozenset()
    streets_come_last: bool = False  # "London Road", unlike "rue de Nantes"
    homonyms: Words = frozenset()  # everyday words that are towns too, where `usage` cannot tell: "essen"
    landforms: Words = frozenset()  # "river", "valley"
    short_forms: tuple[tuple[str, str], ...] = ()  # of a name's first word: "st" for "saint"
    inflections: Endings = ()
    stem_changes: Endings = ()  # that an inflection brings about: "joe" for "joki"
    demonym_endings: Endings = ()  # that lead from a demonym to its place
    demonym_inflections: Endings = ()  # that lead from one form of a demonym to the listed one
