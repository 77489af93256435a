"""The part of a text that shows best why it was found."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from server.catalog.records import Record
from server.index.bodies import PROSE, Numbers, body_of
from server.index.selection import Flags
from server.language.pieces import words_by_piece, words_of_long
from server.language.stems import stem_in
from server.language.tokens import UNSPACED
from server.search.query import Way

LENGTH = 220
LEAD_IN = 60  # before the first matched word
MOST_HITS = 200
PASSAGE_WORDS = 20  # about as many as follow the first matched word
WORDS_BEFORE, WORDS_AFTER = 12, 70  # enough to fill a snippet
ELLIPSIS = "…"
# Accents and vowel signs that are characters of their own belong to their word, as does an apostrophe inside it.
_LETTER = rf"(?:(?![{UNSPACED}])[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff])"
_TOKEN = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:['\u2019]{_LETTER}+)*")
_SENTENCE_START = re.compile(r"[.!?] |[\u3002\uff01\uff1f]")


class Snippet(NamedTuple):
    text: str
    marks: list[tuple[int, int]]  # in code points, without the end


class _Hit(NamedTuple):
    start: int
    end: int
    word: str  # the term by which it matched


def snippet_of(record: Record, ways: Sequence[Way]) -> Snippet:
    """Without a matched word in it, the text's beginning."""
    body = body_of(record)
    first = _best_passage(record, ways)
    opening, closing = body.span(first - WORDS_BEFORE, first + WORDS_AFTER) if body.length else (0, len(record.text))
    if first <= WORDS_BEFORE or len(record.text) <= LENGTH:
        opening = 0
    text = " ".join(record.text[opening:closing].split())
    hits = _hits(text, record, ways) if any(way.notions or way.words for way in ways) else []
    start = _start_before(text, _densest(hits)) if hits and (opening or len(text) > LENGTH) else 0
    end = start + LENGTH
    if end < len(text) and (space := text.rfind(" ", end - LEAD_IN // 2, end + 1)) > 0:
        end = space
    before, after = ELLIPSIS * (opening + start > 0), ELLIPSIS * (end < len(text) or closing < len(record.text))
    shift = len(before) - start
    marks = [(hit.start + shift, hit.end + shift) for hit in hits if start <= hit.start and hit.end <= end]
    return Snippet(before + text[start:end] + after, marks)


def _best_passage(record: Record, ways: Sequence[Way]) -> int:
    """The word from which the most of the query follows, as it was typed and side by side if possible."""
    body = body_of(record)
    has = body.terms.__contains__
    asked = {notion.own: notion.enough for way in ways for notion in way.notions}
    found = [
        (np.concatenate(list(map(body.positions, present))), bool(present & own))
        for own, enough in asked.items()
        if (present := frozenset(filter(has, own)) or frozenset(filter(has, enough)))
    ]
    if not found:
        return 0
    starts = np.sort(np.concatenate([positions for positions, _ in found]))
    points, previous = np.zeros(len(starts)), starts[:0]
    for positions, is_as_typed in found:
        positions.sort()
        # A word that is all over the text says little about where to look.
        points += _follows(positions, starts) * (1 + is_as_typed + 1 / len(positions))
        points += _follows(np.intersect1d(previous + 1, positions, assume_unique=True), starts)
        previous = positions
    return int(starts[points.argmax()])


def _follows(positions: Numbers, starts: Numbers) -> Flags:
    return positions.searchsorted(starts + PASSAGE_WORDS) > positions.searchsorted(starts)


def _hits(text: str, record: Record, ways: Sequence[Way]) -> list[_Hit]:
    wanted = {term for way in ways for notion in way.notions for term in notion.enough}
    wanted |= {term for way in ways for word in way.words for term in (*word.in_name, *word.elsewhere)}
    begun = tuple(word.text for way in ways for word in way.words if word.is_prefix)
    # Stemming is slow, and leaves the start of a word as it is.
    stems = (term[1:].rpartition("/")[2] for term in body_of(record).terms & wanted)
    starts = (*(stem[: min(max(len(stem) - 2, 1), 3)] for stem in stems), *filter(str.isalnum, wanted), *begun)

    def term_of(words: Sequence[str]) -> str | None:
        for word in words:
            if (term := PROSE + stem_in(record.language, word)) in wanted or word in wanted or word.startswith(begun):
                return term
        return None

    pieces, hits = text.split(" "), list[_Hit]()
    own = enumerate(words_by_piece(pieces))
    likely = {at: words for at, words in own for word in words if word.startswith(starts)}
    lengths = list(accumulate(map(len, pieces), initial=0))
    for at in (at for at, words in likely.items() if term_of(words)):
        offset = lengths[at] + at
        found = ((token, term_of(words_of_long(token[0]))) for token in _TOKEN.finditer(pieces[at]))
        hits += [_Hit(offset + token.start(), offset + token.end(), word) for token, word in found if word]
    return hits


def _densest(hits: list[_Hit]) -> _Hit:
    """The first hit of the stretch with the most different words, and the earliest of those."""

    def words_from(position: int) -> int:
        reach = hits[position].start + LENGTH - LEAD_IN * 3 // 2
        return len({hit.word for hit in hits[position : position + LENGTH] if hit.end <= reach})

    return hits[max(range(min(len(hits), MOST_HITS)), key=words_from)]


def _start_before(text: str, hit: _Hit) -> int:
    """That of its sentence if it is close, and else that of a word."""
    earliest = hit.start - LEAD_IN
    if earliest <= 0:
        return 0
    sentences = [found.end() for found in _SENTENCE_START.finditer(text, earliest, hit.start)]
    return sentences[-1] if sentences else text.find(" ", earliest, hit.start) + 1 or earliest
