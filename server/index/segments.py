"""The texts' postings and facts, in segments that are written once and merged as they pile up.

FTS5 hands over one row at a time, and takes half a second to rank 100,000. As arrays they take milliseconds.
"""

import heapq
import json
import math
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from server.index.bodies import Numbers
from server.index.connection import Connection
from server.index.postings import MOST_TEXTS, POSTING, Postings, by_term
from server.index.selection import FACTS, Flags, Floats, Listed

SCHEMA = """
CREATE TABLE segments (segment INTEGER PRIMARY KEY, texts INTEGER, removed INTEGER);
CREATE TABLE segment_facts (segment INTEGER PRIMARY KEY, facts BLOB);
CREATE TABLE segment_terms (segment INTEGER, term TEXT, postings BLOB, UNIQUE (segment, term));
CREATE TABLE segment_texts (resource INTEGER PRIMARY KEY, segment INTEGER, number INTEGER);
-- The texts that were removed.
CREATE TABLE segment_gaps (segment INTEGER, number INTEGER, PRIMARY KEY (segment, number)) WITHOUT ROWID;
"""
MERGED_AT_ONCE = 8  # segments of about one size
MERGED_BYTES = 4_000_000  # in memory at a time
LARGEST_FACT = 2.0**64  # every other number read from noise is larger
_ID = FACTS.index("id")

_Row = tuple[str, int, bytes]


class Segment(NamedTuple):
    id: int  # random, so that it stands for the same texts in any index file
    texts: int
    removed: int

    @property
    def left(self) -> int:
        return self.texts - self.removed


class Snapshot(NamedTuple):
    """All segments end to end. A text's row is its place in them."""

    segments: tuple[Segment, ...]
    facts: Floats  # by fact and row
    is_left: Flags

    @property
    def starts(self) -> dict[int, int]:
        firsts = accumulate((each.texts for each in self.segments), initial=0)
        return {each.id: first for each, first in zip(self.segments, firsts, strict=False)}


