"""What a page is about: its key words, its topics, and the kinds of place that go with it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from server.language import usage, wordnet
from server.language.categoriser import categorise, topics_meant
from server.language.expansion import Stage, expand
from server.language.key_words import IDLE_ZIPF, OF_ANY_PAGE, REPETITION, KeyWord, key_words, zipf_of
from server.language.ontology import Bond, meanings, ontology
from server.language.senses import prior_of
from server.language.tokens import stem, words_of_prose

CHARACTERS_READ = 12_000  # a page has shown its subject by then
LONGEST_PHRASE = 3
MOST_KINDS = 4

# The evidence for a kind of place. One use of a fairly rare name of it gives 1.
FIT_OF_BOND = {Bond.NAME: 1.0, Bond.CUISINE: 0.8, Bond.OFFER: 0.7, Bond.TERM: 0.3}
RARE_KIND_FIT = 0.6
MOST_RARITY = 1.3
LEAST_SHARE_AS_A_THING = 0.3
IN_THE_TITLE = 2.5
AGREEMENT = 1.8  # where the topic leads to the same kind
WORDS_EXPANDED = 4  # of the key words, where the ontology does not have them
LEAST_EXPANDED_FIT = 0.8
EXPANDED = 2.5
LEAST_EVIDENCE = 2.0
EVIDENCE_PER_LENGTH = 0.17  # times the root of the number of words: a long text names many things in passing
WORDS_PER_EVIDENCE = 8  # a few selected words are all that there is to go by
RIVAL_SHARE = 0.45  # of the first kind's evidence

# A program's "library" and the "hospital" that a victim was taken to are no places to go.
ABOUT_NO_OUTING = frozenset({"technology", "science", "politics", "courts", "crime", "war", "accident", "fire"})
IN_PASSING = 0.3
MANY_SENSES = 4

# Where one goes for a topic, or in a town.
KINDS_OF_TOPIC = {
    "music": ("amenity/events_venue", "amenity/arts_centre", "shop/music"),
    "theatre": ("amenity/theatre",),
    "film": ("amenity/cinema",),
    "art": ("tourism/gallery", "tourism/museum"),
    "books": ("amenity/library", "shop/books"),
    "food": ("amenity/restaurant",),
    "sport": ("leisure/sports_centre", "leisure/stadium"),
    "religion": ("amenity/place_of_worship",),
}
SIGHTS = ("tourism/attraction", "tourism/museum")
BY_TOPIC_ALONE = 0.6  # the strength of a kind that no word speaks for
WORDS_OF_THE_TOPIC, SURELY_MEANT = 3, 0.6

_DESTINATIONS = (
    "amenity/",
    "shop/",
    "tourism/",
    "leisure/",
    "cuisine/",
    "craft/",
    "healthcare/",
    "historic/",
    "office/",
)
_CONVENIENCES = ("amenity/toilets", "amenity/parking", "amenity/bench", "amenity/waste", "tourism/information")
_BREAK = re.compile(r"[\n.,;:!?|()]")
_ADDRESS = re.compile(r"(?<!\S)(?:https?://|www\.|[^\s@]{1,64}@)\S+")
_OF_ANY_PAGE = re.compile(rf"\b(?:{'|'.join(sorted(OF_ANY_PAGE))}|e-mail)\b", re.IGNORECASE)
_BEFORE_THE_SITES_NAME = re.compile(r" [-–—|] ")


class Subject(NamedTuple):
    language: str
    words: list[KeyWord]
    topics: list[str]
    kinds: dict[str, float]  # each with its strength, up to 1


def subject_of(title: str, text: str, place_names: Collection[str] = ()) -> Subject:
    """`place_names` say where it is, and are no part of what it is about."""
    title, text = _ADDRESS.sub(" ", title), _ADDRESS.sub(" ", text[:CHARACTERS_READ])
    language = usage.language_of(f"{title} {text}")
    # "Email", "fax" and "web site" would make any contact page one about technology.
    topics = categorise(_OF_ANY_PAGE.sub("", title), _OF_ANY_PAGE.sub("", text), language)
    heading = _BEFORE_THE_SITES_NAME.split(title)[0] or text
    is_about_a_town = all(part.strip() in place_names for part in heading.split(","))
    if place_names:
        where = re.compile("|".join(rf"\b{re.escape(name)}\b" for name in sorted(place_names, key=len, reverse=True)))
        title, text = where.sub(".", title), where.sub(".", text)
    subject = Subject(language, key_words(title, text, language), topics, {})
    if is_about_a_town:
        return subject._replace(kinds=dict.fromkeys(SIGHTS, 1.0))
    return subject._replace(kinds=_kinds_named(title, text, subject) or _kinds_of_the_topic(f"{title} {text}", subject))


def _kinds_named(title: str, text: str, subject: Subject) -> dict[str, float]:
    language, is_no_outing = subject.language, not ABOUT_NO_OUTING.isdisjoint(subject.topics[:1])
    in_title, in_text = (Counter(_known_phrases(part, language)) for part in (title, text))
    evidence = defaultdict[str, float](float)
    for phrase in {**in_title, **in_text}:
        is_doubtful = is_no_outing and len(wordnet.senses(phrase)) >= MANY_SENSES
        uses = IN_THE_TITLE * (phrase in in_title) * (IN_PASSING if is_doubtful else 1)
        uses += in_text[phrase] ** REPETITION * (IN_PASSING if is_no_outing else 1)
        for kind, fit in _fits(phrase, language).items():
            evidence[kind] += uses * fit
    if language == "en" and not is_no_outing:
        for word in subject.words[:WORDS_EXPANDED]:
            for kind, fit in _fits_by_meaning(word.folded).items():
                evidence[kind] += EXPANDED * word.weight * fit
    for kind in {kind for topic in subject.topics for kind in KINDS_OF_TOPIC.get(topic, ())}.intersection(evidence):
        evidence[kind] *= AGREEMENT

    length, most = len(f"{title} {text}".split()), max(evidence.values(), default=0)
    least = max(min(LEAST_EVIDENCE, length / WORDS_PER_EVIDENCE), RIVAL_SHARE * most)
    titled = {kind for phrase in in_title for kind in _fits(phrase, language)}
    by_chance = {kind: 0 if kind in titled else EVIDENCE_PER_LENGTH * math.sqrt(length) for kind in evidence}
    best = sorted(evidence, key=lambda kind: (-evidence[kind], kind))[:MOST_KINDS]
    return {kind: evidence[kind] / most for kind in best if evidence[kind] > max(least, by_chance[kind])}


def _kinds_of_the_topic(text: str, subject: Subject) -> dict[str, float]:
    """One word can give a short text its topic, as "training" does with sport. That is not enough here."""
    if not subject.topics or (topic := subject.topics[0]) not in KINDS_OF_TOPIC:
        return {}
    telling = {stem(word) for word in set(words_of_prose(text)) if topics_meant([word]).get(topic, 0) >= SURELY_MEANT}
    return dict.fromkeys(KINDS_OF_TOPIC[topic], BY_TOPIC_ALONE) if len(telling) >= WORDS_OF_THE_TOPIC else {}


def _known_phrases(text: str, language: str) -> Iterator[str]:
    """The longest at each position, in the singular: a "car park" is no park."""
    for clause in map(words_of_prose, _BREAK.split(text)):
        position = 0
        while position < len(clause):
            for length in range(min(LONGEST_PHRASE, len(clause) - position), 0, -1):
                phrase = " ".join(clause[position : position + length])
                if known := next((form for form in _singulars(phrase, language) if _fits(form, language)), None):
                    yield known
                    break
                if length > 1 and language == "en" and _is_a_noun(phrase):  # nor is a "food chain" a place to eat
                    break
            position += length


def _singulars(phrase: str, language: str) -> list[str]:
    endings = (("s", ""), ("es", ""), ("ies", "y")) if language == "en" else (("s", ""), ("n", ""), ("en", ""))
    return [
        *(phrase.removesuffix(old) + new for old, new in endings if phrase.endswith(old) and len(phrase) > 3),
        phrase,
    ]


def _is_a_noun(phrase: str) -> bool:
    return any(sense.pos == "n" for lemma in wordnet.lemmas_of(phrase) for sense in wordnet.senses(lemma))


@lru_cache(maxsize=8_192)
def _fits(phrase: str, language: str) -> Mapping[str, float]:
    """How much one use of the phrase speaks for each kind."""
    found: dict[str, float] = {}
    for kind, bond, spoken in meanings(phrase) if len(phrase) > 2 and phrase not in OF_ANY_PAGE else ():
        is_common = kind in ontology().common or kind.startswith("cuisine/")
        is_understood = spoken == language or (spoken == "en" and bond == Bond.NAME)
        if is_understood and _is_a_destination(kind) and (is_common or bond == Bond.NAME):
            found[kind] = max(FIT_OF_BOND[bond] * (1 if is_common else RARE_KIND_FIT), found.get(kind, 0))
    if not found:
        return found
    rarity = MOST_RARITY if " " in phrase else min(max(IDLE_ZIPF - zipf_of(phrase, language) - 0.3, 0), MOST_RARITY)
    rivals = sum(fit == max(found.values()) for fit in found.values())
    literal = _share_as_a_thing(phrase) if language == "en" else 1
    return {kind: fit * rarity * literal / math.sqrt(rivals) for kind, fit in found.items()}


def _is_a_destination(kind: str) -> bool:
    return kind.startswith(_DESTINATIONS) and not kind.startswith(_CONVENIENCES)


def _fits_by_meaning(word: str) -> dict[str, float]:
    """A solicitor is a lawyer, and a bike a bicycle."""
    if not wordnet.lemmas_of(word) or any(usage.as_personal_name(word)):
        return {}
    expansion = expand([word], frozenset({"en"}), lambda: None, last_stage=Stage.WORDNET)
    fits = expansion.kinds if expansion.stage == Stage.WORDNET else {}
    literal = _share_as_a_thing(wordnet.lemmas_of(word)[0])
    return {kind: fit * literal for kind, fit in fits.items() if fit >= LEAST_EXPANDED_FIT and _is_a_destination(kind)}


def _share_as_a_thing(phrase: str) -> float:
    """Of its uses. "Ring" and "train" are often verbs, and "Chinese" is seldom a meal."""
    senses = wordnet.senses(phrase)
    odds = [(math.exp(prior_of(sense)), sense.pos == "n" and not sense.proper) for sense in senses]
    share = sum(each for each, is_a_thing in odds if is_a_thing) / sum(each for each, _ in odds) if odds else 1
    return max(share, LEAST_SHARE_AS_A_THING)
