"""Reads one table, and makes records only of the rows that are new or have changed."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import sqlalchemy as sql

from server.catalog.records import Record, as_stored
from server.common.batches import batches
from server.common.errors import Refusal
from server.sources.database.ledger import Ledger, Line
from server.sources.database.plans import Plan
from server.sources.database.records import Maker
from server.sources.database.rows import STREAMED_ROWS, Fetched, Key, Rows
from server.sources.database.schema import row_count
from server.sources.files.tables import CHUNK_ROWS
from server.sources.job import Job

MOST_ASKED_BY_KEY = 10_000  # of more changed rows, one pass over the table is quicker


class TableReading:
    def __init__(self, job: Job, connection: sql.Connection, plan: Plan, ledger: Ledger, surroundings: str) -> None:
        """`surroundings` stands for whatever else a record depends on."""
        self._job, self._connection, self._plan, self._ledger = job, connection, plan, ledger
        self._rows, self._label = Rows(connection, plan), plan.table.label
        table, picked = plan.table, plan.picked
        recipe = (plan[1:], picked.columns, sorted(picked.named), table.columns, table.centrality, surroundings)
        ledger.now.recipes[self._label] = digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
        is_current = job.memory.get("edition") == ledger.before.edition
        self._may_keep = is_current and ledger.before.recipes.get(self._label) == digest
        self._counts = Counter[str]()

    def records(self) -> Iterator[Record]:
        plan, progress, total = self._plan, self._job.progress, row_count(self._connection, self._plan.table)
        count_before, keys = self._ledger.now.count, None
        if plan.trusts_modified and plan.key:
            self._ledger.now.newest[self._label] = self._rows.newest()
            if self._may_keep:
                progress.start(f"Checking {self._label}", total)
                keys = self._moved_keys()
        progress.start(f"Reading {self._label}", total if keys is None else len(keys))
        for rows in batches(self._rows.every() if keys is None else self._rows.with_keys(keys), STREAMED_ROWS):
            yield from self._records_of(self._distinct(rows))
            progress.advance(len(rows))
        if keys is not None:
            self._keep_the_rest()
        self._job.report.notes += self._notes(self._ledger.now.count - count_before)

    def _moved_keys(self) -> list[Key] | None:
        """Every row's time is compared with its own earlier one, as a late commit may bear an early time."""
        # The rows that were the newest may have changed again within the same second, or day.
        unsure, keys = ("", self._ledger.before.newest.get(self._label)), []
        for stamps in batches(self._rows.stamps(), STREAMED_ROWS):
            earlier = self._ledger.earlier([stamp.own_id for stamp in stamps])
            for own_id, key, modified in stamps:
                if modified in unsure or own_id not in earlier or earlier[own_id].modified != modified:
                    keys.append(key)
            if len(keys) > MOST_ASKED_BY_KEY or not all(stamp.own_id for stamp in stamps):
                return None
            self._job.progress.advance(len(stamps))
        return keys

    def _keep_the_rest(self) -> None:
        """The rows that are still there, and have not been read."""
        for stamps in batches(self._rows.stamps(), STREAMED_ROWS):
            self._ledger.write(self._ledger.earlier([stamp.own_id for stamp in stamps]).values())

    def _distinct(self, rows: Sequence[Fetched]) -> list[Fetched]:
        """Without a key, rows that are the same in every picked column are one."""
        seen, distinct = self._ledger.already([row.own_id for row in rows]), []
        for row in rows:
            if row.own_id not in seen:
                seen.add(row.own_id)
                distinct.append(row)
            elif row.has_key and self._plan.key != self._plan.table.key:
                raise Refusal(
                    f"--id-column names {', '.join(self._plan.key)}, which several rows of {self._label} share."
                )
            else:
                self._job.report.skipped["the same as another row"] += 1
        return distinct

    def _records_of(self, rows: Sequence[Fetched]) -> Iterator[Record]:
        earlier, changed, lines = self._ledger.earlier([row.own_id for row in rows]), [], []
        for row in rows:
            if self._may_keep and (line := earlier.get(row.own_id)) and line.digest == row.digest:
                lines.append(line._replace(modified=row.modified, is_touched=line.modified != row.modified))
            else:
                changed.append(row)
        for row, record in zip(changed, self._maker.records(changed) if changed else (), strict=True):
            line = Line(row.own_id, row.modified, row.digest, record.url)
            lines.append(line._replace(is_kept=False, is_touched=self._is_touched(line, earlier.get(row.own_id))))
            yield as_stored(record)
        self._ledger.write(lines)
        self._counts.update(read=len(rows), made=len(changed))

    def _is_touched(self, line: Line, earlier: Line | None) -> bool:
        if earlier is None or (earlier.modified, earlier.url) != (line.modified, line.url):
            return True
        # Other picks give other digests, and change no page.
        return earlier.digest != line.digest and self._ledger.before.picks == self._ledger.now.picks

    @cached_property
    def _maker(self) -> Maker:
        try:
            return Maker(self._job, self._plan, self._rows.first(CHUNK_ROWS))
        except Refusal as refusal:
            advice = f"For one table, write a column as {self._label}.COLUMN or {self._label}.none."
            raise Refusal(f"In {self._label}: {refusal} {advice}") from refusal

    def _notes(self, count: int) -> Iterator[str]:
        plan, read, made = self._plan, self._counts["read"], self._counts["made"]
        facts = [f"{count:,} {'row' if count == 1 else 'rows'}"]
        facts += [f"{read:,} read"] * (read < count) + [f"{made:,} new or changed"] * self._may_keep
        chosen = [*(self._maker.chosen() if made else ()), *[f'modified "{plan.modified}"'] * bool(plan.modified)]
        yield f"{self._label}: {'; '.join(filter(None, map(', '.join, (facts, chosen))))}."
        if made and (located := +self._maker.located):
            yield f"    Located: {', '.join(f'{number:,} {how}' for how, number in located.most_common())}."
        if plan.picked.left_out:
            yield f"    Left out unless named, as they look like secrets: {', '.join(plan.picked.left_out)}."