class Segments:
    """The caller holds the transaction, also for reading."""

    _latest = Snapshot((), np.empty((len(FACTS), 0)), np.empty(0, bool))  # one for all threads

    def __init__(self, database: Connection) -> None:
        self._database = database

    def snapshot(self) -> Snapshot:
        latest, segments = Segments._latest, self._all()
        if latest.segments != segments:
            Segments._latest = latest = self._read(segments, latest)
        return latest

    def listed(self, snapshot: Snapshot, terms: Collection[str]) -> dict[str, Listed]:
        """Also for texts that were removed."""
        starts = snapshot.starts
        query = (
            "SELECT term, segment, postings FROM json_each(?) AS terms CROSS JOIN json_each(?) AS segments"
            " CROSS JOIN segment_terms ON segment = segments.value AND term = terms.value"
        )
        found = self._database.execute(query, (json.dumps(list(terms)), str(list(starts))))
        return {
            term: Listed(*self._checked(list(rows), starts, snapshot)[:2])
            for term, rows in groupby(found, itemgetter(0))
        }

    def remove(self, resources: Sequence[int]) -> None:
        query = "DELETE FROM segment_texts WHERE resource IN (SELECT value FROM json_each(?)) RETURNING segment, number"
        gaps = self._database.execute(query, (json.dumps(resources),)).fetchall()
        self._database.executemany("INSERT INTO segment_gaps VALUES (?, ?)", gaps)
        self._database.executemany(
            "UPDATE segments SET removed = removed + 1 WHERE segment = ?", (gap[:1] for gap in gaps)
        )

    def tidy(self) -> None:
        """Keeps the segments few, and the removed texts fewer than the rest."""
        for segment in self._all():
            if segment.removed > segment.left:
                self._merge([segment])
        while group := next(self._ripe(), None):
            self._merge(group)

    def compact(self) -> None:
        for group in _groups(self._all()):
            if len(group) > 1 or group[0].removed:
                self._merge(group)

    def _all(self) -> tuple[Segment, ...]:
        return tuple(map(Segment._make, self._database.execute("SELECT * FROM segments ORDER BY segment")))

    def _ripe(self) -> Iterator[list[Segment]]:
        by_size = defaultdict[int, list[Segment]](list)
        for segment in self._all():
            by_size[int(math.log(segment.left, MERGED_AT_ONCE))].append(segment)
        crowded = (alike for alike in by_size.values() if len(alike) >= MERGED_AT_ONCE)
        return (group for alike in crowded for group in _groups(alike) if len(group) > 1)

    def _read(self, segments: Sequence[Segment], earlier: Snapshot) -> Snapshot:
        """What the earlier one holds is not read again."""
        execute, starts = self._database.execute, earlier.starts
        facts, is_left = [earlier.facts[:, :0]], [earlier.is_left[:0]]
        for segment in segments:
            if (start := starts.get(segment.id)) is not None:
                facts.append(earlier.facts[:, start : start + segment.texts])
            else:
                (blob,) = execute("SELECT facts FROM segment_facts WHERE segment = ?", (segment.id,)).fetchone()
                facts.append(np.frombuffer(blob).reshape(len(FACTS), -1))
                if (np.isfinite(facts[-1]) & (abs(facts[-1]) > LARGEST_FACT)).any():
                    raise self._database.damaged()
            is_left.append(np.ones(segment.texts, bool))
            (gaps,) = execute(
                "SELECT json_group_array(number) FROM segment_gaps WHERE segment = ?", segment[:1]
            ).fetchone()
            is_left[-1][json.loads(gaps)] = False
        return Snapshot(tuple(segments), np.concatenate(facts, axis=1), np.concatenate(is_left))

    def add(self, facts: Floats, postings: Iterable[tuple[str, bytes]]) -> None:
        database, segment, resources = self._database, secrets.randbits(63), facts[_ID].astype(int).tolist()
        database.execute("INSERT INTO segments VALUES (?, ?, 0)", (segment, len(resources)))
        database.execute("INSERT INTO segment_facts VALUES (?, ?)", (segment, facts.tobytes()))
        database.executemany(f"INSERT INTO segment_terms VALUES ({segment}, ?, ?)", postings)
        database.executemany(f"REPLACE INTO segment_texts VALUES (?2, {segment}, ?1)", enumerate(resources))

    def _merge(self, segments: Sequence[Segment]) -> None:
        whole = self._read(segments, Segments._latest)
        if whole.is_left.any():
            self.add(whole.facts[:, whole.is_left], self._renumbered(whole))
        for table in ("segments", "segment_facts", "segment_terms", "segment_gaps"):
            self._database.executemany(f"DELETE FROM {table} WHERE segment = ?", [each[:1] for each in segments])

    def _renumbered(self, whole: Snapshot) -> Iterator[tuple[str, bytes]]:
        query = "SELECT term, segment, postings FROM segment_terms WHERE segment = ? ORDER BY term"
        starts, numbers = whole.starts, whole.is_left.cumsum() - 1
        for batch in _whole_terms(heapq.merge(*(self._database.execute(query, (id,)) for id in starts))):
            rows, postings, lengths = self._checked(batch, starts, whole)
            is_left = whole.is_left[rows]
            kept = postings.view(f"V{POSTING.itemsize}")[is_left].view(POSTING)
            kept["text"] = numbers[rows[is_left]]
            lasts = {term: position for position, (term, _, _) in enumerate(batch)}
            yield from by_term(lasts, kept, is_left.cumsum()[lengths.cumsum()[list(lasts.values())] - 1])

    def _checked(
        self, rows: Sequence[_Row], starts: dict[int, int], snapshot: Snapshot
    ) -> tuple[Numbers, Postings, Numbers]:
        joined = _joined(rows, starts)
        if joined[0].max() >= len(snapshot.is_left):
            raise self._database.damaged()
        return joined


def _joined(rows: Sequence[_Row], starts: dict[int, int]) -> tuple[Numbers, Postings, Numbers]:
    """The postings, each one's row in the snapshot, and how many came from each of `rows`."""
    postings = np.frombuffer(b"".join(row[2] for row in rows), POSTING)
    lengths = np.array([len(row[2]) for row in rows]) // POSTING.itemsize
    return np.repeat([starts[row[1]] for row in rows], lengths) + postings["text"], postings, lengths


def _whole_terms(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    batch, size = list[_Row](), 0
    for row in rows:
        if size > MERGED_BYTES and row[0] != batch[-1][0]:
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += len(row[0]) + len(row[2])
    if batch:
        yield batch


def _groups(segments: Iterable[Segment]) -> list[list[Segment]]:
    """Each fits into one segment."""
    groups: list[list[Segment]] = []
    for segment in sorted(segments, key=lambda each: each.left):
        if not groups or sum(each.left for each in groups[-1]) + segment.left > MOST_TEXTS:
            groups.append([])
        groups[-1].append(segment)
    return groups
