"""The texts' postings stay right through additions, changes, removals and merges."""

import math
import random
from contextlib import closing

import pytest

from server.catalog.records import Entry, Record
from server.index import segments
from server.index.selection import Bounds
from server.index.sqlite import SqliteIndex
from server.language.pieces import words_of_long
from server.language.tokens import words_of_prose

WORDS = ["zorp", "blick", "quux", "fnord", "wug"]
ANYWHERE = Bounds(0, -math.inf)


@pytest.fixture
def index(tmp_path):
    with closing(SqliteIndex(tmp_path / "index.sqlite", create=True)) as opened:
        opened._database.execute("PRAGMA synchronous=OFF")
        yield opened


def entry(id, words):
    return Entry(id, 1, Record(str(id), "page", text=" ".join(words)))


def uses(index, word):
    found = index.texts.select([(frozenset({f"~{word}"}),)], ANYWHERE)
    rows, postings = found.uses(f"~{word}") or ([], {"in_text": []})
    assert found.frequency(f"~{word}") == len(found)
    return dict(zip(found.ids[rows], postings["in_text"], strict=True))


def test_the_postings_are_those_of_the_texts_that_are_left(index, monkeypatch):
    monkeypatch.setattr(segments, "MERGED_BYTES", 100)
    monkeypatch.setattr(segments, "MOST_TEXTS", 30)
    chance, texts = random.Random(1), {}
    for step in range(150):
        ids = chance.sample(range(1, 120), chance.choice([1, 2, 2, 12]))
        removed, written = ids[1::3], {id: chance.choices(WORDS, k=chance.randrange(6)) for id in ids[::3] + ids[2::3]}
        index.update([entry(*each) for each in written.items()], removed)
        texts = {id: words for id, words in (texts | written).items() if id not in removed}
        if step % 60 == 59:
            index.compact()
        word = chance.choice(WORDS)
        assert uses(index, word) == {id: words.count(word) for id, words in texts.items() if word in words}
    assert index.texts.size() == (len(texts), sum(map(len, texts.values())))
    index.update([], list(texts))
    assert index._database.execute("SELECT count(*) FROM segment_terms").fetchone() == (0,)


def test_texts_that_come_one_by_one_leave_few_segments(index):
    for id in range(1, 101):
        index.update([entry(id, WORDS)])
    assert index._database.execute("SELECT count(*) FROM segments").fetchone()[0] < 2 * segments.MERGED_AT_ONCE


def test_no_text_with_a_pair_of_words_is_ruled_out(index):
    chance = random.Random(2)
    texts = {id: chance.choices(WORDS, k=5) for id in range(1, 200)}
    index.update([entry(*each) for each in texts.items()])
    found = index.texts.select([()], ANYWHERE, ["~zorp", "~wug"])
    having = {id for id, words in texts.items() if "zorp wug" in " ".join(words)}
    assert having <= set(found.ids[found.may_follow(["~zorp"], ["~wug"])]) < set(texts)


def test_a_text_has_the_same_words_piece_by_piece():
    text = "L'Hermitage (5th floor),\u00a0\"Café\" don't\tU.S. 5a x_y 東京タワー Аптека… (plain). " + "long-" * 30
    assert words_of_long(text) == words_of_prose(text)
