"""From a need to the kinds of place that answer it. Cheapest first: the ontology, then WordNet, then the encoder."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from server.language import wordnet
from server.language.everyday import in_english
from server.language.ontology import Bond, meanings, named, ontology
from server.language.phrasebook import phrasebook
from server.language.senses import ranked_senses
from server.language.tokens import stem
from server.language.wordnet import Sense

if TYPE_CHECKING:
    from server.language.encoder import Encoder


class Stage(IntEnum):
    ONTOLOGY = 1
    WORDNET = 2
    ENCODER = 3


class Expansion(NamedTuple):
    """Each kind's fit runs from 0 to 1. Ranking turns it into a score."""

    named: frozenset[str] = frozenset()  # the text is their name
    kinds: dict[str, float] = {}
    stage: Stage | None = None


FIT_OF_BOND = {Bond.NAME: 1.0, Bond.CUISINE: 1.0, Bond.OFFER: 1.0, Bond.TERM: 0.8}
RARE_KIND_COST = 0.25
UNSPOKEN_LANGUAGE_COST = 0.3
BROADER_FIT = 0.45
STAND_IN_FIT = 0.6
STEP_COST = 0.1  # for each step through WordNet
MOST_STEPS = 3
MOST_SENSES = 3
SETTLED_FIT = 0.9  # a stage that reaches this leaves nothing open for the next
LEAST_FIT = 0.4
MOST_KINDS = 12
MOST_WORDS = 8
SHORTEST_HEAP = 3

DESCRIPTIONS_COMPARED = 40
LEAST_SIMILARITY = 0.45
LEAST_SIMILARITY_OF_UNKNOWN_WORDS = 0.66  # the encoder finds some likeness in any string of letters
SIMILARITY_COST = {Bond.NAME: 0.02, Bond.CUISINE: 0.03, Bond.OFFER: 0.0, Bond.TERM: 0.07}
RARE_KIND_SIMILARITY_COST = 0.07
AGREEMENT_WEIGHT = 0.15  # of a kind's second closest description
FIT_PER_SIMILARITY = 6
LOOSE_FIT_PER_SIMILARITY = 1.2
LOOSEST = 0.44
CLEAR_SIMILARITY = 0.65  # below it, a word may be meant in a less usual sense
MOST_SENSES_ENCODED = 4
LATER_SENSE_COST = 0.02
# What happens is an event to look for, not a need: "gas leak" asks for no petrol station.
HAPPENINGS = frozenset(
    {"warning", "alert", "leak", "flood", "fire", "storm", "accident", "closure", "outage", "strike"}
)


def expand(
    words: Sequence[str],
    languages: frozenset[str],
    get_encoder: Callable[[], "Encoder | None"],
    *,
    last_stage: Stage = Stage.ENCODER,
    guess: bool = False,
    opening: Sequence[str] = (),
) -> Expansion:
    """With `guess`, for when that found nothing, it goes through every stage and takes looser fits.

    `opening` is what was said before the words, which may show their language.
    """
    content = phrasebook().content(words)
    whole, core = " ".join(words), " ".join(content)
    kinds = named(whole, languages) or named(core, languages)
    if kinds and not guess:
        broader = {parent: BROADER_FIT for kind in kinds if (parent := ontology().broader(kind))}
        # "Coffee" is the name of a cuisine, but every café has it.
        is_plain_name = any(each.bond == Bond.NAME and each.language == "en" for each in meanings(core))
        offering = [each.category for each in meanings(core) if each.bond == Bond.OFFER and not is_plain_name]
        return Expansion(kinds, broader | dict.fromkeys(offering, 1.0), Stage.ONTOLOGY)
    if not content or len(content) > MOST_WORDS or any(word.isdigit() for word in content):
        return Expansion()
    if meant := [word for word in content if is_a_landform(word, content)]:
        return expand([word for word in content if word not in meant], languages, get_encoder, last_stage=last_stage)
    if not HAPPENINGS.isdisjoint(lemma for word in content for lemma in wordnet.lemmas_of(word)):
        return Expansion()
    if not ontology().common.isdisjoint(kind for kind in kinds if not kind.startswith("cuisine/")):
        # Whoever asks for a zoo wants no pet shop. Only the same thing under another name will do.
        return _kept(_through_wordnet(_senses_of(core), most_steps=0), Stage.WORDNET)

    found, stage = _fits(whole, languages) or _fits(core, languages), Stage.ONTOLOGY
    is_english = bool(wordnet.lemmas_of(core)) or all(map(wordnet.lemmas_of, content))
    may_translate = _is_open(found) or (guess and not is_english)
    if may_translate and (
        english := _false_friend(words, opening) if is_english else _as_english(words, content, guess)
    ):
        whole = core = english
        found, is_english = _merged({} if is_english else found, _fits(english, languages)), True
    senses = _senses_of(core) if guess or _is_open(found) else []
    if (
        senses
        and last_stage >= Stage.WORDNET
        and _best(through := _through_wordnet(senses[:MOST_SENSES])) > _best(found)
    ):
        found, stage = _merged(found, through), Stage.WORDNET
    wants_encoder = (guess or (is_english and _is_open(found))) and last_stage >= Stage.ENCODER
    if wants_encoder and (encoder := get_encoder()):
        scores = _through_encoder(encoder, whole, senses, found)
        is_clear = is_english and not _is_a_heap(words, opening, whole)
        if (best := _best(scores)) >= (LEAST_SIMILARITY if is_clear else LEAST_SIMILARITY_OF_UNKNOWN_WORDS):
            slope = LOOSE_FIT_PER_SIMILARITY if guess else FIT_PER_SIMILARITY
            fits = {kind: SETTLED_FIT - slope * (best - score) for kind, score in scores.items() if score >= LOOSEST}
            found, stage = _merged(found, fits) if guess else fits, Stage.ENCODER
    return _kept(_merged(found, _stand_ins(found)), stage)


