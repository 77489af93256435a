"""The copy of one source: its parcels, and their resources in the catalogue."""

import time
from collections.abc import Collection
from typing import NamedTuple

import msgspec
from django.conf import settings
from django.db.models import QuerySet, Sum
from msgspec.structs import replace

from server.accounts.viewers import Visibility
from server.catalog import writing as catalog
from server.catalog.models import MIRROR, Origin, Source
from server.catalog.records import Record
from server.common.batches import batches
from server.common.locks import writing
from server.community.copies import parcels
from server.community.copies.parcels import Label, Shelf
from server.community.models import Copy, Original, Parcel
from server.community.resources import Resource, web_link
from server.sources.names import LONGEST_NAME

_DROPPED_AT_ONCE = 8


class Voice(NamedTuple):
    """In whose name a node's events are told here."""

    node: str
    may_be_official: bool  # the operator has allowed it

    def record_of(self, resource: Resource) -> Record:
        record = resource.record
        if record.kind != "event":
            return record
        feed = record.tags.get("feed", "")[:LONGEST_NAME]
        author = f"the node {self.node}" + (f" ({feed})" if feed and feed.isprintable() else "")
        official = resource.is_official_there and self.may_be_official
        return replace(record, author=author, official=official, tags=record.tags | {"node": self.node})


def mirrored_weight() -> int:
    return int(Parcel.objects.filter(is_mirrored=True).aggregate(sum=Sum("weight"))["sum"] or 0)


def copy_of(original: Original, shelf: Shelf) -> Source:
    """Made if need be, and described as the shelf now is. Without a finished load, only its events alert."""
    credit = f"{shelf.credit or shelf.name}, from the node {original}"
    facts = {"credit": credit, "credit_url": web_link(shelf.credit_url), "licence": shelf.licence}
    with writing():
        source = Source.objects.filter(copy__original=original, copy__name=shelf.name).first()
        if source is None:
            # Public, and not shared: it is offered only as what it is, a mirror.
            fixed = {"type": MIRROR, "origin": Origin.NODE, "visibility": Visibility.PUBLIC}
            source = Source.objects.create(name=_name_for(original, shelf), **fixed)
        Source.objects.filter(pk=source.pk).update(**facts)
        Copy(source=source, original=original, name=shelf.name, credit=shelf.credit).save()
    return source


def put(
    source: Source, label: Label, body: bytes, voice: Voice, news_since: float, *, to_mirror: bool, is_followed: bool
) -> bool:
    """False if it was to be mirrored and the quota has no room. A followed one is then kept all the same."""
    by_id = {item.resource.record.source_id: item for item in parcels.unpack(label, body)}
    news, old = list[catalog.Encoded](), list[catalog.Encoded]()
    for item in by_id.values():
        record = voice.record_of(item.resource)
        # A warning in force is told to a new subscriber, as a local one is.
        is_news = label.are_events and (item.changed >= news_since or record.is_severe)
        (news if is_news else old).append(catalog.Encoded.of(record))
    with writing():
        same = Parcel.objects.filter(source=source, digest=label.digest)
        counted = sum(same.filter(is_mirrored=True).values_list("weight", flat=True))
        is_mirrored = to_mirror and mirrored_weight() - counted + label.weight <= settings.MIRROR_QUOTA
        if is_mirrored or is_followed:
            same.delete()
            Parcel.objects.create(
                source=source,
                digest=label.digest,
                label=msgspec.json.encode(label).decode(),
                weight=label.weight,
                is_mirrored=is_mirrored,
                own_ids=list(by_id),
                body=body,
            )
            catalog.put(source, old, is_news=False)
            catalog.put(source, news)
    return is_mirrored == to_mirror


def drop(doomed: Collection[int]) -> None:
    """Parcels, by their ids, with those of their resources that no other parcel has."""
    doomed = set(doomed)
    sources = {id for batch in batches(doomed, 500) for id in _among(batch).values_list("source", flat=True)}
    for source in Source.objects.filter(pk__in=sources):
        held = dict(Parcel.objects.filter(source=source).values_list("pk", "own_ids"))
        kept = {own_id for id, own_ids in held.items() if id not in doomed for own_id in own_ids}
        for batch in batches(doomed & held.keys(), _DROPPED_AT_ONCE):
            with writing():
                catalog.remove(source, [own_id for id in batch for own_id in held[id] if own_id not in kept])
                _among(batch).delete()


def mark(ids: Collection[int], **fields: bool) -> None:
    for batch in batches(ids, 500):
        with writing():
            _among(batch).update(**fields)


def note_whole(source: Source, summary: str) -> None:
    now = time.time()
    with writing():
        Source.objects.filter(pk=source.pk).update(ran_at=now, succeeded_at=now, summary=summary)


def _among(ids: Collection[int]) -> QuerySet[Parcel]:
    return Parcel.objects.filter(pk__in=ids)


def _name_for(original: Original, shelf: Shelf) -> str:
    """Two nodes may call themselves the same, and two long names begin the same."""
    name = f"{shelf.name[:50]}@{str(original)[:40]}"
    is_taken = Source.objects.filter(name=name).exists()
    return f"{name}~{parcels.digest_of(original.pk, shelf.name)[:8]}" if is_taken else name
