"""Whose events to copy for the subscriptions here. Of those, nothing but coarse cells goes beyond this module."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Q
from msgspec.structs import replace

from server.alerts.definitions import Definition, decode
from server.alerts.models import Revision, Subscription
from server.alerts.registry import current_version
from server.common.locks import writing
from server.community import identity, peers
from server.community.copies import parcels
from server.community.copies.extent import Extent
from server.community.directory import tree
from server.community.directory.reading import Cover
from server.community.models import Haunt, Original
from server.geo.box import Box
from server.geo.cells import Cell, cover
from server.tracking.fixes import Fix
from server.tracking.models import Device

AREA_LEVEL = 8  # 78 km from south to north
# A device's cells are 313 km high, are taken up well before it enters them, and are kept long after it has left.
DEVICE_LEVEL, DEVICE_MARGIN_METRES, HAUNT_SECONDS = 6, 50_000, 7 * 86_400
MOST_NODES = 50


class Interest(NamedTuple):
    extent: Extent
    version: str
    time: float  # any subscription that it does not know of began later


class _Subscriber(NamedTuple):
    owner: int
    since: float
    definition: Definition  # without its areas
    cells: frozenset[Cell]  # empty if it follows devices


class Subscribers:
    """Reads again only the subscriptions that have been revised."""

    def __init__(self) -> None:
        self._by_id: dict[int, _Subscriber] = {}
        self._version: int | None = None

    def interest(self) -> Interest:
        now = time.time()
        self._refresh()
        active = [each for each in self._by_id.values() if each.definition.is_active(now)]
        fixed = ((cell, each.since) for each in active for cell in each.cells)
        extent = Extent([*fixed, *_haunts([each for each in active if not each.cells], now)])
        return Interest(extent, parcels.digest_of(sorted(extent.cells)), now)

    def _refresh(self) -> None:
        version, found = current_version(), Subscription.objects.all()
        if version == self._version:
            return
        if self._version is not None:
            revised = Revision.objects.filter(version__gt=self._version).values_list("subscription", flat=True)
            for id in revised:
                self._by_id.pop(id, None)
            found = found.filter(pk__in=revised)
        for id, owner, since, text in found.values_list("pk", "owner", "armed_at", "definition").iterator():
            target = (definition := decode(text)).target
            takes_copies = not target.source or "@" in target.source
            if target.on == "match" and "event" in (target.kinds or ("event",)) and takes_copies:
                cells = frozenset(cell for area in target.areas for cell in _cells(area.build().box, AREA_LEVEL))
                self._by_id[id] = _Subscriber(
                    owner, since, replace(definition, target=replace(target, areas=())), cells
                )
        self._version = version


def choose_nodes(interest: Interest, covers: Sequence[Cover]) -> None:
    """Those that cover the cells, and any that has dropped out of the directory while its events are followed."""
    node, extent = identity.own(), interest.extent
    before = set(Original.objects.filter(is_followed=True).values_list("pk", flat=True))
    listed = {each.of or each.peer.pk for each in covers if any(map(extent.touches, each.cells))} - {node.id}
    absent = {
        original.pk
        for original in Original.objects.filter(pk__in=before - listed)
        for label in parcels.opened(original.pk, bytes(original.manifest)).labels
        if label.are_events and extent.touches(label.cell)
    }
    rules = {id: peers.rule_for(id) for id in listed | absent}
    welcome = [id for id, rule in rules.items() if peers.is_welcome(rule, node)]
    chosen = set(sorted(welcome, key=lambda id: (not rules[id], id not in before, id))[:MOST_NODES])
    if chosen != before:
        with writing():
            Original.objects.bulk_create([Original(id) for id in chosen], ignore_conflicts=True)
            Original.objects.update(is_followed=Q(pk__in=chosen) if chosen else False)


def _haunts(followers: list[_Subscriber], now: float) -> list[tuple[Cell, float]]:
    known = {haunt.pk: haunt for haunt in Haunt.objects.all()}
    near = Extent(_near_devices(followers)).cells
    renewed = [
        Haunt(cell.key, cell, since, now + HAUNT_SECONDS)
        for cell, since in near.items()
        if cell.key not in known or known[cell.key].until < now + HAUNT_SECONDS * 0.9
    ]
    ended = [key for key, haunt in known.items() if haunt.until < now or not followers]
    if renewed or ended:
        with writing():
            Haunt.objects.filter(pk__in=[*ended, *(haunt.pk for haunt in renewed)]).delete()
            Haunt.objects.bulk_create(renewed)
    # What happened before the oldest of today's subscriptions is news to none of them.
    oldest = min((each.since for each in followers), default=0)
    return [
        *near.items(),
        *((Cell(*each.cell), max(each.since, oldest)) for key, each in known.items() if key not in ended),
    ]


def _near_devices(followers: list[_Subscriber]) -> Iterator[tuple[Cell, float]]:
    spots: dict[object, set[Cell]] = defaultdict(set)  # by a device's id, and by its owner and group
    devices = Device.objects.exclude(latest="").values_list("pk", "owner", "group", "latest") if followers else ()
    for id, owner, group, latest in devices:
        if fix := Fix.decode(latest):
            for key in (id, (owner, group)):
                spots[key].add(Cell.at(fix.point, tree.FINEST_LEVEL))
    for each in followers:
        target = each.definition.target
        for key in (*target.devices, *[(each.owner, target.group)] * bool(target.group)):
            yield from ((cell, each.since) for spot in spots[key] for cell in _around(spot, target.radius))


@lru_cache(maxsize=10_000)
def _around(spot: Cell, radius: float) -> set[Cell]:
    return _cells(Box.around(spot.box.centre, radius + DEVICE_MARGIN_METRES), DEVICE_LEVEL)


def _cells(box: Box, level: int) -> set[Cell]:
    return {cell.at_most(level) for cell in cover(box)}
