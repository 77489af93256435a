"""Takes a long text apart between its spaces. Most of the pieces have been seen before, which makes that quick."""

import re
import sys
from collections.abc import Iterable
from itertools import chain

from server.language.tokens import words_of_prose

MOST_REMEMBERED = 100_000
LONGEST_REMEMBERED = 60  # characters
_LONG_NUMBER = re.compile(r"\d(?:\W?\d){4}")  # there is no end of ids, dates and amounts, and few come twice
_AROUND_A_WORD = '.,;:!?()"'


def pieces_of(text: str) -> list[str]:
    """Each was followed by one character, so their lengths tell where they stood."""
    return text.replace("\n", " ").split(" ")


def words_by_piece(pieces: Iterable[str]) -> list[tuple[str, ...]]:
    return list(map(_remembered.__getitem__, pieces))


def words_of_long(text: str) -> tuple[str, ...]:
    """The same as `words_of_prose`."""
    return tuple(chain.from_iterable(words_by_piece(text.split())))


class _Remembered(dict[str, tuple[str, ...]]):
    """Emptied when it is full. It is asked for every word of every text, where `lru_cache` takes twice as long."""

    def __missing__(self, piece: str) -> tuple[str, ...]:
        bare = piece.strip(_AROUND_A_WORD)
        words = (sys.intern(bare.lower()),) if bare.isascii() and bare.isalpha() else words_of_prose(piece)
        if len(self) >= MOST_REMEMBERED:
            self.clear()
        if len(piece) <= LONGEST_REMEMBERED and not _LONG_NUMBER.search(piece):
            self[piece] = words
        return words


_remembered = _Remembered()
