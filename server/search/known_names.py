"""Whether anything that the asker may see has some name. That decides how a text is read."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from server.catalog.reading import Sources
from server.geo.box import Point
from server.index.current import IndexUnavailable, current_index
from server.index.terms import kind_term, whole_name_term
from server.search import world
from server.search.guesses import MOST_COMPLETIONS
from server.search.interpretation import Interpretation, Words
from server.search.listings import Listings
from server.search.query import Match, Query, Way
from server.search.retrieval import Retrieval, clauses_for
from server.search.spots import MOST_STREETS
from server.search.ways import every_word_way, name_way, spellings, whole_names

_NAMED_THINGS = frozenset(map(kind_term, ("place", "street", "locality")))


class KnownNames(NamedTuple):
    sources: Sources
    wanted: frozenset[int]
    here: Point

    def has_a_place_called(self, names: Iterable[Words]) -> bool:
        return self._has_any(Way("name", (frozenset(map(whole_name_term, names)), frozenset({kind_term("place")}))))

    def is_something_called(self, words: Words, *, may_go_on: bool = False) -> bool:
        longer = current_index().terms_starting(whole_name_term(words), MOST_COMPLETIONS) if may_go_on else ()
        ways = [Way("name", (frozenset({*whole_names(words), *longer}), _NAMED_THINGS | {kind_term("address")}))]
        if len(words) > 2:
            ways.append(Way("words", (*(frozenset(spellings(word)) for word in words), _NAMED_THINGS)))
        return self._has_any(*ways) or (len(words) > 1 and bool(world.gazetteer().named(" ".join(words))))

    def streets_called(
        self, languages: frozenset[str], at: datetime, listings: Listings, words: Words
    ) -> Iterator[Match]:
        ways = (name_way(words), every_word_way(words, languages))
        query = Query(Interpretation((words,)), ways, False, self.wanted, frozenset({"street"}), self.here)
        return Retrieval(current_index(), self.sources, query, at, listings).by_distance(MOST_STREETS)

    def _has_any(self, *ways: Way) -> bool:
        query = Query(Interpretation(), ways, True, self.wanted, frozenset(), self.here)
        with suppress(IndexUnavailable):
            return current_index().has_any(clauses_for(query, self.sources))
        return False
