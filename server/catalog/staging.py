"""A load reads its whole input into a staging file first, so that a broken input changes nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.utils import timezone

from server.catalog import writing
from server.catalog.models import Source
from server.catalog.records import Record, encode
from server.common.locks import writing as transaction
from server.common.progress import SILENT, Progress
from server.common.scratch import scratch_database
from server.geo.box import Box, Point
from server.geo.cells import Cell

_DENSITY_LEVEL = 14  # cells of a kilometre or two
_OUTLINE_LEVEL = 4
_ONE_SPOT_METRES = 1_500


class Staging:
    def __init__(self, path: Path) -> None:
        self._database = scratch_database(
            path, "CREATE TABLE records (own_id TEXT UNIQUE, kind TEXT, cell INTEGER, lon REAL, lat REAL, record TEXT)"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, records: Iterable[Record]) -> None:
        """Of records with the same id, the last one counts."""
        self._database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)", map(_row, records))

    def counts(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT kind, count(*) FROM records GROUP BY kind"))

    def has(self, own_id: str) -> bool:
        return self._database.execute("SELECT 1 FROM records WHERE own_id = ?", (own_id,)).fetchone() is not None

    def box(self) -> Box | None:
        query = "SELECT min(lon), min(lat), max(lon), max(lat) FROM records WHERE cell NOT NULL GROUP BY cell / ?"
        boxes = [Box(*row) for row in self._database.execute(query, (_keys_per_cell(_OUTLINE_LEVEL),))]
        return Box.enclosing(boxes) if boxes else None

    def centre(self) -> Point | None:
        """The middle of the busiest spot, unless there is only one spot. A country's own middle may be a forest."""
        if (box := self.box()) and box.radius < _ONE_SPOT_METRES:
            return box.centre
        row = self._database.execute(
            "SELECT avg(lon), avg(lat) FROM records WHERE cell NOT NULL GROUP BY cell / ?"
            " ORDER BY sum(kind != 'address') DESC LIMIT 1",
            (_keys_per_cell(_DENSITY_LEVEL),),
        ).fetchone()
        return Point(*row) if row else None

    def apply(self, source: Source, progress: Progress = SILENT) -> Counter[str]:
        """Makes the source hold exactly what is staged, in short batches, and removes what vanished last."""
        outcome = Counter[str]()
        source.counts = self.counts()
        progress.start("Saving", sum(source.counts.values()))
        for batch in self._in_curve_order():
            outcome.update(writing.put(source, batch))
            progress.advance(len(batch))
        if source.resources.count() > outcome.total():
            for own_ids in writing.own_ids_of(source):
                vanished = [own_id for own_id in own_ids if not self.has(own_id)]
                outcome["removed"] += len(writing.remove(source, vanished))
        source.box, source.centre, source.loaded_at = self.box(), self.centre(), timezone.now()
        with transaction():
            source.save()
        return outcome

    def _in_curve_order(self) -> Iterator[list[writing.Encoded]]:
        """Neighbours then share pages in the catalogue, and reach the index in the order of its keys."""
        self._database.execute("CREATE INDEX IF NOT EXISTS by_cell ON records (cell)")
        cursor = self._database.execute("SELECT own_id, kind, record FROM records ORDER BY cell")
        while batch := cursor.fetchmany(writing.BATCH_SIZE):
            yield [writing.Encoded(*row) for row in batch]


def _keys_per_cell(level: int) -> int:
    start, end = Cell(level, 0, 0).key_range
    return end - start + level


def _row(record: Record) -> tuple[object, ...]:
    point = record.locations[0].point if record.locations else None
    position = (Cell.at(point).key, *point) if point else (None, None, None)
    return record.source_id, record.kind, *position, encode(record)
