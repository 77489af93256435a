"""The part of a text that shows best why it was found."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from server.catalog.records import Record
from server.index.prose import CHARACTERS_READ, PROSE
from server.language.stems import stem_in
from server.language.tokens import UNSPACED, words
from server.search.query import Way

LENGTH = 220
LEAD_IN = 60  # before the first matched word
MOST_HITS = 200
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
    text = " ".join(record.text[:CHARACTERS_READ].split())
    hits = _hits(text, _matcher(ways, record.language)) if any(way.notions or way.words for way in ways) else []
    start = _start_before(text, _densest(hits)) if hits and len(text) > LENGTH else 0
    end = start + LENGTH
    if end < len(text) and (space := text.rfind(" ", end - LEAD_IN // 2, end + 1)) > 0:
        end = space
    before, after = ELLIPSIS * (start > 0), ELLIPSIS * (end < len(text))
    shift = len(before) - start
    marks = [(hit.start + shift, hit.end + shift) for hit in hits if start <= hit.start and hit.end <= end]
    return Snippet(before + text[start:end] + after, marks)


def _matcher(ways: Sequence[Way], language: str) -> Callable[[str], str | None]:
    wanted = {term for way in ways for notion in way.notions for term in notion.enough}
    wanted |= {term for way in ways for word in way.words for term in (*word.in_name, *word.elsewhere)}
    starts = tuple(word.text for way in ways for word in way.words if word.is_prefix)

    def matched(token: str) -> str | None:
        for word in words(token):
            if (term := PROSE + stem_in(language, word)) in wanted or word in wanted or word.startswith(starts):
                return term
        return None

    return matched


def _hits(text: str, matched: Callable[[str], str | None]) -> list[_Hit]:
    # Most of a text's words are repeats, and only its few matching pieces are worth taking apart.
    pieces = {piece for piece in set(text.split(" ")) if matched(piece)}
    hits, offset = list[_Hit](), 0
    for piece in text.split(" ") if pieces else ():
        if piece in pieces:
            found = ((token, matched(token[0])) for token in _TOKEN.finditer(piece))
            hits += [_Hit(offset + token.start(), offset + token.end(), word) for token, word in found if word]
        offset += len(piece) + 1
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
