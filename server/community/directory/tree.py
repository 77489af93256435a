"""Lookup, insert and range on the z-curve, over a hash table: a prefix hash tree whose levels are fixed.

A node files its cells *at* the finest buckets of which it needs only a few, and a copy *under* every coarser bucket
above those. A reader starts at the root, and goes down only where a bucket has too many copies to hold them all.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from typing import Annotated, TypeVar

import msgspec

from server.community.messages import IdOrEmpty
from server.geo.cells import ROOT, Cell

STEP = 2  # levels from a bucket to its children
LEAF_LEVEL = 8  # 156 by 78 km at the equator. No lookup names a finer cell
FINEST_LEVEL = 10  # of the cells that a node says it covers
MOST_BUCKETS = 16  # at which one node files
MOST_CELLS = 128  # in one entry
MOST_ORIGINS = 32
FULL = 24  # copies under a bucket, from which some may be missing
OPEN_PLACES = FULL + 8  # a holder takes at least so many under one key

T = TypeVar("T")
KeyRange = tuple[int, int]


class Part(msgspec.Struct, frozen=True, array_like=True):
    of: IdOrEmpty  # the node that is mirrored, or empty for one's own
    cells: Annotated[tuple[Cell, ...], msgspec.Meta(max_length=MOST_CELLS)]

    def __post_init__(self) -> None:
        if not all(cell.exists(FINEST_LEVEL) for cell in self.cells):
            raise ValueError("There is no such cell.")


class Coverage(msgspec.Struct, frozen=True):
    parts: Annotated[tuple[Part, ...], msgspec.Meta(max_length=MOST_ORIGINS)]


def under(bucket: Cell) -> str:
    return f"cells under {bucket.key}"


def at(bucket: Cell) -> str:
    return f"cells at {bucket.key}"


def filed(holdings: Mapping[str, Collection[Cell]]) -> dict[str, Coverage]:
    """The entries, by topic, of a node that has these cells of each origin."""
    origins = sorted(of for of, cells in holdings.items() if cells)[:MOST_ORIGINS]
    held = {of: coarsened(holdings[of], max(MOST_CELLS // len(origins), 4)) for of in origins}
    ranges = [cell.key_range for cells in held.values() for cell in cells]
    topics, buckets = {}, [ROOT] if ranges else []
    while buckets:
        finer = _children(buckets, ranges)
        is_last = not 0 < len(finer) <= MOST_BUCKETS
        for bucket in buckets:
            parts = (Part(of, tuple(touching(cells, [bucket.key_range]))) for of, cells in held.items())
            topics[(at if is_last else under)(bucket)] = Coverage(tuple(part for part in parts if part.cells))
        buckets = [] if is_last else finer
    return topics


async def walk(
    ranges: Sequence[KeyRange], read: Callable[[str], Awaitable[list[T]]], most: int = MOST_BUCKETS
) -> list[T]:
    """The entries of every bucket that may know of a cell in the ranges. It opens at `most` so many of one level."""
    found = await read(under(ROOT))
    full = [ROOT] if len(found) >= FULL else []
    while buckets := _children(full, ranges)[:most]:
        inner = [bucket for bucket in buckets if bucket.level < LEAF_LEVEL]
        lists = await asyncio.gather(*map(read, [*map(under, inner), *map(at, buckets)]))
        found = found + [entry for entries in lists for entry in entries]
        full = [bucket for bucket, copies in zip(inner, lists, strict=False) if len(copies) >= FULL]
    return found


def touching(cells: Iterable[Cell], ranges: Sequence[KeyRange]) -> list[Cell]:
    return [cell for cell in cells if _touches(cell, ranges)]


def coarsened(cells: Iterable[Cell], most: int = MOST_CELLS) -> list[Cell]:
    """At most so many cells that hold all of these, none inside another, along the curve."""
    kept = set(cells)
    for level in range(FINEST_LEVEL, -1, -1):
        kept = {cell.at_most(level) for cell in kept}
        kept = {cell for cell in kept if not any(cell.ancestor(above) in kept for above in range(cell.level))}
        if len(kept) <= most:
            break
    return sorted(kept, key=lambda cell: cell.key)


def _touches(cell: Cell, ranges: Sequence[KeyRange]) -> bool:
    first, end = cell.key_range
    return any(start < end and first < stop for start, stop in ranges)


def _children(buckets: Sequence[Cell], ranges: Sequence[KeyRange]) -> list[Cell]:
    """Those that touch the ranges, in the order of the ranges."""
    found = [bucket for bucket in buckets if bucket.level < LEAF_LEVEL]
    for _ in range(STEP):
        found = touching((child for cell in found for child in cell.children()), ranges)
    return sorted(found, key=lambda cell: next(i for i, each in enumerate(ranges) if _touches(cell, [each])))
