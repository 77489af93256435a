"""Whether a record has some words in a row, or near each other. Of a long text only the likely passages are read."""

from collections.abc import Callable, Iterator

from server.catalog.records import Record
from server.index.bodies import PROSE, body_of
from server.index.prose import MOST_LINK_TEXTS, PROSE_KINDS
from server.language.pieces import words_of_long
from server.language.stems import stem_in
from server.language.tokens import words
from server.search.interpretation import Proximity, Words


def has_phrase(record: Record, quote: Proximity) -> bool:
    """Word for word, in its names, its text or a link to it."""
    links = map(words, record.link_texts[:MOST_LINK_TEXTS])
    return any(occurs(quote, text) for texts in (links, _texts(record, quote)) for text in texts)


def has_stems(record: Record, phrase: Words) -> bool:
    """In any inflection, in its names or its text."""
    stemmed = _stemmer(record)
    stems = Proximity(stemmed(phrase))
    return any(occurs(stems, stemmed(text)) for text in _texts(record, Proximity(phrase)))


def occurs(quote: Proximity, text: Words) -> bool:
    length = len(quote.words) + (quote.slack or 0)
    spans = (text[start : start + length] for start, word in enumerate(text) if word in quote.words)
    return any(span == quote.words if quote.slack is None else set(quote.words).issubset(span) for span in spans)


def _stemmer(record: Record) -> Callable[[Words], Words]:
    return lambda text: tuple(stem_in(record.language, word) for word in text)


def _texts(record: Record, quote: Proximity) -> Iterator[Words]:
    yield from map(words, (*record.names, *record.mentions))
    if record.kind not in PROSE_KINDS:
        yield words(record.text)
        return
    body, length = body_of(record), len(quote.words) + (quote.slack or 0)
    found = [body.positions(PROSE + stem) for stem in _stemmer(record)(quote.words)]
    starts = found[0]
    for offset, positions in enumerate(found):
        first, last = (offset, offset) if quote.slack is None else (-length, length)
        starts = starts[positions.searchsorted(starts + last, "right") > positions.searchsorted(starts + first)]
    for start in starts.tolist():
        yield words_of_long(record.text[slice(*body.span(start - length, start + length))])
