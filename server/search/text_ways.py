"""The ways in which a page, a feed or an event can satisfy some words: by having them, or by being of their topic."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from server.index.prose import PROSE
from server.index.terms import (
    Clause,
    address_term,
    category_term,
    facet_term,
    kind_term,
    need_term,
    prose_term,
    topic_term,
)
from server.language import wordnet
from server.language.categoriser import topics_meant
from server.language.expansion import synonyms
from server.language.ontology import Bond, meanings
from server.language.phrasebook import phrasebook
from server.language.stems import stems_of
from server.language.topics import topics_called
from server.search import text_weights as weights
from server.search.interpretation import Genre, Interpretation, Words
from server.search.query import Filters, Notion, Way
from server.search.ways import spellings

LONGEST_WITH_SYNONYMS = 4
SHORTEST_QUESTION = 3  # words that say something. Of fewer, none can be spared
LEAST_WORDS = 2
_OF_GENRE: dict[Genre, str] = {
    "news": facet_term("is", "news"),
    "podcasts": facet_term("podcast", "true"),
    "blogs": facet_term("feed", "blog"),
    "classifieds": facet_term("feed", "classifieds"),
    "feeds": kind_term("feed"),
}
# Many a warning is only headed "Gale" or "M 5.1".
_WORDS_FOR_A_WARNING = frozenset({"warning", "warnings", "alert", "alerts"})


def text_ways(asked: Interpretation, *, loosely: bool = False) -> Iterator[Way]:
    """With `loosely`, a text may lack some words of a long question."""
    needs = tuple(map(_notion_of_need, sorted(asked.needs)))
    of_needs: Clause = tuple(each.enough for each in needs)
    of_needs = (frozenset[str]().union(*of_needs),) if asked.any_need else of_needs
    for words in asked.subjects or ((),):
        notions = notions_of(asked.as_said(words), literal=bool(asked.quoted))
        groups = tuple(each.enough for each in notions)
        if loosely and len(notions) >= SHORTEST_QUESTION:
            clause = (frozenset[str]().union(*groups), *of_needs)
            yield Way("some words", clause, notions=notions + needs, least=LEAST_WORDS)
        yield Way("text" if words else "anything", groups + of_needs, notions=notions + needs)


def filter_clause(asked: Interpretation, filters: Filters, *, lists_feeds: bool) -> Clause:
    given = {
        "language": filters.language,
        "country": filters.country,
        "feed": filters.feed_type,
        "podcast": "" if filters.podcast is None else str(filters.podcast),
        "site": filters.site,
    }
    groups = [{facet_term(facet, value)} for facet, value in given.items() if value]
    if asked.genre == "news" and (asked.subjects or lists_feeds):  # "BBC News" is a feed too
        groups.append({_OF_GENRE["news"], facet_term("feed", "news")})
    elif asked.genre:
        groups.append({_OF_GENRE[asked.genre]})
    return tuple(map(frozenset, groups))


@lru_cache(maxsize=1_024)
def notions_of(words: Words, *, literal: bool = False) -> tuple[Notion, ...]:
    telling = tuple(dict.fromkeys(word for word in words if literal or not _is_idle(word))) or words
    is_short = not literal and len(telling) <= LONGEST_WITH_SYNONYMS
    return tuple(_notion(telling, position, is_short) for position in range(len(telling)))


def asks_for_a_topic(asked: Interpretation) -> bool:
    phrases = (phrase for words in asked.subjects for phrase in (*words, " ".join(words)))
    return any(any(topics_called(phrase)) or phrase in _WORDS_FOR_A_WARNING for phrase in phrases)


def _is_idle(word: str) -> bool:
    book = phrasebook()
    return word in book.idle or (word in book.foreign_filler and not wordnet.lemmas_of(word))


def _notion(words: Words, position: int, may_expand: bool) -> Notion:
    word = words[position]
    own = frozenset(PROSE + stem for stem in stems_of(word))
    counts = defaultdict[str, float](float, {address_term(word): weights.IN_ADDRESS})
    if may_expand:
        context = (*words[:position], *words[position + 1 :])
        others = {*synonyms(word, context), *wordnet.lemmas_of(word), *filter(_is_no_letter, spellings(word))}
        counts |= dict.fromkeys(map(prose_term, others), weights.SYNONYM)
        for phrase in {word, " ".join(words[max(position - 1, 0) : position + 1]), " ".join(words[position:][:2])}:
            whole, events = topics_called(phrase)
            # A table of events may give each a kind of place, as one of markets does.
            kinds = (each.category for each in meanings(phrase) if each.bond in (Bond.NAME, Bond.CUISINE))
            counts |= dict.fromkeys(map(category_term, kinds), weights.OF_THE_TOPIC)
            counts |= dict.fromkeys(map(topic_term, whole), weights.OF_THE_TOPIC)
            counts |= {facet_term("event", topic): weights.OF_THE_TOPIC for topic in events}
        if word in _WORDS_FOR_A_WARNING:
            counts[facet_term("is", "warning")] = weights.OF_THE_TOPIC
    counts |= dict.fromkeys(own, 1.0)
    enough = frozenset(counts)
    # A report of a match is more about "football" than a passing mention is, but not all sport is football.
    for topic, share in topics_meant([word]).items() if may_expand else ():
        counts.setdefault(topic_term(topic), weights.IN_THE_TOPIC * share)
    return Notion(own, enough, dict(counts))


def _is_no_letter(word: str) -> bool:
    """The "s" of "U.S." is not "south"."""
    return len(word) > 1 or word.isdigit()


def _notion_of_need(need: str) -> Notion:
    """A text has no tags to say that a festival is vegan, but it has the word."""
    own = frozenset(PROSE + stem for stem in stems_of(need.partition("_")[0]))
    enough = own | {need_term(need)}
    return Notion(own, enough, dict.fromkeys(enough, 1.0))
