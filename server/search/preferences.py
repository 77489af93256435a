"""How a profile shifts the ranking."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from server.accounts.profiles import Profile
from server.index.terms import category_term, need_term, prose_term, topic_term
from server.language.expansion import expand
from server.language.ontology import WIDESPREAD
from server.language.tokens import words
from server.language.topics import topics_called
from server.search import weights
from server.search.encoding import current_encoder
from server.search.query import Match

OPENED_ENOUGH = 5  # times, for a learned interest to count in full
LEAST_FIT = 0.7
DENYING_TAG = {"wheelchair": "wheelchair"}  # a diet's is "diet:" and its name


class Preferences(NamedTuple):
    liked: Mapping[str, float] = {}  # terms, and their points
    needs: tuple[str, ...] = ()

    @classmethod
    def of(cls, profile: Profile) -> "Preferences":
        liked = {
            category_term(category): weights.LEARNED_INTEREST * min(count / OPENED_ENOUGH, 1)
            for category, count in profile.learned.items()
        }
        for interest in profile.interests:
            liked |= dict.fromkeys(_terms_of_interest(interest), weights.INTEREST)
        return cls(liked, (*profile.diet, *profile.access))

    @property
    def terms(self) -> frozenset[str]:
        """Whatever gains from the profile has one of these."""
        return frozenset({*self.liked, *map(need_term, self.needs)})

    def points_for(self, match: Match) -> float:
        points = max((self.liked[term] for term in match.terms.intersection(self.liked)), default=0.0)
        for need in self.needs:
            if need_term(need) in match.terms:
                points += weights.NEED_MET
            elif match.entry.record.tags.get(DENYING_TAG.get(need, f"diet:{need}")) == "no":
                points -= weights.NEED_DENIED_COST
        return points


@lru_cache(maxsize=1_024)
def _terms_of_interest(interest: str) -> frozenset[str]:
    typed = words(interest)
    expansion = expand(typed, WIDESPREAD, current_encoder)
    kinds = {*expansion.named, *(kind for kind, fit in expansion.kinds.items() if fit >= LEAST_FIT)}
    topics = map(topic_term, topics_called(" ".join(typed))[0])
    return frozenset({*map(category_term, kinds), *topics, *(map(prose_term, typed) if len(typed) == 1 else ())})
