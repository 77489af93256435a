"""A scripted peer that shares sources, and this process's rounds of copying."""

import time

import msgspec

from server.catalog.models import MIRROR, Resource, Source
from server.catalog.records import decode
from server.community import resources
from server.community.copies import parcels
from server.community.copies.parcels import MANIFEST, PARCELS, Bodies, Item, Manifest, Shelf, SignedManifest
from server.community.copies.rounds import Rounds
from server.geo.cells import Cell
from server.index import indexer


class Origin:
    """`sources` holds, by name and id, each record with when it changed. `edit` may falsify each manifest."""

    def __init__(self, peer, per_parcel=5):
        self.peer, self.id, self.per_parcel = peer, peer.id, per_parcel
        self.sources, self.bodies, self.edit = {}, {}, lambda manifest: manifest
        self.clock_lead = 0
        peer.answers |= {MANIFEST: self._manifest, PARCELS: self.parcels}

    @property
    def now(self):
        return time.time() + self.clock_lead

    def has(self, *records, source="shared", ago=0):
        self.sources.setdefault(source, {}).update({each.source_id: (each, self.now - ago) for each in records})
        self.peer.cover({cell_of(record) for held in self.sources.values() for record, _ in held.values()})

    def loses(self, record, source="shared"):
        del self.sources[source][record.source_id]

    def signed(self, only_events=False):
        self.bodies = {}
        shelves = [
            Shelf(name, "The town", "https://town.example/terms", "CC BY 4.0", list(self._labels(held, only_events)))
            for name, held in self.sources.items()
        ]
        version = parcels.digest_of(shelves, only_events)
        manifest = Manifest(self.peer.sender, time.time(), version, only_events, True, shelves)
        return parcels.sign(self.peer.key, self.edit(manifest))

    def parcels(self, wanted):
        return Bodies([self.bodies[digest] for digest in wanted.digests if digest in self.bodies])

    def fetched(self):
        return [digest for request in self.peer.requests(PARCELS) for digest in request.digests]

    def _manifest(self, wanted):
        return SignedManifest(self.signed(wanted.only_events), self.now)

    def _labels(self, held, only_events):
        groups = {}
        for key, (record, changed) in enumerate(held.values(), start=1):
            item = Item(resources.Resource(key, record, "", is_official_there=record.official), changed)
            groups.setdefault((cell_of(record), record.kind == "event"), []).append(msgspec.json.encode(item))
        for (cell, are_events), items in groups.items():
            for start in range(0, len(items), self.per_parcel) if are_events or not only_events else ():
                label, self.bodies[label.digest] = parcels.pack(
                    cell, are_events, items[start : start + self.per_parcel]
                )
                yield label


def cell_of(record):
    return Cell.at(record.locations[0].point, 10)


def go_round(times=1):
    """As a server that has just started would, so that no pause is waited for."""
    for _ in range(times):
        (rounds := Rounds())()
        rounds.finish()
    indexer.catch_up()


def copies():
    return list(Source.objects.filter(type=MIRROR).order_by("name"))


def copied():
    found = Resource.objects.filter(source__type=MIRROR).values_list("record", flat=True)
    return sorted(decode(record).name for record in found)
