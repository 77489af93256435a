"""Tells whether two texts are the same piece, such as one press release under two sites' boilerplate.

A fingerprint keeps the smallest hashes of a text's runs of words. Those are a fair sample of any text that shares
them, so two fingerprints show how much of the shorter text lies in the longer.
"""

import zlib
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from server.language.pieces import words_of_long

CHARACTERS_READ = 20_000
RUN = 3  # words
SAMPLE_SIZE = 128
LEAST_SAMPLE = 6  # with fewer runs to compare, only equal texts are the same
LEAST_SHARED = 0.6
LEAD_WORDS, OPENING_WORDS = 40, 120
KEYS_OF_A_PART = 4
SHORTEST_STORY = 20  # words. Under a shorter text, the whole title is the news.
SHORTEST_FACT = 3  # letters


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    """At most about 2 KB as JSON or MessagePack, and equal on every machine."""

    keys: tuple[int, ...]  # 32-bit. Store them in an indexed column: texts that share none are not worth comparing.
    sample: tuple[int, ...]  # ascending
    facts: frozenset[int]  # the title's numbers, and its words that the lead repeats
    opening: frozenset[int]


def fingerprint(title: str, text: str = "") -> Fingerprint:
    heading, body = (words_of_long(part[:CHARACTERS_READ]) for part in (title, text))
    runs = _runs(heading + body if len(body) < RUN + LEAST_SAMPLE else body)
    sample = np.sort(np.fromiter(set(runs), np.uint32))[:SAMPLE_SIZE].tolist()
    # A feed that carries only the lead shares few of the whole text's smallest hashes.
    keys = {*sample[:KEYS_OF_A_PART], *sorted(set(runs[:LEAD_WORDS]))[:KEYS_OF_A_PART]}
    keys.update([_hash(heading)] if heading else [])
    lead = set(body[:LEAD_WORDS] if len(body) >= SHORTEST_STORY else heading)
    facts = (word for word in heading if word.isdigit() or (word in lead and len(word) >= SHORTEST_FACT))
    opening = _short_hashes(heading[:LEAD_WORDS] + body[:OPENING_WORDS])
    signed = tuple(sorted(key - 2**31 for key in keys))  # as databases' integers are
    return Fingerprint(signed, tuple(sample), _short_hashes(facts) & opening, opening)


def are_near_duplicates(one: Fingerprint, other: Fingerprint) -> bool:
    """Two warnings from one template are not, if what their titles single out differs."""
    if not (one.sample and other.sample and one.facts <= other.opening and other.facts <= one.opening):
        return False
    full = [each.sample[-1] for each in (one, other) if len(each.sample) == SAMPLE_SIZE]
    ours, theirs = ({run for run in each.sample if not full or run <= min(full)} for each in (one, other))
    smaller = min(len(ours), len(theirs))
    return ours == theirs if smaller < LEAST_SAMPLE else len(ours & theirs) >= LEAST_SHARED * smaller


def _runs(text: Sequence[str]) -> list[int]:
    if 0 < len(text) < RUN:
        return [_hash(text)]
    runs = zip(*(text[start:] for start in range(RUN)), strict=False)
    return list(map(zlib.crc32, map(str.encode, map(" ".join, runs))))


def _hash(run: Sequence[str]) -> int:
    return zlib.crc32(" ".join(run).encode())


def _short_hashes(text: Iterable[str]) -> frozenset[int]:
    return frozenset(zlib.crc32(word.encode()) & 0xFFFF for word in text)
