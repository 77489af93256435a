"""A text's topics, from how densely its words' senses gather under each."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from server.language import usage, wordnet
from server.language.senses import prior_of
from server.language.tokens import words_of_prose
from server.language.topics import Strengths, topic_of_listed_word, topics, topics_of_sense

CHARACTERS_READ = 20_000  # a text has shown its topics by then
LONGEST_WORD = 30
MOST_TOPICS = 3
TITLE_WEIGHT = 2.0
REPETITION = 0.6  # a word said n times counts n to this power: different words agree better than one repeated
AGREEMENT = 3.0  # how much likelier a sense becomes for each other word of its topic
LEAST_DENSITY = 0.2  # evidence over the square root of the length
LEAST_EVIDENCE = 0.7
RIVAL_SHARE = 0.45  # of the first topic's evidence
FUNCTION_WORD_ZIPF = 5.9  # WordNet has "in" only as indium and "who" only as an organisation
LEAST_MEANT = 0.3


def categorise(title: str, text: str = "", language: str = "") -> list[str]:
    """At most three topics, the main one first. The language is detected unless given."""
    title, text = title[:CHARACTERS_READ], text[:CHARACTERS_READ]
    is_english = usage.language_of(f"{title} {text}", language) == "en"
    counts = defaultdict[str, float](float)
    for part, weight in ((title, TITLE_WEIGHT), (text, 1.0)):
        for term in _terms(words_of_prose(part), is_english):
            counts[term] += weight
    found = [(count**REPETITION, _meanings(term, is_english)) for term, count in counts.items()]
    found = [(weight, meanings) for weight, meanings in found if meanings]

    at_first = defaultdict[str, float](float)
    for _, meanings in found:
        for topic, share in meanings.items():
            at_first[topic] += share
    evidence = defaultdict[str, float](float)
    for weight, by_topic in found:
        # "Strike" means one thing among unions and another among innings.
        lifts = {topic: AGREEMENT * share * min(at_first[topic] - share, 2) for topic, share in by_topic.items()}
        for topic, share in by_topic.items():
            evidence[topic] += weight * (share + lifts[topic]) / (1 + sum(lifts.values()))

    least = max(LEAST_EVIDENCE, LEAST_DENSITY * math.sqrt(len(counts)), RIVAL_SHARE * max(evidence.values(), default=0))
    return sorted((topic for topic in evidence if evidence[topic] >= least), key=lambda t: -evidence[t])[:MOST_TOPICS]


def topics_meant(query: Sequence[str]) -> dict[str, float]:
    """The topics that a query's words mean, likeliest first. 1 is for a topic's own name, as in "floods"."""
    meant = defaultdict[str, float](float)
    for term in _terms(query, is_english=True):
        named = [form for form in (term, *wordnet.lemmas_of(term)) if form in topics()]
        meanings = _meanings(term, is_english=bool(wordnet.lemmas_of(term)))
        for topic, share in (dict.fromkeys(named, 1.0) or meanings).items():
            meant[topic] = max(meant[topic], share if named else min(round(share, 2), 0.99))
    return {topic: share for topic, share in Counter(meant).most_common() if share >= LEAST_MEANT}


def _terms(text: Sequence[str], is_english: bool) -> Iterator[str]:
    """Words, and pairs that WordNet knows as one: a "fire engine" is no engine, and "open fire" no blaze."""
    position = 0
    while position < len(text):
        word, pair = text[position], " ".join(text[position : position + 2])
        is_pair = is_english and pair != word and _says_something(word) and bool(wordnet.lemmas_of(pair))
        position += 1 + is_pair
        if is_pair or (word.isalpha() and len(word) <= LONGEST_WORD and (not is_english or _says_something(word))):
            yield pair if is_pair else word


def _says_something(word: str) -> bool:
    return len(word) > 2 and usage.frequencies(word).get("en", 0) < FUNCTION_WORD_ZIPF


@lru_cache(maxsize=8_192)
def _meanings(term: str, is_english: bool) -> Strengths:
    """The share of the term's uses that belongs to each topic."""
    senses = {sense for lemma in wordnet.lemmas_of(term) for sense in wordnet.senses(lemma)} if is_english else set()
    if listed := topic_of_listed_word(term, is_english):
        return {listed: 1.0}
    odds = {sense: math.exp(prior_of(sense)) for sense in sorted(senses) if not sense.proper}
    total = sum(odds.values())
    shares = defaultdict[str, float](float)
    for sense, each in odds.items():
        for topic, strength in topics_of_sense(sense.synset).items():
            shares[topic] += strength * each / total
    return dict(shares)
