"""How well search ranks texts, on Cleverdon's Cranfield collection and beside plain BM25."""

import heapq
import math
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from benchmarks.checks import needs
from benchmarks.figures import Figure
from benchmarks.in_process import figures_of, print_figures, store
from benchmarks.running import SAMPLES
from server.catalog.records import Record
from server.common.errors import Refusal
from server.language.phrasebook import phrasebook
from server.language.tokens import stem, words_of_prose

FOLDER = SAMPLES / "text/cranfield"
DEPTH = 10
K1, B = 1.2, 0.75

Ranker = Callable[[str], list[int]]


def cranfield(folder: Path) -> Iterator[Figure]:
    needs(FOLDER)
    return figures_of("benchmarks.cranfield", folder / "cranfield")


def _entries(name: str) -> list[dict[str, str]]:
    """Each with its fields by their letters."""
    entries = re.split(r"(?m)^\.I \d+\s*", (FOLDER / name).read_text())[1:]
    fields = (re.split(r"(?m)^\.([TABW])\s*$", entry)[1:] for entry in entries)
    return [{key: " ".join(text.split()) for key, text in zip(each[::2], each[1::2], strict=True)} for each in fields]


def _gains() -> dict[int, dict[int, int]]:
    """By the query's position. Grade 1 is the most relevant, and 4 the least."""
    gains = defaultdict[int, dict[int, int]](dict)
    for line in (FOLDER / "cranqrel").read_text().splitlines():
        query, document, grade = map(int, line.split())
        if 1 <= grade <= 4:
            gains[query][document] = 5 - grade
    return gains


def ndcg(ranking: Sequence[int], gains: Mapping[int, int]) -> float:
    def discounted(found: Sequence[int]) -> float:
        return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(found[:DEPTH]))

    return discounted([gains.get(each, 0) for each in ranking]) / discounted(sorted(gains.values(), reverse=True))


def bm25(texts: Mapping[int, str], terms_of: Callable[[str], Sequence[str]]) -> Ranker:
    counts = {number: Counter(terms_of(text)) for number, text in texts.items()}
    usual = statistics.mean(each.total() for each in counts.values())
    postings = defaultdict[str, dict[int, float]](dict)
    for number, own in counts.items():
        stretch = K1 * (1 - B + B * own.total() / usual)
        for term, count in own.items():
            postings[term][number] = count / (count + stretch)

    def rank(query: str) -> list[int]:
        scores = defaultdict[int, float](float)
        for having in (postings[term] for term in terms_of(query)):
            rarity = math.log(1 + (len(texts) - len(having) + 0.5) / (len(having) + 0.5))
            for number, weight in having.items():
                scores[number] += rarity * weight
        return heapq.nlargest(DEPTH, scores, key=scores.__getitem__)

    return rank


def _stems(text: str) -> list[str]:
    return [stem(word) for word in words_of_prose(text) if word not in phrasebook().idle]


def _search(query: str) -> list[int]:
    """Through the parser and all. A query that it refuses as too long finds nothing."""
    from server.accounts.viewers import Viewer
    from server.search.engine import search
    from server.search.query import Request

    try:
        page = search(Request(text=query, kinds=frozenset({"page"}), limit=DEPTH), Viewer.ANONYMOUS)
    except Refusal:
        return []
    return [int(result.match.entry.record.source_id) for result in page.results]


@contextmanager
def _expanding_up_to(words: int) -> Iterator[None]:
    """Search itself expands only short queries, and few of Cranfield's are."""
    from server.search import text_ways

    with mock.patch.object(text_ways, "LONGEST_WITH_SYNONYMS", words):
        text_ways.notions_of.cache_clear()
        yield
    text_ways.notions_of.cache_clear()


def measure() -> Iterator[Figure]:
    from server.search.parse import MAX_WORDS

    documents, gains = dict(enumerate(_entries("cran.all.1400"), 1)), _gains()
    queries = {number: entry["W"] for number, entry in enumerate(_entries("cran.qry"), 1)}
    # Each abstract starts with its title.
    store(
        "cranfield",
        (
            Record(str(number), "page", each["T"], text=each["W"].removeprefix(each["T"]), language="en")
            for number, each in documents.items()
        ),
    )
    abstracts = {number: each["W"] for number, each in documents.items()}

    def quality(rank: Ranker) -> list[float]:
        return [ndcg(rank(query), gains[number]) for number, query in queries.items()]

    plain, stemmed = (quality(bm25(abstracts, terms_of)) for terms_of in (words_of_prose, _stems))
    started, own = time.process_time(), quality(_search)
    yield Figure("Cranfield: search, CPU time a query", 1000 * (time.process_time() - started) / len(queries), "ms")
    with _expanding_up_to(0):
        off = quality(_search)
    with _expanding_up_to(MAX_WORDS):
        forced = quality(_search)
    least = math.ceil(10_000 * statistics.mean(plain)) / 100
    yield Figure("nDCG@10: plain BM25", least, "%")
    yield Figure("nDCG@10: BM25, stems and stop words", 100 * statistics.mean(stemmed), "%")
    yield Figure("nDCG@10: search, expansion on", 100 * statistics.mean(own), "%", at_least=least)
    yield Figure("nDCG@10: search, expansion off", 100 * statistics.mean(off), "%", at_least=least)
    yield Figure("nDCG@10: search, long queries expanded too", 100 * statistics.mean(forced), "%")


if __name__ == "__main__":
    print_figures(measure)
