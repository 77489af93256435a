"""Order by a live value: "the shortest wait", "the most bikes"."""

from itertools import islice
from typing import NamedTuple

from server.search import weights
from server.search.query import Match
from server.search.retrieval import Retrieval
from server.search.status_conditions import amount_of

MOST_COMPARED = 500
_TIE_BREAK_PER_METRE = 1e-10  # equal values go nearest first, and a cursor holds one number


class Contender(NamedTuple):
    value: float  # the least is the best, whichever way was asked for
    match: Match

    @property
    def key(self) -> tuple[float, int]:
        return self.value + _TIE_BREAK_PER_METRE * self.match.distance, self.match.entry.id


def contenders(retrieval: Retrieval) -> list[Contender]:
    """The best first. Unless the query says how far to look, a short wait in another town is none of them."""
    query = retrieval.query
    if (condition := query.asked.live_order) is None:
        return []
    known = (*query.asked.status, condition._replace(relation="at_least", number=0))
    reporting = retrieval.of(query._replace(asked=query.asked._replace(status=known)))
    is_confined = query.radius is not None or retrieval.scope.box is not None
    found: list[Contender] = []
    for match in islice(reporting.by_distance(MOST_COMPARED // 10), MOST_COMPARED):
        nearest = (found[0].match if found else match).distance
        reach = min(max(weights.COMPARED_METRES, 2 * nearest), weights.SAME_REGION_METRES)
        if match.distance > reach and not is_confined:
            break
        amount = amount_of(condition.about, match.listing.status, match.listing.categories) or 0
        found.append(Contender(amount if condition.order == "least" else -amount, match))
    return sorted(found, key=lambda each: each.key)
