"""The right answers among the generated places, by brute force."""

import pickle
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import generated
from benchmarks.asking import PREFIX_LENGTH, WANTED, Ask

EARTH_RADIUS = 6_371_009
# This and the peers measure on a sphere, which is up to half a percent off the ellipsoid, and OpenSearch rounds.
SLACK, SLACK_METRES = 1.01, 0.1
_NONE = np.array([], np.int32)


class Expected(NamedTuple):
    size: int
    surely: frozenset[int]  # among the nearest ten, however that is measured
    possibly: frozenset[int]

    def is_nearest(self, answer: Sequence[int]) -> bool:
        """In any order."""
        return len(set(answer)) == self.size and self.surely <= set(answer) <= self.possibly

    def is_relevant(self, answer: Sequence[int]) -> bool:
        """Whether it has any of the nearest ten. Ranking may put a whole name, a famous place or a town first."""
        return not self.possibly or not self.possibly.isdisjoint(answer)


class Truth(NamedTuple):
    vectors: np.ndarray  # from the Earth's centre, by a place's number
    having: dict[str, np.ndarray]  # the numbers of those with a tag, a word or a prefix

    @classmethod
    def kept_in(cls, folder: Path, count: int) -> "Truth":
        if not (path := folder / f"truth-{count}.pickle").exists():
            positions, having = np.zeros((count + 1, 2)), defaultdict[str, list[int]](list)
            for number, place in generated.numbered(count):
                positions[number] = place.position
                words = place.name.lower().split()
                for term in {place.tag, *words, *(word[:PREFIX_LENGTH] for word in words)}:
                    having[term].append(number)
            arrays = {term: np.array(numbers, np.int32) for term, numbers in having.items()}
            path.write_bytes(pickle.dumps((_vectors(positions), arrays)))
        return cls(*pickle.loads(path.read_bytes()))

    def expected(self, ask: Ask) -> Expected:
        matching, *others = (self.having.get(term, _NONE) for term in (ask.word, ask.prefix, ask.tag) if term)
        for other in others:
            matching = matching[np.isin(matching, other, kind="table")]
        if len(matching) <= WANTED:
            return Expected(len(matching), frozenset(matching.tolist()), frozenset(matching.tolist()))
        steps = self.vectors.take(matching, axis=0) - _vectors(np.array([ask.near]))
        metres = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        tenth = np.partition(metres, WANTED - 1)[WANTED - 1]
        surely, possibly = metres < tenth / SLACK - SLACK_METRES, metres <= tenth * SLACK + SLACK_METRES
        return Expected(WANTED, frozenset(matching[surely].tolist()), frozenset(matching[possibly].tolist()))


def _vectors(positions: np.ndarray) -> np.ndarray:
    lon, lat = np.radians(positions).T
    across = EARTH_RADIUS * np.cos(lat)
    return np.column_stack([across * np.cos(lon), across * np.sin(lon), EARTH_RADIUS * np.sin(lat)])