def is_a_landform(word: str, text: Sequence[str]) -> bool:
    """Whether the other words make the name of a business mean a piece of nature, as "river" does with "bank"."""
    context = [other for other in text if other != word]
    if not context or not any(kind.startswith(("amenity/", "shop/")) for kind in named(word, frozenset({"en"}))):
        return False
    chosen = [wordnet.synset(sense.synset) for sense in _nouns(word, context)[:1]]
    return any(each.topic == "noun.object" and not each.signature.isdisjoint(map(stem, context)) for each in chosen)


def _is_a_heap(words: Sequence[str], opening: Sequence[str], english: str) -> bool:
    """Of words with nothing to tie them, one is always like some kind: "purple monkey dishwasher", "Starbucks"."""
    content = phrasebook().content(words)
    if english.split() not in (content, list(words)):
        return english.replace(" ", "") == "".join(content) and not _is_a_term([english])
    is_tied = opening or any(map(_is_a_tie, words)) or any(map(_is_a_term, (words, *pairwise(words))))
    return len(words) >= SHORTEST_HEAP and not is_tied


def _is_a_tie(word: str) -> bool:
    book = phrasebook()
    return word in book.filler or word in book.idle or any(sense.pos == "r" for sense in wordnet.senses(word))


def _is_a_term(words: Sequence[str]) -> bool:
    return bool(wordnet.lemmas_of(text := " ".join(words)) or meanings(text))


def _stand_ins(fits: dict[str, float]) -> dict[str, float]:
    best = [kind for kind, fit in fits.items() if fit == _best(fits) >= FIT_OF_BOND[Bond.TERM]]
    return _merged(
        *(
            {other: STAND_IN_FIT - STEP_COST * order for order, other in enumerate(ontology().stand_ins.get(kind, ()))}
            for kind in best
        )
    )


def _kept(fits: dict[str, float], stage: Stage) -> Expansion:
    best = sorted(fits.items(), key=lambda item: (-item[1], item[0]))[:MOST_KINDS]
    kinds = {kind: fit for kind, fit in best if fit >= LEAST_FIT}
    return Expansion(kinds=kinds, stage=stage if kinds else None)


def _false_friend(words: Sequence[str], opening: Sequence[str]) -> str:
    """In English, what only looks like it: "où manger" is not about a feeding trough."""
    looks_foreign = not all(map(wordnet.lemmas_of, phrasebook().foreign_filler.intersection((*opening, *words))))
    return in_english(words, phrasebook().filler, most_unknown=0) if looks_foreign else ""


def _as_english(words: Sequence[str], content: list[str], guess: bool) -> str:
    parts = [part for word in content for part in wordnet.parts_of_compound(word)]
    if all(map(wordnet.lemmas_of, parts)):
        return " ".join(parts)
    if english := in_english(words, phrasebook().filler, most_unknown=2 * guess):
        return english
    # A dish or a brand among English words, as in "a slice of tiramisu".
    return " ".join(words) if guess and 2 * sum(map(bool, map(wordnet.lemmas_of, content))) >= len(content) > 1 else ""


