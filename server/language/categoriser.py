"""A text's topics, from how densely its words' senses gather under each."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import takewhile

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
MORE_ENGLISH_ZIPF = 0.5  # three times as common in English: a borrowed word, and no false friend
# These lend their words to any great amount: "a storm of protest", "flooded with calls".
FORCES = frozenset({"flood", "storm", "landslide", "earthquake", "volcano"})
OF_AN_AMOUNT = frozenset({"of", "with", "by"})
AMOUNT_WORDS = 3
SAID = frozenset({"noun.communication"})
HUMAN = SAID | {f"noun.{kind}" for kind in ("act", "cognition", "feeling", "person", "possession")}
NATURAL = frozenset(f"noun.{kind}" for kind in ("substance", "phenomenon", "object", "time"))
LEAST_OF_A_KIND = 0.3  # of a word's uses


def categorise(title: str, text: str = "", language: str = "") -> list[str]:
    """At most three topics, the main one first. The language is detected unless given."""
    title, text = title[:CHARACTERS_READ], text[:CHARACTERS_READ]
    language = usage.language_of(f"{title} {text}", language)
    is_english = language == "en"
    # A feed states one language for all its items, and some have English titles.
    reads_as_english = is_english or usage.language_of(f"{title} {text}") == "en"
    counts = defaultdict[str, float](float)
    for part, weight in ((title, TITLE_WEIGHT), (text, 1.0)):
        said = words_of_prose(part)
        for term in _terms(list(_meant_literally(said)) if reads_as_english else said, is_english):
            counts[term] += weight
    found = [
        (count**REPETITION, _meanings(term, is_english) or (_as_borrowed(term, language) if reads_as_english else {}))
        for term, count in counts.items()
    ]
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


def _as_borrowed(word: str, language: str) -> Strengths:
    zipf = usage.frequencies(word)
    is_borrowed = _says_something(word) and zipf.get("en", 0) >= zipf.get(language, 0) + MORE_ENGLISH_ZIPF
    return _meanings(word, is_english=True) if is_borrowed else {}


def _meant_literally(text: Sequence[str]) -> Iterator[str]:
    """The words, without idioms and figures of speech."""
    position = 0
    while position < len(text):
        word = text[position]
        idiom = next(
            (each for each in _idioms().get(word, ()) if tuple(text[position : position + len(each)]) == each), ()
        )
        position += len(idiom) or 1
        if not idiom and not _is_an_amount(word, text[position : position + 1 + AMOUNT_WORDS]):
            yield word


@cache
def _idioms() -> dict[str, list[tuple[str, ...]]]:
    """By their first words."""
    found = defaultdict(list)
    for idiom in (tuple(each.split()) for topic in topics().values() for each in topic.idioms):
        found[idiom[0]].append(idiom)
    return dict(found)


def _is_an_amount(word: str, following: Sequence[str]) -> bool:
    """A flood of complaints is one, and a flood of muddy water is not."""
    if not (following and following[0] in OF_AN_AMOUNT and len(word) <= LONGEST_WORD):
        return False
    if word.endswith("ing") and following[0] == "of":  # "the flooding of businesses" names what was flooded
        return False
    if not any(topic in FORCES and share >= LEAST_MEANT for topic, share in _meanings(word, is_english=True).items()):
        return False
    things = list(takewhile(_says_something, following[1:]))
    if not things or things[-1].endswith("ed"):  # "flooded, with residents evacuated"
        return False
    figurative = SAID if following[0] == "by" else HUMAN  # people and their acts can cause a real one
    is_natural = any(_share_among(NATURAL, each) >= LEAST_OF_A_KIND for each in things)
    return not is_natural and any(_share_among(figurative, each) >= LEAST_OF_A_KIND for each in things)


def _share_among(kinds: frozenset[str], word: str) -> float:
    """Of its uses, verbs aside."""
    senses = {sense for lemma in wordnet.lemmas_of(word) for sense in wordnet.senses(lemma) if sense.pos != "v"}
    odds = [(math.exp(prior_of(sense)), wordnet.synset(sense.synset).topic) for sense in sorted(senses)]
    return sum(each for each, kind in odds if kind in kinds) / sum(each for each, _ in odds) if odds else 0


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
