"""Keeps other nodes from filling the first page, where someone else has results about as fitting."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from server.search.attempts import Attempt
from server.search.ordering import Placed, every_result
from server.search.remote import Remote

MOST_KEPT = 5  # rows, and never more than a quarter of the page
RIVAL_METRES = 5_000  # where the order is by distance, one that is farther off has no claim


def with_rivals(page: list[Placed], attempt: Attempt, remote: Remote) -> tuple[list[Placed], list[Placed]]:
    """Splits a full page into what stays, and the later results that take its last rows."""
    kept, last = min(len(page) // 4, MOST_KEPT), page[-1]
    nodes = Counter(found.node.id for each in page if (found := remote.met.get(each.match.entry.id)))
    if nodes.total() <= len(page) - kept:
        return page, []
    largest = nodes.most_common(1)[0][0]
    only_local, others = remote.without({each.node.id for each in remote.deliveries}), remote.without({largest})
    parties = [only_local, others] if others.deliveries and nodes[largest] > len(page) - kept else [only_local]
    best = [list(islice(_in_order(attempt, party, last, kept), kept)) for party in parties]
    on_the_page = {each.match.entry.id for each in page[: len(page) - kept]}
    rivals = {
        each.match.entry.id: each
        for rank in range(kept)
        for results in best
        for each in results[rank : rank + 1]
        if each.match.entry.id not in on_the_page
    }
    chosen = sorted(islice(rivals.values(), kept), key=lambda each: (each.key, each.match.entry.id))
    rest = [each for each in page if each.match.entry.id not in {rival.match.entry.id for rival in chosen}]
    return rest[: len(page) - len(chosen)], chosen


def _in_order(attempt: Attempt, party: Remote, last: Placed, wanted: int) -> Iterator[Placed]:
    query = attempt.retrieval.query
    if last.stage == "distance" and not query.ranked:
        query = query._replace(radius=min(RIVAL_METRES if query.radius is None else query.radius, RIVAL_METRES))
    found = every_result(attempt.of(attempt.retrieval.among(party, query)), wanted, None)
    # A twin of one of the larger party's results is on the page already.
    return (
        each for each in takewhile(lambda each: each.stage == last.stage, found) if attempt.retrieval.speaks(each.match)
    )
