"""Messages for one lookup in the directory, as it grows.

The routing tables, lookups and tree are the server's own. The nodes share one process, so a message is a call.
"""

import asyncio
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import Figure
from server.community.directory import overlay, tree
from server.community.signing import id_of
from server.geo.box import Point
from server.geo.cells import Cell

SIZES = (8, 16, 32, 64, 128, 256)
LOOKUPS = 300
COMMUNITIES = 5  # of each size


class Node:
    def __init__(self, id: str, everyone: dict[str, "Node"]) -> None:
        self.id, self.everyone, self.sent = id, everyone, 0
        self.table = overlay.Table(id, [], asyncio.get_running_loop())
        self.known: set[str] = set()
        self.held: dict[str, dict[str, tree.Coverage]] = defaultdict(dict)

    def meet(self, other: "Node") -> None:
        """It costs a hello, which verifies the address."""
        if other.id not in self.known:
            self.sent += 1
            for one, another in ((self, other), (other, self)):
                one.known.add(another.id)
                one.table.add(another.id)

    async def look_up(self, key: str) -> tuple[list[str], dict[str, tree.Coverage]]:
        found = dict(self.held[key])

        async def find(id: str) -> list[str]:
            self.meet(other := self.everyone[id])
            self.sent += 1
            found.update(other.held[key])
            return other.table.nearest(key)

        return await overlay.look_up(self.id, self.table, key, find), found

    async def join(self, through: "Node") -> None:
        self.meet(through)
        await self.look_up(self.id)
        for key in self.table.keys_to_refresh():
            await self.look_up(key)

    async def insert(self, cell: Cell) -> None:
        for topic, coverage in tree.filed({"": [cell]}).items():
            holders, _ = await self.look_up(key := id_of(topic.encode()))
            for id in holders:
                if len(held := self.everyone[id].held[key]) < tree.OPEN_PLACES:  # the fewest that a holder takes
                    held[self.id] = coverage

    async def covering(self, cell: Cell) -> set[str]:
        async def read(topic: str) -> list[tuple[str, tree.Coverage]]:
            return list((await self.look_up(id_of(topic.encode())))[1].items())

        found = await tree.walk([cell.key_range], read)
        return {id for id, coverage in found if tree.touching(coverage.parts[0].cells, [cell.key_range])}


class Costs(NamedTuple):
    per_lookup: float
    hellos: float  # among those
    per_cell: float
    nearest_found: float  # shares
    covers_found: float


async def measured(size: int, seed: int, lookups: int = LOOKUPS) -> Costs:
    random.seed(f"{size} {seed}")
    everyone: dict[str, Node] = {}
    for _ in range(size):
        earlier, node = list(everyone.values()), Node(id_of(random.randbytes(32)), everyone)
        everyone[node.id] = node
        if earlier:
            await node.join(random.choice(earlier))
    nodes = list(everyone.values())
    # All in Europe, so that the tree has to split.
    cells = {id: Cell.at(Point(random.uniform(-10, 30), random.uniform(36, 65)), tree.FINEST_LEVEL) for id in everyone}
    for node in nodes:
        await node.insert(cells[node.id])

    def sent() -> int:
        return sum(node.sent for node in nodes)

    def hellos() -> int:
        return sum(len(node.known) for node in nodes) // 2

    at_first, hellos_at_first, nearest_found, covers_found = sent(), hellos(), 0, 0
    for _ in range(lookups):
        asker, key = random.choice(nodes), id_of(random.randbytes(32))
        nearest = min(everyone.keys() - {asker.id}, key=lambda id: int(id, 16) ^ int(key, 16))
        nearest_found += nearest in (await asker.look_up(key))[0]
    after_lookups, new_hellos = sent(), hellos() - hellos_at_first
    for _ in range(lookups):
        asker, wanted = random.sample(nodes, 2)
        covers_found += wanted.id in await asker.covering(cells[wanted.id])
    totals = (after_lookups - at_first, new_hellos, sent() - after_lookups, nearest_found, covers_found)
    return Costs(*(total / lookups for total in totals))


def verdicts(messages: Sequence[float]) -> Iterator[Figure]:
    """For the messages at each of the SIZES. Growth as log N adds at most one round of them for each doubling."""
    ratios = [count / math.log2(size) for size, count in zip(SIZES, messages, strict=True)]
    yield Figure("Messages ÷ log N, highest, against that of 8 nodes", max(ratios[1:]) / ratios[0], "×", 1)
    yield Figure("Messages added by a doubling, most", max(b - a for a, b in pairwise(messages)), "", overlay.ALPHA)


def directory(folder: Path) -> Iterator[Figure]:
    costs = []
    for size in SIZES:
        runs = [asyncio.run(measured(size, seed)) for seed in range(COMMUNITIES)]
        costs.append(cost := Costs(*map(statistics.fmean, zip(*runs, strict=True))))
        yield Figure(f"{size} nodes: messages for a lookup", cost.per_lookup, "")
        yield Figure(f"{size} nodes: of those, hellos to nodes not met before", cost.hellos, "")
        yield Figure(f"{size} nodes: messages for who covers a cell, nothing cached", cost.per_cell, "")
    yield from verdicts([cost.per_lookup for cost in costs])
    yield Figure("Nearest node found, least", 100 * min(cost.nearest_found for cost in costs), "%", at_least=99)
    yield Figure("Covering node found, least", 100 * min(cost.covers_found for cost in costs), "%", at_least=99)
