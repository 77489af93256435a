"""One result for each site: its best text, with a count of its others."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from server.index.prose import site_of
from server.index.selection import Flags, number_of_site
from server.search.attempts import Attempt
from server.search.cursors import Cursor
from server.search.ordering import Placed, by_score, following
from server.search.query import Match, Query
from server.search.shortlist import Ranked
from server.search.text_shortlist import TextSearch
from server.search.twins import copies_among

SITES_SCORED = 25
MOST_COUNTED = 40  # of one site's texts this many are looked at, and the rest are taken to be like them
MOST_READ = 8  # for that, where only reading tells whether they match
READ_AT_ONCE = 5


def one_for_each_site(attempt: Attempt, cursor: Cursor | None) -> Iterator[Placed]:
    """The sites with a text that was scored, and then the others by their newest. A text of no site stands alone."""
    if not attempt.retrieval.query.text_ways:
        return
    texts, best = attempt.texts, dict[int, Placed]()
    for placed in by_score(_scored(texts)):
        best.setdefault(_site(placed.match), placed)
    is_past_them = cursor is not None and cursor.stage == "age"
    scored = [] if is_past_them else following(list(best.values()), cursor)
    for placed in chain(scored, _newest_of_each(texts, list(best), cursor)):
        yield placed._replace(more=_count_others(texts, placed.match))


def _site(match: Match) -> int:
    site = site_of(match.entry.record)
    return number_of_site(site) if site else -match.entry.id


def _beyond(texts: TextSearch, sites: list[int]) -> Flags:
    return texts.possible & np.isin(texts.selection["site"], sites, invert=True)


def _scored(texts: TextSearch) -> list[Ranked]:
    """One large site may have all the best texts, so the likeliest of other sites are scored too."""
    if not texts.ranked:
        return []
    found, sites = texts.selection, list({_site(each.match) for each in texts.ranked})
    left, ids = _beyond(texts, sites) if len(sites) < SITES_SCORED else np.zeros(0, bool), list[int]()
    while len(sites) + len(ids) < SITES_SCORED and left.any():
        place = found.least(-texts.estimates, 1, left)[0]
        ids.append(int(found.ids[place]))
        left &= found["site"] != found["site"][place]
    ranked = texts.ranked + texts.in_order(texts.retrieval.fetch(ids))
    return sorted(ranked, key=lambda each: (-each.score.total, each.match.entry.id))


def _newest_of_each(texts: TextSearch, shown: list[int], cursor: Cursor | None) -> Iterator[Placed]:
    """In the order of their newest matches, which are known only once those before them have been turned down."""
    found, after = (
        texts.selection,
        texts.resumed((cursor.value, cursor.id) if cursor and cursor.stage == "age" else (-1, 0)),
    )
    places = found.least(texts.ages, len(found), _beyond(texts, shown))
    sites, is_ahead = found["site"][places], texts.following(after)[places]
    waiting: list[Placed] = []
    for first in np.sort(np.unique(sites, return_index=True)[1]):
        waiting.sort(key=_order)
        while waiting and _order(waiting[0]) < (texts.ages[places[first]], found.ids[places[first]]):
            yield waiting.pop(0)
        own = sites == sites[first]
        newest = next(texts.read(places[own], READ_AT_ONCE), None) if is_ahead[own].any() else None
        if newest and (newest[0], newest[1].entry.id) > after:
            waiting.append(Placed(newest[1], "age", newest[0]))
    yield from sorted(waiting, key=_order)


def _order(placed: Placed) -> tuple[float, int]:
    return placed.key, placed.match.entry.id


def _count_others(texts: TextSearch, shown: Match) -> int:
    found, query = texts.selection, texts.retrieval.query
    ids = found.ids[texts.possible & (found["site"] == _site(shown))]
    others = ids[np.isin(ids, list(shown.ids), invert=True)]
    if _takes_reading(query):
        sample = others[:MOST_READ].tolist()
        distinct = {match.entry.id for match in texts.retrieval.fetch(sample)}
    else:
        sample = others[:MOST_COUNTED].tolist()
        copies = copies_among(
            each for each in texts.retrieval.index.links_from(sample) if each.other_source in query.sources
        )
        distinct = {min(copies.get(id, [id])) for id in sample}
    return round(len(distinct) * len(others) / len(sample)) if sample else 0


def _takes_reading(query: Query) -> bool:
    asked = query.asked
    is_confined = query.box or query.areas or query.radius is not None or query.text_radius is not None
    return bool(is_confined or asked.when or asked.quoted or asked.excluded or asked.status or query.unfinished)
