"""A text's words as terms. The index keeps them, as search has no time to take long texts apart again."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, KeysView, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from server.catalog.records import Record
from server.language.pieces import pieces_of, words_by_piece
from server.language.stems import stem_in

PROSE = "~"
CHARACTERS_READ = 100_000
REMEMBERED = 256
SIGNPOST_EVERY = 16  # words

Numbers = NDArray[np.integer]
_GAP = re.compile("[ \n]")
_decode = msgspec.msgpack.Decoder(tuple[bytes, str, bytes, bytes]).decode


class Parts(NamedTuple):
    terms: dict[str, int]  # numbered in order. Unlike a list or a set, this costs the garbage collector nothing
    sequence: Numbers  # for each word of the text, its term's number
    signposts: Numbers  # for every few words, the character at which it starts, or a little before


class Body:
    def __init__(self, text: str, language: str) -> None:
        self._text, self._language = text, language

    @cached_property
    def parts(self) -> Parts:
        pieces = pieces_of(self._text)
        by_piece = words_by_piece(pieces)
        words = list(chain.from_iterable(by_piece))
        stems: dict[str, int] = {}
        numbers = {word: stems.setdefault(stem_in(self._language, word), len(stems)) for word in dict.fromkeys(words)}
        sequence = np.fromiter(map(numbers.__getitem__, words), _type_for(len(stems)), len(words))
        lengths, counts = (np.fromiter(map(len, each), np.int32, len(pieces)) for each in (pieces, by_piece))
        starts = np.repeat(np.cumsum(lengths + 1, dtype=np.int32) - lengths - 1, counts)
        return Parts(
            {PROSE + stem: number for stem, number in stems.items()}, sequence, starts[::SIGNPOST_EVERY].copy()
        )

    @property
    def terms(self) -> KeysView[str]:
        return self.parts.terms.keys()

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(dict(zip(self.parts.terms, np.bincount(self.parts.sequence).tolist(), strict=True)))

    @property
    def length(self) -> int:
        return len(self.parts.sequence)

    def positions(self, term: str) -> Numbers:
        """Counted in words."""
        if term not in self.terms:
            return np.empty(0, np.intp)
        return np.equal(self.parts.sequence, self.parts.terms[term]).nonzero()[0]

    def has_pair(self, first: str, second: str) -> bool:
        if first not in self.terms or second not in self.terms:
            return False
        terms, sequence, _ = self.parts
        return bool(((sequence[:-1] == terms[first]) & (sequence[1:] == terms[second])).any())

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Characters that hold these words and a few more. No word is cut."""
        signposts = self.parts.signposts
        start, after = max(first, 0) // SIGNPOST_EVERY, last // SIGNPOST_EVERY + 1
        gap = _GAP.search(self._text, signposts[after]) if after < len(signposts) else None
        return int(signposts[start]), gap.start() if gap else len(self._text)

    @property
    def is_taken_apart(self) -> bool:
        return "parts" in vars(self)

    def packed(self) -> bytes:
        terms, sequence, signposts = self.parts
        return msgspec.msgpack.encode((self._digest(), " ".join(terms), sequence.data, signposts.data))

    def unpack(self, packed: bytes) -> None:
        """Unless that was packed from another text, as the index may lag behind the catalogue."""
        digest, joined, sequence, signposts = _decode(packed)
        if digest == self._digest():
            terms = dict(zip(joined.split(), count()))
            self.parts = Parts(
                terms, np.frombuffer(sequence, _type_for(len(terms))), np.frombuffer(signposts, np.int32)
            )

    def _digest(self) -> bytes:
        return hashlib.sha256(f"{self._language} {self._text}".encode(errors="replace")).digest()[:8]


def body_of(record: Record) -> Body:
    return _body_of(record.text[:CHARACTERS_READ], record.language)


_body_of = lru_cache(maxsize=REMEMBERED)(Body)


def has_run(packed: bytes, run: Sequence[Collection[str]]) -> bool:
    """Whether a term of each group follows one of the group before. This is quicker than unpacking."""
    _, joined, stored, _ = _decode(packed)
    joined = f" {joined} "
    sequence = np.frombuffer(stored, _type_for(joined.count(" ") - 1))
    fits = np.ones(max(len(sequence) - len(run) + 1, 0), bool)
    for offset, group in enumerate(run):
        has_one = np.zeros_like(fits)
        for term in group:
            if (found := joined.find(f" {term} ")) >= 0:
                has_one |= sequence[offset : offset + len(fits)] == joined.count(" ", 0, found)
        fits &= has_one
    return bool(fits.any())


def _type_for(terms: int) -> np.dtype[np.integer]:
    return np.min_scalar_type(terms)
