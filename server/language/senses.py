"""Chooses a word's sense from the words around it: how often each sense is meant, and what its definitions share."""

import math
from collections.abc import Iterable, Sequence

from server.language import wordnet
from server.language.tokens import stem
from server.language.wordnet import Sense

CONTEXT_WEIGHT = 0.5
COMMON_WORD_RARITY = 3.0  # a word found in one signature of twenty says nothing
UNSEEN_USES = 1.0
RANK_WEIGHT = 0.6  # most senses were never counted, and their order is then all there is


def prior_of(sense: Sense) -> float:
    """The logarithm of how often it is meant, against the word's other senses."""
    return math.log(sense.uses + UNSEEN_USES) - RANK_WEIGHT * math.log(sense.rank)


def ranked_senses(senses: Sequence[Sense], context: Iterable[str]) -> list[Sense]:
    """Likeliest first. `context` is the other words."""
    stems = set(map(stem, context))

    def likelihood(sense: Sense) -> float:
        prior = prior_of(sense)
        if not stems:
            return prior
        signature = wordnet.synset(sense.synset).signature
        shared = sum(max(wordnet.rarity(word) - COMMON_WORD_RARITY, 0) for word in stems & signature)
        # Long texts share words with any sense by chance.
        return prior + CONTEXT_WEIGHT * shared / math.sqrt(len(stems))

    return sorted(senses, key=likelihood, reverse=True)
