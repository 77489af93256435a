"""Cuts shared sources into parcels, once another node has asked for them and whenever they have changed since."""

import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import msgspec
from django.db.models import F

from server.catalog.models import Source
from server.catalog.reading import SourceInfo
from server.catalog.records import Entry, Record, decode
from server.common.batches import batches
from server.common.locks import writing
from server.common.sql import Row, pages_of
from server.community import offer, resources
from server.community.copies import parcels
from server.community.copies.parcels import MOST_IN_A_PARCEL, PARCEL_BYTES, Item, Label
from server.community.directory.tree import FINEST_LEVEL
from server.community.models import Packing, Parcel
from server.geo.box import Box
from server.geo.cells import Cell, cover

USUAL_COUNT, USUAL_BYTES = 128, 500_000
LARGE_SOURCE = 20_000  # resources. Those with more are packed apart, so that no event waits behind them
REST_FACTOR = 10  # a source that keeps changing takes a tenth of a core at most
_READ_AT_ONCE, _SAVED_AT_ONCE = 1_000, 20


def pack_what_has_changed(*, large: bool = False) -> None:
    _forget_the_unshared()
    asked_for = Packing.objects.filter(source__in=offer.offered(), rest_until__lte=time.time())
    for source in Source.objects.filter(packing__in=asked_for.exclude(edits=F("source__edits"))).exclude(
        loaded_at=None
    ):
        if (sum(source.counts.values()) > LARGE_SOURCE) == large:
            _pack(source)


def _forget_the_unshared() -> None:
    for source in Packing.objects.exclude(source__in=offer.offered()).values_list("pk", flat=True):
        with writing():
            Packing.objects.filter(pk=source).delete()
            Parcel.objects.filter(source=source).delete()


def _pack(source: Source) -> None:
    """The earlier parcels are served until the new ones are all there."""
    began, stored = time.thread_time(), Parcel.objects.filter(source=source)
    before, labels = dict(stored.values_list("digest", "pk")), list[Label]()
    for batch in batches(_parcels_of(source), _SAVED_AT_ONCE):
        labels += (label for label, _ in batch)
        if new := [
            Parcel(source=source, digest=each.digest, body=body) for each, body in batch if each.digest not in before
        ]:
            with writing():
                Parcel.objects.bulk_create(new, ignore_conflicts=True)
    listed, rest_until = msgspec.json.encode(labels), time.time() + REST_FACTOR * (time.thread_time() - began)
    with writing():
        packing = Packing.objects.filter(source=source)
        packing.update(edits=source.edits, labels=listed, version=parcels.digest_of(listed), rest_until=rest_until)
    for digests in batches(before.keys() - {label.digest for label in labels}, _READ_AT_ONCE):
        with writing():
            stored.filter(digest__in=digests).delete()


def _parcels_of(source: Source) -> Iterator[tuple[Label, bytes]]:
    """Where a parcel ends depends on the ids in it and not on their number, so one edit changes one parcel."""
    nameless = SourceInfo(source.pk, "", source.type, "", "")  # the manifest says the rest once
    open_ones: dict[tuple[Cell, bool], list[bytes]] = defaultdict(list)
    sizes: dict[tuple[Cell, bool], int] = defaultdict(int)
    for own_id, id, text, changed in _rows_of(source):
        if not (record := decode(text)).locations:
            continue
        item = msgspec.json.encode(Item(resources.outgoing(Entry(id, source.pk, record), nameless), changed or 0))
        if len(item) >= PARCEL_BYTES - 2 * USUAL_BYTES:
            continue
        group = _cell_of(record), record.kind == "event"
        open_ones[group].append(item)
        sizes[group] += len(item)
        is_full = len(open_ones[group]) == MOST_IN_A_PARCEL or sizes[group] >= USUAL_BYTES
        if is_full or zlib.crc32(own_id.encode()) % USUAL_COUNT == 0:
            del sizes[group]
            yield parcels.pack(*group, open_ones.pop(group))
    for group, items in open_ones.items():
        yield parcels.pack(*group, items)


def _rows_of(source: Source) -> Iterator[Row]:
    query = "SELECT own_id, id, record, changed_at FROM catalog_resource WHERE source = %s AND own_id > %s"
    return chain.from_iterable(pages_of(f"{query} ORDER BY own_id", source.pk, after="", size=_READ_AT_ONCE))


def _cell_of(record: Record) -> Cell:
    if len(record.locations) == 1 and record.locations[0].wkb is None:
        return Cell.at(record.locations[0].point, FINEST_LEVEL)
    return cover(Box.enclosing(each.box for each in record.locations), across=1)[0].at_most(FINEST_LEVEL)
