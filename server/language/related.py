"""Other things that someone who searched for this might try."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from server.language import wordnet
from server.language.categoriser import topics_meant
from server.language.ontology import PHRASES, ontology
from server.language.senses import ranked_senses
from server.language.topics import topics_related_to

MOST_KINDS = 5
MOST_WORDS = 4


def related_topics(words: Sequence[str], kinds: Iterable[str]) -> list[str]:
    """Kinds from the ontology first, and then words from WordNet."""
    labels = ontology().labels
    kinds = list(kinds)
    others = [labels[other] for kind in kinds[:3] for other in _related_kinds(kind) if other not in kinds]
    shown = {" ".join(words), *(labels[kind].lower() for kind in kinds if kind in labels)}
    topics = [topic for topic in dict.fromkeys(map(str.lower, others)) if topic not in shown][:MOST_KINDS]
    return topics + [word for word in _related_words(tuple(words)) if word not in {*shown, *topics}][:MOST_WORDS]


def related_news(words: Sequence[str], found: Sequence[str]) -> list[str]:
    """The topics that the words belong to and their neighbours, and then those that were `found` with them."""
    # The results show whether "apple" is food.
    meant = [topic for topic, share in topics_meant(words).items() if share == 1 or topic in found or not found]
    others = [*meant, *(other for topic in meant[:1] for other in topics_related_to(topic)), *found]
    own = {" ".join(words), *wordnet.lemmas_of(" ".join(words))}
    return [topic for topic in dict.fromkeys(others) if topic not in own][:MOST_KINDS]


@lru_cache(maxsize=1_024)
def _related_kinds(kind: str) -> list[str]:
    sharing = PHRASES.rows(
        "SELECT other.category FROM descriptions own JOIN descriptions other USING (phrase)"
        " WHERE own.category = ? GROUP BY other.category ORDER BY count(*) DESC, other.category",
        kind,
    )
    alike = [other for (other,) in sharing if other in ontology().common]
    return [*filter(None, [ontology().broader(kind)]), *alike[:3], *ontology().narrower(kind)[:3]]


@lru_cache(maxsize=1_024)
def _related_words(words: tuple[str, ...]) -> list[str]:
    """Of each noun, in the sense that the other words suggest."""
    found = []
    for word in words[:3] if all(map(wordnet.lemmas_of, words)) else ():
        nouns = [sense for sense in wordnet.senses(wordnet.lemmas_of(word)[0]) if sense.pos == "n" and not sense.proper]
        for sense in ranked_senses(nouns, [other for other in words if other != word])[:1]:
            synset = wordnet.synset(sense.synset)
            found += [wordnet.synset(id).lemmas[0] for id in (*synset.hypernyms[:1], *synset.hyponyms[:1])]
    return list(dict.fromkeys(found))
