"""Which cells of which nodes to mirror. Every node decides alone, and by these rules they spread out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from django.conf import settings

from server.common.locks import writing
from server.community import identity, offer, peers
from server.community.copies import parcels
from server.community.copies.extent import Extent
from server.community.copies.parcels import Label
from server.community.directory.reading import Cover
from server.community.models import Original
from server.geo.cells import Cell

MOST_NODES = 24  # whose manifests are kept. The directory takes only a few more from one mirror


class Prospect(NamedTuple):
    labels: Sequence[Label]
    held: frozenset[Cell] = frozenset()
    mirrors: Mapping[str, Extent] = {}  # what other nodes have of it
    is_away: bool = False


def choose(own_id: str, prospects: Mapping[str, Prospect], quota: int) -> dict[str, list[Cell]]:
    """By node. A cell comes with whatever lies across its edges, which is filed under the cells that hold it."""
    weights: dict[tuple[str, Cell], int] = defaultdict(int)
    ranked = []
    for node, prospect in prospects.items():
        for label in prospect.labels:
            weights[node, label.cell] += label.weight
        filled = {label.cell for label in prospect.labels}
        innermost = filled - {holder for cell in filled for holder in cell.lineage()[:-1]}
        ranks = sorted(_rank(own_id, node, cell, prospect) for cell in innermost)
        # Nodes take turns, so that one with many cells, or that claims to have, does not get the whole quota.
        ranked += [(*rank[:-2], turn, *rank[-2:], node) for turn, rank in enumerate(ranks)]
    chosen: dict[str, list[Cell]] = {node: [] for node in prospects}
    for *_, cell, node in sorted(ranked):
        parts = [(node, each) for each in cell.lineage()]
        if (weight := sum(weights.get(part, 0) for part in parts)) <= quota:
            quota -= weight
            chosen[node].append(cell)
            weights |= dict.fromkeys(parts, 0)
    return {node: sorted(cells) for node, cells in chosen.items()}


def _rank(own_id: str, node: str, cell: Cell, prospect: Prospect) -> tuple[bool, int, bool, str, Cell]:
    """Of several that hold a cell, each counts only those that drew a lower lot, or they would all leave it at once."""
    lot, is_held = _lot(own_id, node, cell), cell in prospect.held
    others = [id for id, extent in prospect.mirrors.items() if extent.touches(cell)]
    copies = sum(not is_held or _lot(id, node, cell) < lot for id in others)
    is_beyond_reach = prospect.is_away and not (is_held or others)
    return is_beyond_reach, -1 if is_held and prospect.is_away else copies, not is_held, lot, cell


def _lot(mirror: str, *what: object) -> str:
    return parcels.digest_of(mirror, *what)


class Planner:
    """Chooses again only when something that counts has changed."""

    def __init__(self) -> None:
        self._planned = ""

    def plan(self, covers: Sequence[Cover]) -> None:
        node = identity.own()
        quota = 0 if offer.is_withheld(node) else settings.MIRROR_QUOTA
        mirrors: dict[str, dict[str, list[Cell]]] = defaultdict(dict)
        for each in covers:
            if each.of:
                mirrors[each.of][each.peer.pk] = each.cells
        originals = _consider(node, {each.of or each.peer.pk for each in covers}, mirrors) if quota else []
        away = [each.pk for each in originals if not ((peer := peers.reachable(each.pk)) and peer.is_up)]
        facts = [(each.pk, each.version, each.mirrored, mirrors[each.pk]) for each in originals]
        if (planned := parcels.digest_of(quota, away, facts)) == self._planned:
            return
        prospects = {
            each.pk: Prospect(
                parcels.opened(each.pk, bytes(each.manifest)).labels,
                frozenset(Cell(*cell) for cell in each.mirrored),
                {id: Extent.of(cells) for id, cells in mirrors[each.pk].items()},
                each.pk in away,
            )
            for each in originals
        }
        chosen = choose(node.id, prospects, quota)
        with writing():
            Original.objects.exclude(pk__in=chosen).update(is_considered=False, mirrored=[])
            for id, cells in chosen.items():
                Original.objects.filter(pk=id).update(is_considered=True, mirrored=cells)
        self._planned = planned


def _consider(
    node: identity.Node, listed: Iterable[str], mirrors: Mapping[str, Mapping[str, object]]
) -> list[Original]:
    """Those that are mirrored already, even if they have left the directory, and then the least mirrored."""
    known = dict(Original.objects.values_list("pk", "mirrored"))
    held = {id for id, cells in known.items() if cells}
    ranked = sorted({*held, *listed} - {node.id}, key=lambda id: (id not in held, len(mirrors[id]), _lot(node.id, id)))
    chosen = list(islice((id for id in ranked if peers.deals_with(id, node)), MOST_NODES))
    if new := [Original(id, is_considered=True) for id in chosen if id not in known]:
        with writing():
            Original.objects.bulk_create(new, ignore_conflicts=True)
    return list(Original.objects.filter(pk__in=chosen).defer("manifest").order_by("pk"))
