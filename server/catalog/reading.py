"""Reads from the catalogue."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec

from server.accounts.viewers import Viewer
from server.catalog.models import Source
from server.catalog.records import Entry, decode
from server.common.sql import Row, indexable, pages_of, rows, rows_among
from server.geo.box import Box, Point

_decode_numbers = msgspec.json.Decoder(list[float]).decode


class SourceInfo(NamedTuple):
    id: int
    name: str
    type: str
    credit: str
    credit_url: str
    box: Box | None = None
    centre: Point | None = None
    has_status: bool = False  # whether it is worth looking for any


class Sources(NamedTuple):
    """The sources that one viewer may see, most recently loaded first."""

    by_id: dict[int, SourceInfo]
    some_are_hidden: bool

    @property
    def home(self) -> Point | None:
        """Where to look when nobody says where they are."""
        return next((source.centre for source in self.by_id.values() if source.centre), None)


def sources_for(viewer: Viewer) -> Sources:
    found = rows(
        "SELECT visibility, box, centre, EXISTS (SELECT 1 FROM catalog_livevalue WHERE source = catalog_source.id),"
        " id, name, type, credit, credit_url FROM catalog_source"
        " ORDER BY loaded_at DESC NULLS LAST, id DESC"
    )
    return _visible_among(tuple(found), viewer)


@lru_cache(maxsize=8)
def _visible_among(found: tuple[Row, ...], viewer: Viewer) -> Sources:
    """Every search asks, and the answer seldom changes."""
    visible = {
        fields[0]: SourceInfo._make(
            (
                *fields,
                Box(*_decode_numbers(box)) if box else None,
                Point(*_decode_numbers(centre)) if centre else None,
                bool(has_status),
            )
        )
        for visibility, box, centre, has_status, *fields in found
        if viewer.sees(visibility)
    }
    return Sources(visible, len(visible) < len(found))


def last_loaded(sources: Sources) -> datetime | None:
    loaded = Source.objects.filter(loaded_at__isnull=False).order_by("-loaded_at").values_list("id", "loaded_at")
    return next((moment for id, moment in loaded if id in sources.by_id), None)


def source_ids() -> list[int]:
    return [id for (id,) in rows("SELECT id FROM catalog_source")]


def entries(ids: Sequence[int]) -> list[Entry]:
    """Those that still exist, in any order and whoever may see them."""
    return _entries(rows_among("SELECT id, source, record FROM catalog_resource WHERE id IN ({})", ids))


def as_of_change(found: Sequence[Entry], change: int) -> list[Entry]:
    """As they were before any later change that alerts have yet to decide. Those added since are left out."""
    query = "SELECT id, resource, before FROM catalog_change WHERE consumer != 'index' AND resource IN ({})"
    queued = sorted(rows_among(query, [entry.id for entry in found]), reverse=True)
    earlier = {resource: before for id, resource, before in queued if id > change}
    return [
        entry._replace(record=decode(earlier[entry.id])) if entry.id in earlier else entry
        for entry in found
        if earlier.get(entry.id) != ""
    ]


def warnings_in_force(now: float) -> list[Entry]:
    return _entries(rows("SELECT id, source, record FROM catalog_resource WHERE severe_until > %s", now))


def entry_by_own_id(source: int, own_id: str) -> Entry | None:
    found = rows("SELECT id, record FROM catalog_resource WHERE source = %s AND own_id = %s", source, indexable(own_id))
    return next((Entry(resource, source, decode(record)) for resource, record in found), None)


def all_entries(page_size: int, after: int = 0) -> Iterator[list[Entry]]:
    query = "SELECT id, source, record FROM catalog_resource WHERE id > %s ORDER BY id"
    return map(_entries, pages_of(query, after=after, size=page_size))


def _entries(found: list[Row]) -> list[Entry]:
    return [Entry(resource, source, decode(record)) for resource, source, record in found]
