"""What is copied: parcels that are named by their digests, and a signed manifest that lists them.

So whoever passes them on cannot alter them, and what a copy lacks or must drop follows from the newest manifest alone.
"""

import zlib
from collections.abc import Iterable
from typing import Annotated

import msgspec

from server.community import messages, resources
from server.community.directory.tree import FINEST_LEVEL
from server.community.messages import Id, IdOrEmpty, Kind, Malformed, Sender
from server.community.resources import Line, Resource
from server.community.signing import Forged, Key, id_of, verified
from server.geo.cells import Cell

MOST_IN_A_PARCEL, PARCEL_BYTES = 512, 4_000_000
MOST_PARCELS, MOST_SOURCES = 40_000, 1_000  # in a manifest
BYTES_PER_RESOURCE = 4_000
PARCELS_AT_ONCE = 16
_PURPOSE = b"manifest"


class Item(msgspec.Struct, frozen=True, omit_defaults=True):
    resource: Resource
    changed: float = 0  # of an event


class Label(msgspec.Struct, frozen=True, array_like=True):
    digest: Id
    cell: Cell  # the smallest that holds all of each resource
    are_events: bool  # all of them, or else none
    count: Annotated[int, msgspec.Meta(ge=1, le=MOST_IN_A_PARCEL)]
    size: Annotated[int, msgspec.Meta(ge=1, le=PARCEL_BYTES)]  # unpacked

    def __post_init__(self) -> None:
        if not self.cell.exists(FINEST_LEVEL):
            raise ValueError("There is no such cell.")

    @property
    def weight(self) -> int:
        """In resources, of which large ones count as several."""
        return max(self.count, -(-self.size // BYTES_PER_RESOURCE))


class Shelf(msgspec.Struct, frozen=True):
    """One source."""

    name: Line
    credit: Line
    credit_url: str
    licence: Line
    labels: list[Label]

    def __post_init__(self) -> None:
        if not (self.name and f"{self.name}{self.credit}{self.licence}".isprintable()):
            raise ValueError("A source has a name, and no control characters.")


class Manifest(msgspec.Struct, frozen=True):
    node: Sender = Sender()
    made: float = 0
    version: IdOrEmpty = ""  # the same for as long as the rest is
    only_events: bool = False
    is_ready: bool = False  # otherwise some sources are still being packed
    shelves: Annotated[list[Shelf], msgspec.Meta(max_length=MOST_SOURCES)] = []

    def __post_init__(self) -> None:
        if len({shelf.name for shelf in self.shelves}) < len(self.shelves) or len(self.labels) > MOST_PARCELS:
            raise ValueError("It repeats a source, or is too long.")

    @property
    def labels(self) -> list[Label]:
        return [label for shelf in self.shelves for label in shelf.labels]


class ManifestWanted(msgspec.Struct, frozen=True):
    of: Id
    only_events: bool
    known: IdOrEmpty  # a version


class SignedManifest(msgspec.Struct, frozen=True):
    signed: bytes = b""  # empty if it is the known one
    now: float | None = None  # by the clock that dates its events, and so only from the node itself


class ParcelsWanted(msgspec.Struct, frozen=True):
    digests: Annotated[list[Id], msgspec.Meta(max_length=PARCELS_AT_ONCE)]


class Bodies(msgspec.Struct, frozen=True):
    bodies: Annotated[list[bytes], msgspec.Meta(max_length=PARCELS_AT_ONCE)]  # of as many as fit


MANIFEST = Kind("manifest", ManifestWanted, SignedManifest, reply_bytes=8_000_000, per_minute=120)
PARCELS = Kind("parcels", ParcelsWanted, Bodies, reply_bytes=6_000_000, per_minute=300)


def digest_of(*facts: object) -> str:
    return id_of(msgspec.json.encode(facts))


def weight_of(labels: Iterable[Label]) -> int:
    return sum(label.weight for label in labels)


def sign(key: Key, manifest: Manifest) -> bytes:
    return key.sign(_PURPOSE, msgspec.json.encode(manifest))


def opened(of: str, signed: bytes) -> Manifest:
    """No bytes make an empty one."""
    if not signed:
        return Manifest()
    signer, content = verified(_PURPOSE, signed)
    if signer != of:
        raise Forged("The manifest is signed by another node.")
    return messages.decoded(content, Manifest)


def pack(cell: Cell, are_events: bool, items: list[bytes]) -> tuple[Label, bytes]:
    """The items are JSON."""
    content = b"[%s]" % b",".join(items)
    body = zlib.compress(content)
    return Label(id_of(body), cell, are_events, len(items), len(content)), body


def is_as_labelled(label: Label, body: bytes) -> bool:
    """Compressing what cannot be compressed adds a little."""
    return len(body) <= label.size + 1_000 and id_of(body) == label.digest


def unpack(label: Label, body: bytes) -> list[Item]:
    """Those that are sound, and that the label accounts for."""
    try:
        items = messages.decoded(zlib.decompressobj().decompress(body, label.size), list[Item])
    except (zlib.error, Malformed):
        return []
    box = label.cell.box
    return [
        Item(resource, item.changed)
        for item in items[: label.count]
        if (resource := resources.checked(item.resource))
        and (resource.record.kind == "event") == label.are_events
        and any(box.contains(location.point) for location in resource.record.locations)
    ]