def _senses_of(text: str) -> list[int]:
    return [sense.synset for sense in _nouns(text, ())[:MOST_SENSES_ENCODED]]


def synonyms(word: str, context: Sequence[str]) -> set[str]:
    """Single words for the same thing, or for a narrower one, in the sense that the context suggests."""
    senses = _nouns(word, context)
    return set(_words_for(senses[0].synset)) - {word} if senses else set()


@lru_cache(maxsize=1_024)
def _words_for(sense: int) -> list[str]:
    synset = wordnet.synset(sense)
    lemmas = [*synset.lemmas, *(lemma for below in synset.hyponyms[:20] for lemma in wordnet.synset(below).lemmas[:1])]
    return [lemma for lemma in lemmas if " " not in lemma and len(lemma) > 2]


def _best(fits: dict[str, float]) -> float:
    return max(fits.values(), default=0)


def _merged(*all_fits: dict[str, float]) -> dict[str, float]:
    return dict(sorted((item for fits in all_fits for item in fits.items()), key=lambda item: item[1]))


def _is_open(fits: dict[str, float]) -> bool:
    return _best(fits) < SETTLED_FIT


def _fits(phrase: str, languages: frozenset[str]) -> dict[str, float]:
    fits: dict[str, float] = {}
    for category, bond, language in meanings(phrase):
        fit = FIT_OF_BOND[bond] - UNSPOKEN_LANGUAGE_COST * (language not in languages)
        fit -= RARE_KIND_COST * (category not in ontology().common and bond == Bond.TERM)
        fits[category] = max(fit, fits.get(category, 0))
    return fits


def _nouns(text: str, context: Sequence[str]) -> list[Sense]:
    senses = [each for lemma in wordnet.lemmas_of(text) for each in wordnet.senses(lemma) if each.pos == "n"]
    return ranked_senses([sense for sense in senses if not sense.proper], context)


def _definition(synset: int) -> str:
    found = wordnet.synset(synset)
    return f"{found.lemmas[0]}: {found.gloss}"


def _through_wordnet(senses: list[int], most_steps: int = MOST_STEPS) -> dict[str, float]:
    fits: dict[str, float] = {}
    for order, sense in enumerate(senses):
        for steps, id in _relatives(sense, most_steps):
            for lemma in wordnet.synset(id).lemmas:
                # A word found in the ontology is meant there in its own usual sense, which must be this one.
                if id in [each.synset for each in wordnet.senses(lemma) if each.pos == "n"][:2]:
                    for category, fit in _fits(lemma, frozenset({"en"})).items():
                        fits[category] = max(fit - STEP_COST * (steps + order + 0.5), fits.get(category, 0))
    return fits


def _relatives(sense: int, most_steps: int) -> Iterator[tuple[int, int]]:
    """Synonyms, then ever broader terms, and the narrower ones."""
    level = [sense]
    for steps in range(most_steps + 1):
        yield from ((steps, id) for id in level)
        level = [above for id in level for above in wordnet.synset(id).hypernyms]
    yield from ((2, below) for below in wordnet.synset(sense).hyponyms[:10] if most_steps)


def _through_encoder(encoder: "Encoder", text: str, senses: list[int], hints: dict[str, float]) -> dict[str, float]:
    """A definition tells the encoder what a rare word means. `hints` are what the earlier stages suggested."""
    best: dict[str, float] = {}
    for order, definition in enumerate([[_definition(sense)] for sense in senses] or [[]]):
        scores = _scores(encoder, [text, *definition], hints)
        best = max(best, {kind: score - LATER_SENSE_COST * order for kind, score in scores.items()}, key=_best)
        if _best(best) >= CLEAR_SIMILARITY:
            break
    return best


def _scores(encoder: "Encoder", texts: list[str], hints: dict[str, float]) -> dict[str, float]:
    closest: dict[str, list[float]] = {}
    likenesses = encoder.alike(texts, DESCRIPTIONS_COMPARED)
    for category, bond, similarity in likenesses:
        cost = SIMILARITY_COST[bond] + RARE_KIND_SIMILARITY_COST * (category not in ontology().common)
        closest.setdefault(category, []).append(similarity - cost)
    floor = likenesses[-1].similarity - SIMILARITY_COST[Bond.TERM]
    scores = {}
    for category, similarities in closest.items():
        first, second, *_ = *sorted(similarities, reverse=True), floor
        scores[category] = first + AGREEMENT_WEIGHT * (max(second, floor) - floor) + 0.1 * hints.get(category, 0)
    return scores
