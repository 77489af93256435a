"""A load reads its whole input into a staging file first, so that a broken input changes nothing."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.utils import timezone
from msgspec.structs import replace

from server.catalog import writing
from server.catalog.models import Source
from server.catalog.records import Record, decode, encode
from server.common import locks
from server.common.progress import SILENT, Progress
from server.common.scratch import scratch_database
from server.common.sql import indexable
from server.geo.box import Box, Point
from server.geo.cells import Cell

IDS_IN_A_RANGE = 100_000
_END_OF_RANGE = "SELECT own_id FROM records WHERE own_id > ? ORDER BY own_id LIMIT 1 OFFSET ?"
_DENSITY_LEVEL = 14  # cells of a kilometre or two
_OUTLINE_LEVEL = 4
_ONE_SPOT_METRES = 1_500
_COLUMNS = "kind TEXT, cell INTEGER, lon REAL, lat REAL, record TEXT"


class Staging:
    def __init__(self, path: Path) -> None:
        self._is_a_table = False
        self._database = scratch_database(
            path, f"CREATE TABLE records (own_id TEXT UNIQUE, {_COLUMNS}); CREATE TABLE twins (own_id TEXT, {_COLUMNS})"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, records: Iterable[Record]) -> None:
        """Of records with the same id, the last one counts."""
        self._database.execute("DROP TABLE IF EXISTS spots")
        self._database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)", map(_row, records))

    def add_every(self, records: Iterable[Record]) -> None:
        """For a table's rows. Those with the same id are all kept, and numbered by content rather than order."""
        database, self._is_a_table = self._database, True
        database.execute(
            "CREATE TEMP TRIGGER set_aside BEFORE INSERT ON records"
            " WHEN EXISTS (SELECT 1 FROM records WHERE own_id = new.own_id) BEGIN"
            " INSERT INTO twins VALUES (new.own_id, new.kind, new.cell, new.lon, new.lat, new.record); END"
        )
        database.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?)", map(_row, records))
        database.executescript(
            "DROP TRIGGER set_aside;INSERT INTO twins SELECT * FROM records WHERE own_id IN (SELECT own_id FROM twins);"
        )
        twins = database.execute("SELECT record, row_number() OVER (PARTITION BY own_id ORDER BY record) FROM twins")
        self.add(_numbered(decode(text), number) for text, number in twins)
        database.execute("DELETE FROM twins")

    def counts(self) -> dict[str, int]:
        return dict(self._summed_up("SELECT kind, sum(count) FROM spots GROUP BY kind"))

    def has(self, own_id: str) -> bool:
        return self._database.execute("SELECT 1 FROM records WHERE own_id = ?", (own_id,)).fetchone() is not None

    def box(self) -> Box | None:
        query = "SELECT min(west), min(south), max(east), max(north) FROM spots WHERE spot NOT NULL GROUP BY spot / ?"
        boxes = [Box(*row) for row in self._summed_up(query, 4 ** (_DENSITY_LEVEL - _OUTLINE_LEVEL))]
        return Box.enclosing(boxes) if boxes else None

    def centre(self) -> Point | None:
        """The middle of the busiest spot, unless there is only one spot. A country's own middle may be a forest."""
        if (box := self.box()) and box.radius < _ONE_SPOT_METRES:
            return box.centre
        row = self._summed_up(
            "SELECT sum(lon) / sum(count), sum(lat) / sum(count) FROM spots WHERE spot NOT NULL GROUP BY spot"
            " ORDER BY sum(count * (kind != 'address')) DESC LIMIT 1"
        ).fetchone()
        return Point(*row) if row else None

    def apply(self, source: Source, progress: Progress = SILENT, *, is_a_home: bool = True) -> Counter[str]:
        """Makes the source hold exactly what is staged, in short batches, and removes what vanished last.

        The centre of a source that `is_a_home` is where a search looks when nobody says where they are.
        """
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
        source.box, source.centre, source.loaded_at = self.box(), self.centre() if is_a_home else None, timezone.now()
        with locks.writing():
            source.save(update_fields=["counts", "box", "centre", "loaded_at"])
        return outcome

    def _summed_up(self, query: str, *parameters: int) -> sqlite3.Cursor:
        """For a query of the table `spots`, which one pass over the records makes for all such queries."""
        self._database.execute("CREATE INDEX IF NOT EXISTS by_cell ON records (cell, kind, lon, lat)")
        self._database.execute(
            f"CREATE TABLE IF NOT EXISTS spots AS SELECT cell / {_keys_per_cell(_DENSITY_LEVEL)} AS spot, kind,"
            " count(*) AS count, sum(lon) AS lon, sum(lat) AS lat,"
            " min(lon) AS west, min(lat) AS south, max(lon) AS east, max(lat) AS north FROM records GROUP BY 1, 2"
        )
        return self._database.execute(query, parameters)

    def _in_curve_order(self) -> Iterator[list[writing.Encoded]]:
        """Neighbours then share pages in the catalogue, and reach the index in the order of its keys.

        A table's ids have nothing to do with place, so each row of a batch would rewrite another page of the
        catalogue's index of ids. A table therefore takes the curve several times, with one range of ids each time.
        """
        first = ""
        while self._is_a_table and (last := self._database.execute(_END_OF_RANGE, (first, IDS_IN_A_RANGE)).fetchone()):
            yield from self._encoded("own_id > ? AND own_id <= ? ORDER BY +cell", first, last[0])
            first = last[0]
        yield from self._encoded("own_id > ? ORDER BY +cell", first) if first else self._encoded("1 ORDER BY cell")

    def _encoded(self, condition: str, *parameters: str) -> Iterator[list[writing.Encoded]]:
        cursor = self._database.execute(f"SELECT own_id, kind, record FROM records WHERE {condition}", parameters)
        while batch := cursor.fetchmany(writing.BATCH_SIZE):
            yield list(map(writing.Encoded._make, batch))


def _keys_per_cell(level: int) -> int:
    start, end = Cell(level, 0, 0).key_range
    return end - start + level


def _numbered(record: Record, number: int) -> Record:
    return replace(record, source_id=f"{record.source_id}~{number}") if number > 1 else record


def _row(record: Record) -> tuple[object, ...]:
    point = record.locations[0].point if record.locations else None
    position = (Cell.at(point).key, *point) if point else (None, None, None)
    return indexable(record.source_id), record.kind, *position, encode(record)
