"""Which of the parcels in a node's manifest are wanted here, and what for."""

from typing import NamedTuple

from server.community.copies.extent import Extent
from server.community.copies.parcels import Label, Manifest, Shelf

MOST_COPIES = 100  # sources of one node, as every search reads the list of sources

Key = tuple[str, str]  # a source's name there, and a parcel's digest


class Want(NamedTuple):
    shelf: Shelf
    label: Label
    is_followed: bool
    to_mirror: bool

    @property
    def key(self) -> Key:
        return self.shelf.name, self.label.digest


class Wants(dict[Key, Want]):
    """The events in the `followed` cells, up to a weight of `most_followed`, and all that is in the `mirrored`."""

    def __init__(self, manifest: Manifest, followed: Extent, mirrored: Extent, most_followed: int) -> None:
        super().__init__()
        self._followed, self.mirrored, self.most_followed = followed, mirrored, most_followed
        self.shelves: dict[str, Shelf] = {}  # those of which anything is wanted
        room = most_followed
        for shelf in manifest.shelves:
            for label in shelf.labels if len(self.shelves) < MOST_COPIES else ():
                is_followed = self.concerns_subscribers(label) and label.weight <= room
                room -= label.weight * is_followed
                if (to_mirror := mirrored.touches(label.cell)) or is_followed:
                    self[shelf.name, label.digest] = Want(shelf, label, is_followed, to_mirror)
                    self.shelves[shelf.name] = shelf

    def concerns_subscribers(self, label: Label) -> bool:
        return label.are_events and self._followed.touches(label.cell)

    def summary(self, shelf: Shelf) -> list[str]:
        own = [want for want in self.values() if want.shelf is shelf]
        mirrored = sum(want.label.count for want in own if want.to_mirror)
        followed = sum(want.label.count for want in own if want.is_followed)
        missed = sum(label.count for label in shelf.labels if self.concerns_subscribers(label)) - followed
        lines = {
            f"Mirrored: {mirrored:,} of {sum(label.count for label in shelf.labels):,}.": mirrored,
            f"Events followed for subscribers: {followed:,}.": followed,
            f"Events beyond the limit of {self.most_followed:,} for one node: {missed:,}.": missed,
        }
        return [line for line, count in lines.items() if count]
