"""How much a link or a page has to do with a topic and a town."""

from urllib.parse import unquote

from server.language.expansion import expand, synonyms
from server.language.ontology import PHRASES, WIDESPREAD, Bond, ontology
from server.language.phrasebook import phrasebook
from server.language.related import related_topics
from server.language.tokens import stem, words, words_of_prose
from server.search.encoding import current_encoder

OWN, NAME_OF_A_KIND, SYNONYM, RELATED = 1.0, 0.8, 0.5, 0.3
TOWN_ALONE = 0.1  # on a town's own site, most pages name it
ALIKE_FIT = 0.8
MOST_KINDS, MOST_WORDS = 6, 12
CHARACTERS_READ = 5_000
LEAST_COMPOUND = 5  # "Hallenschwimmbad" holds "schwimmbad"

Terms = dict[tuple[str, ...], float]


class Focus:
    def __init__(self, topic: str, town: str, languages: frozenset[str] = frozenset()) -> None:
        self._topic, self._town = _terms_of(topic, languages | WIDESPREAD), _terms_of_town(town)

    def of(self, text: str) -> float:
        """The weight of the closest term of the topic that it has, doubled if it has the town too."""
        if not self._topic:
            return 0
        found = words_of_prose(unquote(text[:CHARACTERS_READ]))
        stems, joined = set(map(stem, found)), " ".join(found)

        def has(term: tuple[str, ...]) -> bool:
            return all(each in stems or (len(each) >= LEAST_COMPOUND and each in joined) for each in term)

        weight = next((weight for term, weight in self._topic.items() if has(term)), 0)
        return 2 * weight + TOWN_ALONE if self._town and has(self._town) else weight


def _terms_of(topic: str, languages: frozenset[str]) -> Terms:
    """The heaviest first."""
    asked = words(topic)[:MOST_WORDS]
    content = [word for word in asked if word not in phrasebook().filler]
    if not content:
        return {}
    expansion = expand(asked, languages, current_encoder)
    # The ontology's "swimming pool" is the basin. People go to a "swimming pool facility".
    alike = [kind for kind, label in ontology().labels.items() if set(content) <= set(words(label))]
    fits = dict.fromkeys(alike, ALIKE_FIT) | expansion.kinds | dict.fromkeys(expansion.named, 1.0)
    kinds = sorted(fits, key=lambda kind: -fits[kind])[:MOST_KINDS]
    weighted = [
        (" ".join(content), OWN),
        *((word, OWN if len(content) == 1 else SYNONYM) for word in content),
        *((other, SYNONYM) for word in content for other in synonyms(word, content)),
        *((other, RELATED) for other in related_topics(content, kinds)),
        *(
            (phrase, fits[kind] * (NAME_OF_A_KIND if bond <= Bond.CUISINE else RELATED))
            for kind, phrase, bond in _phrases_for(kinds, languages)
        ),
    ]
    terms: Terms = {}
    for phrase, weight in sorted(weighted, key=lambda each: -each[1]):
        if len(phrase) > 2 or phrase in content:
            terms.setdefault(tuple(map(stem, words(phrase))), weight)
    return {term: weight for term, weight in terms.items() if term}


def _phrases_for(kinds: list[str], languages: frozenset[str]) -> list[tuple[str, str, int]]:
    query = f"SELECT category, phrase, bond, language FROM phrases WHERE category IN ({', '.join('?' * len(kinds))})"
    return [
        (kind, phrase, bond) for kind, phrase, bond, language in PHRASES.rows(query, *kinds) if language in languages
    ]


def _terms_of_town(town: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in words(town.partition(",")[0]) if not word.isdigit())
