"""One result for each site: its best text, with a count of its others."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from server.common.batches import batches
from server.index.interface import Sighting
from server.index.prose import site_of
from server.search.attempts import Attempt
from server.search.cursors import Cursor
from server.search.ordering import Placed, by_score, following
from server.search.retrieval import Retrieval

MOST_GROUPED = 50_000  # the newest
MOST_COUNTED = 40  # of one site's texts this many are read, and the rest are taken to match as often
READ_AT_ONCE = 10


def one_for_each_site(attempt: Attempt, cursor: Cursor | None) -> Iterator[Placed]:
    """The sites with a text that was scored, and then the others by their newest. A text of no site stands alone."""
    if not attempt.retrieval.query.text_ways:
        return
    retrieval, of_site = attempt.texts.retrieval, defaultdict[str | int, list[Sighting]](list)
    for sighting in attempt.texts.sightings(MOST_GROUPED):
        of_site[sighting.site or sighting.id].append(sighting)
    best: dict[str | int, Placed] = {}
    for placed in by_score(attempt.texts.ranked):
        best.setdefault(_site(placed), placed)
    is_past_them = cursor is not None and cursor.stage == "age"
    scored = [] if is_past_them else following(list(best.values()), cursor)
    others = _newest_of_each(retrieval, [each for site, each in of_site.items() if site not in best], cursor)
    for placed in chain(scored, others):
        yield placed._replace(more=_count_others(retrieval, of_site[_site(placed)], placed))


def _site(placed: Placed) -> str | int:
    return site_of(placed.match.entry.record) or placed.match.entry.id


def _newest_of_each(retrieval: Retrieval, sites: list[list[Sighting]], cursor: Cursor | None) -> Iterator[Placed]:
    """In the order of their newest matches, which are known only once those before them have been turned down."""
    after = (cursor.value, cursor.id) if cursor and cursor.stage == "age" else (-1, 0)
    waiting: list[Placed] = []
    for sightings in sites:
        waiting.sort(key=lambda each: (each.key, each.match.entry.id))
        while waiting and (waiting[0].key, waiting[0].match.entry.id) < sightings[0][:2]:
            yield waiting.pop(0)
        newest = _newest(retrieval, sightings) if sightings[-1][:2] > after else None
        if newest and (newest.key, newest.match.entry.id) > after:
            waiting.append(newest)
    yield from sorted(waiting, key=lambda each: (each.key, each.match.entry.id))


def _newest(retrieval: Retrieval, sightings: list[Sighting]) -> Placed | None:
    for batch in batches(sightings, READ_AT_ONCE):
        ages = {each.id: each.age for each in batch}
        for match in retrieval.own(list(ages)):
            return Placed(match, "age", ages[match.entry.id])
    return None


def _count_others(retrieval: Retrieval, sightings: list[Sighting], shown: Placed) -> int:
    others = [each.id for each in sightings if each.id not in shown.match.ids]
    read = others[:MOST_COUNTED]
    found = {match.entry.id for match in retrieval.fetch(read)}
    return round(len(found) * len(others) / len(read)) if read else 0
