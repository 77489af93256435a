"""What a process remembers of the texts. It asks OpenSearch only for what was written since it last looked.

Ranking wants arrays over every candidate, which are too many to fetch anew for each search.
"""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from server.common.batches import batches
from server.index.bodies import Numbers
from server.index.opensearch.documents import BUCKETS, USE, code_of
from server.index.opensearch.reader import LARGEST_PAGE, Hit, Reader, Search, all_of, among, between
from server.index.postings import POSTING, Postings
from server.index.selection import FACTS, Floats, Listed

# A posting takes 17 bytes. Beyond both limits, the terms that were asked for longest ago are forgotten.
MOST_POSTINGS, MOST_POSTINGS_A_TEXT = 4_000_000, 30
POSTINGS_TO_A_TERM = 25  # what a term itself takes up
_NO_FACTS = np.full(len(FACTS), np.nan).tobytes()
_ID = FACTS.index("id")


class Table(NamedTuple):
    """A row for each text, in the order of the ids."""

    ticket: int  # it has every write up to this one
    ids: Numbers
    tickets: Numbers
    facts: Floats  # by fact and row

    def rows_of(self, ids: Numbers) -> Numbers:
        """-1 for one that it lacks."""
        if not len(self.ids):
            return np.full(len(ids), -1)
        rows = self.ids.searchsorted(ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[rows] == ids, rows, -1)


class _Uses(NamedTuple):
    ticket: int
    ids: Numbers
    postings: Postings


_NO_IDS = np.empty(0, np.int64)
_UNKNOWN = _Uses(-1, _NO_IDS, np.empty(0, POSTING))


class Recollection:
    """Of one generation, for all threads. None waits for another's request, so two may fetch the same."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._table = Table(-1, _NO_IDS, _NO_IDS, np.empty((len(FACTS), 0)))
        self._uses, self._postings, self._lock = OrderedDict[str, _Uses](), 0, threading.Lock()

    def table(self, ticket: int) -> Table:
        if (table := self._table).ticket < ticket:
            query = all_of(among("shelves", ["text"]), between("ticket", gt=table.ticket))
            table = _with(table._replace(ticket=ticket), self._reader.hits(Search(query, ["id", "ticket"], ["facts"])))
            self._table = max(table, self._table, key=lambda each: each.ticket)
        return table

    def listed(self, table: Table, terms: Collection[str]) -> dict[str, Listed]:
        known = {term: self._uses.get(term, _UNKNOWN) for term in terms}
        known |= self._brought_up_to(table, {term: uses for term, uses in known.items() if uses.ticket < table.ticket})
        self._remember(known, max(MOST_POSTINGS, MOST_POSTINGS_A_TEXT * len(table.ids)))
        listed = {}
        for term, (_, ids, postings) in known.items():
            rows = table.rows_of(ids)
            if (is_there := rows >= 0).any():
                listed[term] = Listed(rows, postings) if is_there.all() else Listed(rows[is_there], postings[is_there])
        return listed

    def _brought_up_to(self, table: Table, behind: dict[str, _Uses]) -> dict[str, _Uses]:
        newest, asked = table.tickets.max(initial=-1) if behind else -1, defaultdict[tuple[int, int], list[str]](list)
        for term, uses in behind.items():
            if uses.ticket < newest:
                asked[uses.ticket, code_of(term) % BUCKETS].append(term)
        searches = [
            Search(all_of(among("text_terms", terms), between("ticket", gt=ticket)), fields=[f"uses_{bucket}"])
            for (ticket, bucket), terms in asked.items()
        ]
        found = {term: uses._replace(ticket=table.ticket) for term, uses in behind.items()}
        for terms, search, hits in zip(asked.values(), searches, self._reader.each(searches), strict=True):
            ids, fresh = _uses_in(hits, search.fields[0])
            for term in terms:
                old, is_its = behind[term], fresh["term"] == code_of(term)
                rows = table.rows_of(old.ids)
                kept = (rows >= 0) & (table.tickets[rows] <= old.ticket) & np.isin(old.ids, ids[is_its], invert=True)
                postings = np.concatenate([old.postings[kept], fresh["posting"][is_its]])
                found[term] = _Uses(table.ticket, np.concatenate([old.ids[kept], ids[is_its]]), postings)
        return found

    def _remember(self, known: dict[str, _Uses], most: int) -> None:
        with self._lock:
            for term, uses in known.items():
                if earlier := self._uses.pop(term, None):
                    self._postings -= len(earlier.ids) + POSTINGS_TO_A_TERM
                self._uses[term] = uses
                self._postings += len(uses.ids) + POSTINGS_TO_A_TERM
            while self._postings > most:
                self._postings -= len(self._uses.popitem(last=False)[1].ids) + POSTINGS_TO_A_TERM


def _with(table: Table, hits: Iterable[Hit]) -> Table:
    """A hit without facts is no text any more."""
    numbers, blobs = [], []
    for page in batches(hits, LARGEST_PAGE):
        numbers.append(np.array([hit.sort for hit in page]))
        blobs.append(b"".join(hit["facts"] if hit.fields else _NO_FACTS for hit in page))
    if not numbers:
        return table
    (ids, tickets), facts = np.concatenate(numbers).T, np.frombuffer(b"".join(blobs)).reshape(-1, len(FACTS)).T
    is_left = np.concatenate([np.isin(table.ids, ids, invert=True), ~np.isnan(facts[_ID])])
    ids = np.concatenate([table.ids, ids])
    rows = is_left.nonzero()[0]
    rows = rows[ids[rows].argsort(kind="stable")]
    facts = np.concatenate([table.facts, facts], axis=1).take(rows, axis=1)
    return Table(table.ticket, ids[rows], np.concatenate([table.tickets, tickets])[rows], facts)


def _uses_in(hits: Iterable[Hit], field: str) -> tuple[Numbers, Postings]:
    """Of all the terms in the bucket, each with its text's id."""
    blobs = {hit.sort[0]: hit[field] for hit in hits}
    ids = np.fromiter(blobs, np.int64).repeat(np.fromiter(map(len, blobs.values()), int) // USE.itemsize)
    return ids, np.frombuffer(b"".join(blobs.values()), USE)
