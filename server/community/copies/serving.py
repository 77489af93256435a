"""Hands out manifests and parcels: this node's own, and those that it mirrors."""

import time

import msgspec
from django.db.models import Q

from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.locks import writing
from server.community import identity, offer, peers
from server.community.copies import parcels
from server.community.copies.parcels import (
    Bodies,
    Label,
    Manifest,
    ManifestWanted,
    ParcelsWanted,
    Shelf,
    SignedManifest,
)
from server.community.models import Original, Packing, Parcel, Peer
from server.community.resources import LONGEST_LINE
from server.sources.names import EVENTS

REPLY_BYTES = 1_000_000  # unless one parcel is larger


def manifest(peer: Peer, wanted: ManifestWanted) -> SignedManifest:
    node = identity.own()
    if wanted.of == node.id:
        return _own_manifest(node, wanted)
    mirrored = Original.objects.filter(pk=wanted.of).exclude(mirrored=[]).defer("manifest").first()
    if not mirrored or offer.is_withheld(node) or not peers.deals_with(wanted.of, node):
        raise Refusal("This node does not mirror that one.")
    return SignedManifest(b"" if mirrored.version == wanted.known else bytes(mirrored.manifest))


def bodies(peer: Peer, wanted: ParcelsWanted) -> Bodies:
    is_passed_on = Q(pk__in=[]) if offer.is_withheld(identity.own()) else Q(is_mirrored=True)
    found = Parcel.objects.filter(Q(source__in=offer.offered()) | is_passed_on, digest__in=wanted.digests)
    fitting: list[bytes] = []
    for id in dict(found.values_list("digest", "pk")).values():
        for body in found.filter(pk=id).values_list("body", flat=True):
            if fitting and sum(map(len, fitting)) + len(body) > REPLY_BYTES:
                return Bodies(fitting)
            fitting.append(bytes(body))
    return Bodies(fitting)


def _own_manifest(node: identity.Node, wanted: ManifestWanted) -> SignedManifest:
    fields = ("name", "type", "counts", "credit", "credit_url", "licence")
    sources = list(offer.offered().exclude(loaded_at=None).only(*fields).order_by("pk")[: parcels.MOST_SOURCES])
    versions = dict(Packing.objects.values_list("pk", "version"))
    needed = [each.pk for each in sources if not wanted.only_events or each.type == EVENTS or "event" in each.counts]
    if unasked := [Packing(source_id=id) for id in needed if id not in versions]:
        with writing():
            Packing.objects.bulk_create(unasked, ignore_conflicts=True)
    is_ready, packed = all(map(versions.get, needed)), [each for each in sources if versions.get(each.pk)]
    described = [(_shelf(each, []), versions[each.pk] if each.pk in needed else "") for each in packed]
    version = parcels.digest_of(node.sender, wanted.only_events, is_ready, described)
    if version == wanted.known:
        return SignedManifest(now=time.time())
    shelves, room = [], parcels.MOST_PARCELS
    for source in sorted(packed, key=lambda each: sum(each.counts.values())):
        listed = Packing.objects.filter(source=source).values_list("labels", flat=True).first() or b"[]"
        labels = msgspec.json.decode(listed, type=list[Label]) if source.pk in needed else []
        shelves.append(_shelf(source, [each for each in labels if each.are_events or not wanted.only_events][:room]))
        room -= len(shelves[-1].labels)
    made = Manifest(node.sender, time.time(), version, wanted.only_events, is_ready, shelves)
    return SignedManifest(parcels.sign(node.key, made), time.time())


def _shelf(source: Source, labels: list[Label]) -> Shelf:
    credit, licence = (
        "".join(filter(str.isprintable, " ".join(text.split())))[:LONGEST_LINE]
        for text in (source.credit, source.licence)
    )
    return Shelf(source.name, credit, source.credit_url, licence, labels)
