"""What a site's links say about its pages: their rank, and what they are called."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from server.sources.site.pages import Pages

DAMPING, ROUNDS = 0.85, 40
TENFOLDS_TO_THE_TOP = 2  # a page with a hundred times the usual rank has all the prominence there is
STEPS = 20  # prominence is rounded, so that one new link does not change every page
MOST_TEXTS = 5
MOST_TARGETS_OF_A_TEXT = 8  # "more" and "next" lead anywhere, in any language
MOST_HOPS = 10
_NO_NAME = re.compile(r"[\W\d_]*+((click |read )?(here|more)|https?://\S+)?\W*", re.I)


class LinkGraph:
    def __init__(self, pages: Pages) -> None:
        self._pages, self._numbers = pages, {key: number for number, key in enumerate(pages)}
        self._from, self._to = array("i"), array("i")
        self._texts = defaultdict[str, Counter[str]](Counter)  # by target
        self._linked: set[str] = set()

    def add(self, key: str, links: Sequence[tuple[str, str]]) -> None:
        self._linked.update(target for target, _ in links)
        if self._pages[key].state == "copy":
            return
        named = {(self._end_of(target), text) for target, text in links if target in self._pages}
        targets = {self._numbers[target] for target, _ in named if target != key}
        self._from.extend([self._numbers[key]] * len(targets))
        self._to.extend(targets)
        for target, text in named:
            if text and target != key:
                self._texts[target][text] += 1

    def is_linked(self, key: str) -> bool:
        return key in self._linked

    def prominences(self) -> dict[str, float]:
        """By PageRank, against the rank of the average indexed page."""
        size, sources, targets = len(self._numbers), np.asarray(self._from), np.asarray(self._to)
        start = np.array([page.state == "indexed" for page in self._pages.values()], float)
        share, rank = 1 / np.maximum(np.bincount(sources, minlength=size), 1), start
        for _ in range(ROUNDS):
            rank = (1 - DAMPING) * start + DAMPING * np.bincount(targets, (rank * share)[sources], size)
        usual = (rank * start).sum() / max(start.sum(), 1) or 1
        scaled = np.minimum(np.log10(1 + rank / usual) / TENFOLDS_TO_THE_TOP, 1)
        return dict(zip(self._numbers, (np.round(scaled * STEPS) / STEPS).tolist(), strict=True))

    def names(self) -> dict[str, tuple[str, ...]]:
        """The most usual first."""
        targets = Counter(text for texts in self._texts.values() for text in texts)
        telling = {
            text for text, count in targets.items() if count <= MOST_TARGETS_OF_A_TEXT and not _NO_NAME.fullmatch(text)
        }
        return {
            key: tuple(sorted(filter(telling.__contains__, texts), key=lambda text: (-texts[text], text))[:MOST_TEXTS])
            for key, texts in self._texts.items()
        }

    def _end_of(self, key: str) -> str:
        """A link to a copy or a redirect is one to the page itself."""
        for _ in range(MOST_HOPS):
            if (onward := self._pages[key].same_as) not in self._pages:
                break
            key = onward
        return key
