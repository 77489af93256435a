"""The subscriptions in memory, with rtrees that shortlist their areas."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rtree.index import Index as RTree
from shapely.errors import ShapelyError

from server.alerts.definitions import FENCES, Definition, Target, decode
from server.common.errors import Refusal
from server.common.sql import Row, rows, rows_among
from server.geo.areas import Area
from server.geo.box import Box

_COLUMNS = "id, owner_id, definition, after_report, after_change"
_AREA_BITS = 16
RELOAD_AFTER_REVISIONS = 5_000  # loading an rtree in bulk is some twenty times faster than adding to it

logger = logging.getLogger(__name__)


class Armed(NamedTuple):
    id: int
    owner: int
    definition: Definition
    after_report: int
    after_change: int
    areas: tuple[Area, ...]

    @classmethod
    def from_row(cls, row: Row) -> "Armed":
        id, owner, text, after_report, after_change = row
        definition = decode(text)
        return cls(id, owner, definition, after_report, after_change, stored_areas(id, definition))

    @property
    def target(self) -> Target:
        return self.definition.target

    def covers(self, device: int, owner: int, group: str) -> bool:
        target = self.definition.target
        return device in target.devices or (group != "" and (target.group, self.owner) == (group, owner))


def stored_areas(id: int, definition: Definition) -> tuple[Area, ...]:
    """One that cannot be built must stop nothing else."""
    try:
        return definition.target.build_areas()
    except (Refusal, ShapelyError):
        logger.warning("Subscription %d has an area that encloses nothing, and alerts nobody", id)
        return ()


Fence = tuple[int, int]  # a subscription, and the position of one of its areas


class Shortlist:
    """Finds the areas whose boxes meet a box."""

    def __init__(self, subscriptions: Iterable[Armed]) -> None:
        items = [(key, box, None) for subscription in subscriptions for key, box in self._boxes(subscription)]
        self._tree = RTree(iter(items)) if items else RTree()

    def add(self, subscription: Armed) -> None:
        for key, box in self._boxes(subscription):
            self._tree.insert(key, box)

    def remove(self, subscription: Armed) -> None:
        for key, box in self._boxes(subscription):
            self._tree.delete(key, box)

    def meeting(self, boxes: Sequence[Sequence[float]]) -> list[list[Fence]]:
        """For each box, which must not cross the antimeridian. An area that does may be listed twice."""
        if not boxes:
            return []
        corners = np.array(boxes, dtype=float)
        keys, counts = self._tree.intersection_v(corners[:, :2], corners[:, 2:])
        fences = list(zip((keys >> _AREA_BITS).tolist(), (keys & (1 << _AREA_BITS) - 1).tolist(), strict=True))
        ends = np.cumsum(counts).tolist()
        return [fences[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @staticmethod
    def _boxes(subscription: Armed) -> Iterable[tuple[int, Box]]:
        for position, area in enumerate(subscription.areas):
            # Grown, so that rounding loses nothing, and a box that ends at 180° also meets one that starts at -180°.
            for half in area.box.grown(1e-7, 1e-7).halves():
                yield subscription.id << _AREA_BITS | position, half


class Registry:
    """Call `refresh` in the transaction that decides, and it is exactly what the database holds."""

    def __init__(self) -> None:
        self._version = -1
        self._load([])

    def refresh(self) -> None:
        version = current_version()
        if version == self._version:
            return
        if self._version < 0 or version - self._version > RELOAD_AFTER_REVISIONS:
            self._load(rows(f"SELECT {_COLUMNS} FROM alerts_subscription"))
        else:
            revised = [
                id for (id,) in rows("SELECT subscription FROM alerts_revision WHERE version > %s", self._version)
            ]
            for id in revised:
                self._remove(id)
            for row in rows_among(f"SELECT {_COLUMNS} FROM alerts_subscription WHERE id IN ({{}})", revised):
                subscription = self._remember(row)
                self._shortlist_for(subscription).add(subscription)
        self._version = version

    def attached_to(self, device: int, owner: int, group: str) -> list[Armed]:
        """The subscriptions that watch this device wherever it is: those that follow it or time its silence."""
        ids = self._attached.get(device, set()) | self._attached.get((owner, group), set())
        return [self.by_id[id] for id in sorted(ids)]

    def _load(self, found: list[Row]) -> None:
        self.by_id: dict[int, Armed] = {}
        self.following: set[int] = set()
        self._attached: dict[int | tuple[int, str], set[int]] = defaultdict(set)
        subscriptions = [self._remember(row) for row in found]
        self.fences = Shortlist(each for each in subscriptions if each.target.on in FENCES)
        self.fixed_matches = Shortlist(each for each in subscriptions if each.target.on not in FENCES)

    def _remember(self, row: Row) -> Armed:
        subscription = Armed.from_row(row)
        self.by_id[subscription.id] = subscription
        for key in _attachments(subscription):
            self._attached[key].add(subscription.id)
        if subscription.target.follows:
            self.following.add(subscription.id)
        return subscription

    def _remove(self, id: int) -> None:
        if subscription := self.by_id.pop(id, None):
            self._shortlist_for(subscription).remove(subscription)
            self.following.discard(id)
            for key in _attachments(subscription):
                self._attached[key].discard(id)

    def _shortlist_for(self, subscription: Armed) -> Shortlist:
        return self.fences if subscription.target.on in FENCES else self.fixed_matches


def current_version() -> int:
    version: int = rows("SELECT coalesce(max(version), 0) FROM alerts_revision")[0][0]
    return version


def _attachments(subscription: Armed) -> list[int | tuple[int, str]]:
    target = subscription.target
    if target.areas:
        return []
    return [*target.devices, (subscription.owner, target.group)] if target.group else [*target.devices]
