"""What is in the index: a document for each resource, each word and each link. No source is stored with them."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, get_args

import msgspec
import numpy as np

from server.catalog.records import Entry
from server.index import keys
from server.index.bodies import REMEMBERED
from server.index.copies import fingerprint_of
from server.index.interface import circle_around
from server.index.opensearch.client import Json
from server.index.postings import POSTING, Inverter
from server.index.prose import moment_of, prose_of
from server.index.selecting import in_segments, is_spread
from server.index.selection import facts_of
from server.index.terms import MARKS, WHOLE_ADDRESS, WHOLE_NAME, labels_of, terms_of

# Each has fields of its own, and so postings of its own.
ShelfName = Literal["place", "text"]
SHELVES: tuple[ShelfName, ...] = get_args(ShelfName)
# A resource's centres are in the field for the least of these radii that holds its circles. In metres.
RADII = (40, 300, 3_000, 50_000, 1_000_000, 25_000_000)
# How a text uses its terms is spread over this many fields, so that asking about one term reads little else.
BUCKETS = 64
USE = np.dtype([("term", "u8"), ("posting", POSTING)])
LONGEST_TERM = 8_000  # characters. Lucene refuses a whole document for a term of over 32 KB

_TERM = {"type": "keyword", "ignore_above": LONGEST_TERM}
_BYTES = {"type": "binary", "doc_values": True}
_NUMBER = {"type": "long"}
MAPPING = {
    "dynamic": "strict",
    "_source": {"enabled": False},
    "properties": {
        **dict.fromkeys(("id", "ticket", "prominent", "unlocated", "words", "keys", "length", "low", "high"), _NUMBER),
        **dict.fromkeys(("circles", "facts", "body", "fingerprint", "link"), _BYTES),
        **{f"uses_{bucket}": _BYTES for bucket in range(BUCKETS)},
        **{f"{shelf}_terms": _TERM | {"doc_values": False} for shelf in SHELVES},
        **{f"{shelf}_{field}": _TERM for shelf in SHELVES for field in ("word", "backwards")},
        **{f"{shelf}_within_{radius}": {"type": "geo_point"} for shelf in SHELVES for radius in RADII},
        "shelves": _TERM | {"doc_values": False},  # those that it has ever been on
        "moment": {"type": "double"},
        "last_ticket": _NUMBER,
    },
}


def of_place(entry: Entry) -> Json:
    document = {"place_terms": terms_of(entry), **_whereabouts(entry, "place")}
    if entry.record.prominence > 0:
        document["prominent"] = keys.prominent_key(entry.id, entry.record.prominence)
    return document


def of_texts(entries: Iterable[Entry]) -> Iterator[tuple[int, Json]]:
    for segment in in_segments(entries):
        inverter, documents = Inverter(), []
        for entry in segment:
            inverter.add(prose_of(entry.record), labels_of(entry))
            documents.append(_of_text(entry))
        for number, bucket, uses in _by_text_and_bucket(list(inverter.inverted())):
            documents[number][f"uses_{bucket}"] = uses
        yield from zip((entry.id for entry in segment), documents, strict=True)


def is_a_word(term: str) -> bool:
    """Or a whole name or address. These are completed and corrected."""
    return term[0] not in MARKS or term[0] in (WHOLE_NAME, WHOLE_ADDRESS)


def of_word(term: str, shelf: ShelfName) -> tuple[str, Json]:
    mark = term[0] if term[0] in MARKS else ""
    id = hashlib.blake2b(f"{shelf} {term}".encode(), digest_size=12).hexdigest()
    document = {f"{shelf}_word": term, f"{shelf}_backwards": mark + term[len(mark) :][::-1]}
    return f"w{id}", {**document, "length": len(term) - len(mark)}


@lru_cache(maxsize=64 * REMEMBERED)
def code_of(term: str) -> int:
    """Its remainder is its bucket. Kinds, sources and facets, which long lists of texts have, share the first."""
    code = int.from_bytes(hashlib.blake2b(term.encode(), digest_size=7).digest())
    return code * BUCKETS + (0 if term[0] == ":" else 1 + code % (BUCKETS - 1))


def _of_text(entry: Entry) -> Json:
    record, body = entry.record, prose_of(entry.record).body
    document = {"text_terms": terms_of(entry), "words": body.length, "body": body.packed()}
    document["facts"] = np.array(facts_of(entry), float).tobytes()
    if fingerprint := fingerprint_of(record):
        packed = msgspec.msgpack.encode(fingerprint)
        document |= {"fingerprint": packed, "keys": fingerprint.keys, "moment": moment_of(record) or 0}
    return document | (_whereabouts(entry, "text") if is_spread(record) else {})


def _whereabouts(entry: Entry, shelf: ShelfName) -> Json:
    """OpenSearch rounds a point to a centimetre, so the circles are also kept as they are."""
    if not (circles := list(map(circle_around, entry.record.locations))):
        return {"unlocated": entry.id}
    radius = RADII[bisect_left(RADII, max(circle[2] for circle in circles))]
    return {f"{shelf}_within_{radius}": [circle[:2] for circle in circles], "circles": msgspec.msgpack.encode(circles)}


def _by_text_and_bucket(inverted: Sequence[tuple[str, bytes]]) -> Iterator[tuple[int, int, bytes]]:
    postings = np.frombuffer(b"".join(each for _, each in inverted), POSTING)
    codes = np.array([code_of(term) for term, _ in inverted], np.uint64)
    uses = np.empty(len(postings), USE)
    uses["term"], uses["posting"] = codes.repeat([len(each) // POSTING.itemsize for _, each in inverted]), postings
    slots = postings["text"].astype(int) * BUCKETS + (uses["term"] % BUCKETS).astype(int)
    whole, start = uses[slots.argsort(kind="stable")].tobytes(), 0
    for slot, count in zip(*(each.tolist() for each in np.unique(slots, return_counts=True)), strict=True):
        yield *divmod(slot, BUCKETS), whole[start : (start := start + count * USE.itemsize)]
