"""Which texts have a term, and how often, as arrays."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from server.index.bodies import Numbers
from server.index.prose import Prose

# `before` and `after` have the bit of each term that stands there somewhere in the text.
POSTING = np.dtype(
    [("text", "u2"), ("in_title", "u1"), ("in_links", "u1"), ("in_text", "u1"), ("before", "u2"), ("after", "u2")]
)
MOST_TEXTS = 2**16
MOST_USES = 2**8 - 1
BITS = 16
Postings = NDArray[np.void]


def bit_of(term: str) -> int:
    return 1 << zlib.crc32(term.encode()) % BITS


class Inverter:
    """Takes texts one by one, numbers them from 0, and gives each term's postings."""

    def __init__(self) -> None:
        self._numbers = defaultdict[str, int](count().__next__)
        self._labels: list[Numbers] = []
        self._fields: tuple[list[Numbers], ...] = ([], [], [])

    def add(self, prose: Prose, labels: Iterable[str]) -> None:
        """A label is a term that stands nowhere in particular."""
        terms, sequence, _ = prose.body.parts
        own = (self._numbered(prose.title), self._numbered(prose.links), self._numbered(terms)[sequence])
        for field, numbers in zip(self._fields, own, strict=True):
            field.append(numbers)
        self._labels.append(self._numbered(labels))

    def inverted(self) -> Iterator[tuple[str, bytes]]:
        terms = list(self._numbers)
        bits = np.fromiter(map(bit_of, terms), np.uint16, len(terms))
        parts = [*self._fields, self._labels]
        used = np.concatenate([numbers for part in parts for numbers in part])
        lengths = np.array([list(map(len, part)) for part in parts])
        texts = np.repeat(np.tile(np.arange(len(self._labels), dtype=np.uint16), len(parts)), lengths.ravel())
        fields = np.repeat(np.arange(len(parts), dtype=np.uint8), lengths.sum(axis=1))
        # The words at the ends of neighbouring texts pass for neighbours, which is one more rare false alarm.
        before, after = (np.where(fields < len(self._fields), np.roll(bits[used], by), ~np.uint16(0)) for by in (1, -1))

        keys = used.astype(np.int64) * MOST_TEXTS + texts
        order = keys.argsort()
        keys, fields = keys[order], fields[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        postings = np.empty(len(firsts), POSTING)
        postings["text"] = keys[firsts] % MOST_TEXTS
        for field, name in enumerate(("in_title", "in_links", "in_text")):
            postings[name] = np.add.reduceat(fields == field, firsts, dtype=np.int32).clip(max=MOST_USES)
        for name, neighbours in (("before", before), ("after", after)):
            postings[name] = np.bitwise_or.reduceat(neighbours[order], firsts)
        return by_term(terms, postings, np.bincount(keys[firsts] // MOST_TEXTS).cumsum())

    def _numbered(self, terms: Iterable[str]) -> Numbers:
        return np.fromiter(map(self._numbers.__getitem__, terms), np.int32)


def by_term(terms: Iterable[str], postings: Postings, ends: Numbers) -> Iterator[tuple[str, bytes]]:
    """Cuts postings that lie term after term. Terms without any are left out."""
    whole, cuts = postings.tobytes(), pairwise([0, *(ends * POSTING.itemsize).tolist()])
    return ((term, whole[start:end]) for term, (start, end) in zip(terms, cuts, strict=True) if start < end)
