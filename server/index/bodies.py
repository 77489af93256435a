"""A text's words as terms. The index keeps them, as search has no time to take long texts apart again."""

import hashlib
import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import chain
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
    terms: list[str]  # each once
    sequence: Numbers  # for each word of the text, where its term is among those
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
        return Parts([PROSE + stem for stem in stems], sequence, starts[::SIGNPOST_EVERY].copy())

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.parts.terms)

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
        return np.equal(self.parts.sequence, self.parts.terms.index(term)).nonzero()[0]

    def has_pair(self, first: str, second: str) -> bool:
        if first not in self.terms or second not in self.terms:
            return False
        terms, sequence, _ = self.parts
        return bool(((sequence[:-1] == terms.index(first)) & (sequence[1:] == terms.index(second))).any())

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
            terms = joined.split()
            self.parts = Parts(
                terms, np.frombuffer(sequence, _type_for(len(terms))), np.frombuffer(signposts, np.int32)
            )

    def _digest(self) -> bytes:
        return hashlib.sha256(f"{self._language} {self._text}".encode(errors="replace")).digest()[:8]


def body_of(record: Record) -> Body:
    return _body_of(record.text[:CHARACTERS_READ], record.language)


_body_of = lru_cache(maxsize=REMEMBERED)(Body)


def _type_for(count: int) -> np.dtype[np.integer]:
    return np.min_scalar_type(count)
