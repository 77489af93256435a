"""Finds the copies of a text, wherever they are located and whichever source has them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from server.catalog import changes
from server.catalog import reading as catalog
from server.catalog.models import Consumer
from server.catalog.records import Entry
from server.index.copies import are_copies, fingerprint_of, key_of_address
from server.index.current import IndexUnavailable, current_index
from server.index.interface import Link, Texts
from server.index.prose import PROSE_KINDS, moment_of
from server.language.duplicates import Fingerprint, are_near_duplicates

MOST_UNINDEXED = 2_000
MOST_COMPARED = 40


def links_to_copies(entries: Sequence[Entry], texts: Texts) -> list[Link]:
    """For entries that are in the index. Who may see the copies is for the reader."""
    stored = texts.fingerprints([entry.id for entry in entries if entry.record.kind in PROSE_KINDS])
    filed = (entry for entry in entries if entry.id in stored)
    return [link for entry in filed for link in _links(entry, _alike(entry, stored[entry.id], texts))]


def links_of_unindexed(entry: Entry) -> list[Link]:
    """Also to what the index has yet to take in, as alerts do not wait for it."""
    if (own := fingerprint_of(entry.record)) is None:
        return []
    # The queue is read first, so that nothing can slip from it into the index unseen.
    waiting = _by_key(tuple(changes.pending(Consumer.INDEX, MOST_UNINDEXED)))
    others = {other.id: other for key in own.keys for other in waiting.get(key, ())}
    moment = moment_of(entry.record) or 0
    likeliest = sorted(others.values(), key=lambda other: (abs((moment_of(other.record) or 0) - moment), other.id))
    links = list(_links(entry, likeliest[:MOST_COMPARED]))
    with suppress(IndexUnavailable):
        links += _links(entry, _alike(entry, own, current_index().texts))
    return links


@lru_cache(maxsize=1)
def _by_key(pending: tuple[changes.Pending, ...]) -> dict[int, list[Entry]]:
    found = defaultdict[int, list[Entry]](list)
    for entry in catalog.entries(sorted({change.resource for change in pending})):
        for key in own.keys if (own := fingerprint_of(entry.record)) else ():
            found[key].append(entry)
    return dict(found)


def _alike(entry: Entry, own: Fingerprint, texts: Texts) -> list[Entry]:
    sharing = texts.sharing_keys(own.keys, moment_of(entry.record)) - {entry.id}
    address, others = key_of_address(entry.record), texts.fingerprints(sharing)
    alike = [id for id, other in others.items() if address in other.keys or are_near_duplicates(own, other)]
    return catalog.entries(alike) if alike else []


def _links(entry: Entry, others: Iterable[Entry]) -> Iterator[Link]:
    for other in others:
        if other.id != entry.id and are_copies(entry.record, other.record, of_one_source=entry.source == other.source):
            yield Link(1.0, entry.id, entry.source, other.id, other.source)
