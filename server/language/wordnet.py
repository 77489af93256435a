"""WordNet 3.0, as compiled by the build."""

from functools import cache, lru_cache
from typing import NamedTuple

from server.language.bundled import Bundled

WORDNET = Bundled("wordnet.sqlite")
# An ending, and what it replaces. The last two are for borrowed plurals such as "panini" and "cacti".
INFLECTIONS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e"), ("i", "o"), ("i", "us")),
)
SHORTEST_PART = 4


class Sense(NamedTuple):
    synset: int
    pos: str
    rank: int  # 1 for the commonest
    uses: int  # in the corpus that WordNet's makers tagged
    key: str
    proper: bool


class Synset(NamedTuple):
    topic: str  # such as "noun.food"
    lemmas: tuple[str, ...]
    gloss: str
    hypernyms: tuple[int, ...]
    hyponyms: tuple[int, ...]
    signature: frozenset[str]


@lru_cache(maxsize=4_096)
def senses(lemma: str) -> tuple[Sense, ...]:
    query = "SELECT synset, pos, rank, uses, key, proper FROM senses WHERE lemma = ? ORDER BY pos, rank"
    return tuple(Sense(*row) for row in WORDNET.rows(query, lemma))


@lru_cache(maxsize=1_024)
def synset(id: int) -> Synset:
    query = "SELECT topic, lemmas, gloss, hypernyms, hyponyms, signature FROM synsets WHERE id = ?"
    ((topic, lemmas, gloss, hypernyms, hyponyms, signature),) = WORDNET.rows(query, id)
    above, below = (tuple(map(int, ids.split())) for ids in (hypernyms, hyponyms))
    return Synset(topic, tuple(lemmas.split("|")), gloss, above, below, frozenset(signature.split()))


@lru_cache(maxsize=4_096)
def lemmas_of(text: str) -> tuple[str, ...]:
    """The dictionary forms of a word or a compound, itself first. The name of a person or a town has none."""
    forms = [text, *_irregular().get(text, ())]
    forms += [text.removesuffix(ending) + base for ending, base in INFLECTIONS if text.endswith(ending)]
    return tuple(form for form in dict.fromkeys(forms) if len(form) > 1 and _is_common_word(form))


@cache
def _irregular() -> dict[str, list[str]]:
    found = WORDNET.rows("SELECT form, group_concat(lemma, '|') FROM irregular GROUP BY form")
    return {form: lemmas.split("|") for form, lemmas in found}


def is_in_use(word: str) -> bool:
    """Whether WordNet's corpus has it, as it has every everyday word."""
    return any(sense.uses for lemma in lemmas_of(word) for sense in senses(lemma))


def parts_of_compound(word: str) -> tuple[str, ...]:
    """Two everyday words that were run together, or else the word alone."""
    if not lemmas_of(word):
        for split in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1):
            parts = word[:split], word[split:]
            if all(map(is_in_use, parts)):
                return parts
    return (word,)


def _is_common_word(lemma: str) -> bool:
    found = senses(lemma)
    common = [sense for sense in found if not sense.proper]
    if common and found[0].proper and all(sense.pos == "n" for sense in found):
        return any(synset(sense.synset).topic == "noun.food" for sense in common)  # cheddar, but not Paris the plant
    return bool(common)


@lru_cache(maxsize=4_096)
def rarity(stem: str) -> float:
    """How much sharing this word says: its inverse frequency among all senses' signatures."""
    return next((weight for (weight,) in WORDNET.rows("SELECT weight FROM rarity WHERE stem = ?", stem)), 0.0)


def hypernyms(id: int) -> list[int]:
    """Cheaper than `synset`, and it leaves that cache to search."""
    ((ids,),) = WORDNET.rows("SELECT hypernyms FROM synsets WHERE id = ?", id)
    return list(map(int, ids.split()))


def links(id: int) -> list[tuple[int, bool]]:
    """The nouns of the same root, and the sense's fields of knowledge, for which the flag is set."""
    return WORDNET.rows("SELECT other, is_domain FROM links WHERE synset = ?", id)


def spelling_of(lemma: str) -> tuple[bool, str]:
    """Whether it is ever written in lower case, and the topic of its commonest sense with a capital."""
    rows = WORDNET.rows("SELECT in_lower_case, topic_of_name FROM spellings WHERE lemma = ?", lemma)
    return (bool(rows[0][0]), rows[0][1]) if rows else (False, "")


def places() -> list[list[list[str]]]:
    """For each place, its names, its demonyms and the names of its parts."""
    rows = WORDNET.rows("SELECT names, demonyms, parts FROM places")
    return [[names.split("|") if names else [] for names in row] for row in rows]
