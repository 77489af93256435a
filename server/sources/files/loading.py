"""Loads the tables of a file as a source."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from server.catalog.records import Address, Record
from server.common.batches import batches
from server.common.errors import Refusal
from server.enrich import categories
from server.enrich.geocoding import Geocoder, NotFound
from server.enrich.surroundings import completed
from server.enrich.towns import guessed_addresses
from server.geo.geodesic import distance
from server.geo.location import Location
from server.language.ontology import ontology
from server.sources.files import columns, layout, leftovers, opening, totals
from server.sources.files.positions import AT_ZERO, MISSING, UNREADABLE, Located, Locator
from server.sources.files.records import GEOCODED, RecordMaker
from server.sources.files.succession import Succession
from server.sources.files.tables import CHUNK_ROWS, Row, Table
from server.sources.files.witnesses import Witnesses
from server.sources.job import Job
from server.sources.names import name_from
from server.sources.vicinity import country_code_of

SAME_SPOT_METRES = 10
_A_COORDINATE = re.compile(r"-?(?<!\d)\d+[.,]\d{3,}")


class NothingToLocate(Refusal):
    pass


class _Glimpse(NamedTuple):
    """A table's first rows."""

    name: str
    length: int | None
    cells: list[dict[str, str]]
    located: list[Located]

    def repeats(self, other: "_Glimpse") -> bool:
        return (
            bool(self.length)
            and (self.length, self.cells) == (other.length, other.cells)
            and all(
                mine == theirs
                if isinstance(mine, str) or isinstance(theirs, str)
                else distance(mine[0].point, theirs[0].point) <= SAME_SPOT_METRES
                for mine, theirs in zip(self.located, other.located, strict=True)
            )
        )


def run(job: Job) -> None:
    succession = Succession(job)
    job.stage(succession.watched(Reading(job).records()), keep_twins=True)
    succession.check()
    job.commit(may_lose_most=succession.is_hand_made)


def _why_nothing_is_located(names: Sequence[str]) -> str:
    if any(map(_A_COORDINATE.search, names)):
        return f"It has no row of column names above its data, which starts {columns.listed(names)}. Add one."
    return (
        f"No column holds coordinates or an address. The columns are {columns.listed(names)}. Name the right ones"
        " with --lat-column and --lon-column, --position-column or --address-column."
    )


class Reading:
    def __init__(self, job: Job) -> None:
        self._job, self._options, self._report = job, job.options, job.report
        self._glimpses: list[_Glimpse] = []
        self._geocoded = Counter[str]()
        self._has_coordinates = False
        self._geocoder = Geocoder(job.source, country_code_of(job.options), job.vicinity and job.vicinity.centre)
        self._kinds_of_all = categories.kinds_asked_for(self._options.category) if self._options.category else ()

    def records(self) -> Iterator[Record]:
        names, passed_over, wanted = [], [], self._options.layer.casefold()
        for table in opening.tables_in(self._job):
            names.append(table.name)
            if wanted in ("", table.name.casefold()):
                try:
                    yield from self._records_of(table)
                except NothingToLocate as refusal:  # such as a sheet of notes
                    passed_over.append((table.name, refusal))
        if wanted and wanted not in map(str.casefold, names):
            layers = columns.listed(names) if any(names) else "not named"
            raise Refusal(f'It has no layer "{self._options.layer}". Its layers are {layers}.')
        if passed_over and not self._glimpses:
            raise passed_over[0][1]
        if self._options.crs and self._glimpses and not self._has_coordinates:
            raise Refusal(
                "--crs would go unused, as no column was found to hold coordinates. Name them with --lat-column and"
                ' --lon-column or with --position-column, or give --crs "" to place the rows by their addresses.'
            )
        self._report.notes += [f'Passed over "{name}", which has no positions or addresses.' for name, _ in passed_over]
        if self._geocoded:
            found = ", ".join(f"{count:,} to the {level}" for level, count in self._geocoded.most_common())
            self._report.notes.append(f"Located by address: {found}.")

    def _records_of(self, table: Table) -> Iterator[Record]:
        self._job.progress.start("Reading", table.length)
        sample = list(islice(table.rows, CHUNK_ROWS))
        if not sample and not table.columns:
            return
        sound = [row for row in sample if not row.fault] or sample
        roles = layout.roles_of(table, sound, self._options)
        names = table.columns or tuple(dict.fromkeys(column for row in sample for column in row.cells))
        has_header_for_positions = not sample and columns.roles_named(names, self._options) > 0
        if not (
            table.has_geometry or roles.keys() & {*layout.LOCATING, *layout.GEOCODABLE} or has_header_for_positions
        ):
            raise NothingToLocate(_why_nothing_is_located(names))
        if not sample:
            return
        if table.credit and not self._job.source.credit:
            self._job.source.credit, self._job.source.credit_url = table.credit
        address_in = RecordMaker(roles, names, (), ()).stated_address
        locator = Locator(
            table,
            roles,
            sound,
            self._options,
            lambda rows: Witnesses([address_in(row.cells) for row in rows], self._geocoder),
        )
        if locator.has_positions or not roles.keys().isdisjoint(layout.LOCATING):
            self._has_coordinates = True
        else:
            self._check_for_missed_coordinates(sound, names, roles)
        glimpse = _Glimpse(
            table.name,
            len(sample) if len(sample) < CHUNK_ROWS else table.length,
            [dict(row.cells) for row in sample],
            locator.locations(sample),
        )
        if same := next(filter(glimpse.repeats, self._glimpses), None):
            self._report.notes.append(f'Passed over "{table.name}", which repeats "{same.name}".')
            return
        likely = self._likely_kinds(table, glimpse, roles)
        self._note(table, roles, locator, self._kinds_of_all or likely)
        maker = RecordMaker(roles, names, self._kinds_of_all, likely)
        # Layers often number their rows alike.
        label = f"{table.name}/" if self._glimpses else ""
        self._glimpses.append(glimpse)
        for rows in chain([sample], batches(table.rows, CHUNK_ROWS)):
            placed = list(self._placed(table, rows, locator, maker, roles))
            guesses = guessed_addresses([each[0].point for _, each, _ in placed], in_bulk=len(sample) == CHUNK_ROWS)
            for (row, locations, stated), guessed in zip(placed, guesses, strict=True):
                yield maker.record(row.cells, locations, completed(stated, guessed), label)
            self._job.progress.advance(len(rows))

    def _check_for_missed_coordinates(self, rows: Sequence[Row], names: Sequence[str], roles: layout.Roles) -> None:
        if columns.NO_COLUMN in {getattr(self._options, f"{role}_column").lower() for role in layout.LOCATING}:
            return
        if sum(bool(_A_COORDINATE.fullmatch(name)) for name in names) > 1:  # beside a cell such as "Town Hall"
            raise NothingToLocate(_why_nothing_is_located(names))
        leftovers.check(rows, names, roles)

    def _placed(
        self, table: Table, rows: Sequence[Row], locator: Locator, maker: RecordMaker, roles: layout.Roles
    ) -> Iterator[tuple[Row, tuple[Location, ...], Address]]:
        is_geocodable = bool(roles.keys() & layout.GEOCODABLE)
        for row, located in zip(rows, locator.locations(rows), strict=True):
            located, address, shown = row.fault or located, maker.stated_address(row.cells), ""
            if isinstance(located, str):
                shown = locator.written(row)
                if totals.is_a_total(row.cells, address.street if "address" in roles else None):
                    located = totals.REASON
                # Among exact positions, a town's middle would mislead.
                elif is_geocodable and located in (MISSING, AT_ZERO, UNREADABLE) and address.line:
                    try:
                        found = self._geocoder.locate(address, exactly=locator.has_positions)
                    except NotFound as reason:
                        located, shown = (located, shown) if shown else (str(reason), address.line)
                    else:
                        located, address, row.cells[GEOCODED] = (found.location,), found.address, found.level
                        self._geocoded[found.level] += 1
            if isinstance(located, str):
                self._report.skip(located, f"{table.name} {table.unit} {row.number}".strip(), shown)
            else:
                yield row, located, address

    def _likely_kinds(self, table: Table, glimpse: _Glimpse, roles: layout.Roles) -> tuple[str, ...]:
        """What the layer, the file, the source or the column of names is called."""
        points = [each[0].point for each in glimpse.located if not isinstance(each, str)]
        country = guessed_addresses(sorted(points)[len(points) // 2 :][:1], in_bulk=False)
        titles = (table.name, name_from(self._job.file_name), self._job.source.name, roles.get("name", ""))
        code = country[0].country_code if country else self._geocoder.country_code
        return next(filter(None, (categories.kinds_in_title(title, code) for title in titles)), ())

    def _note(self, table: Table, roles: layout.Roles, locator: Locator, kinds: tuple[str, ...]) -> None:
        chosen = [f'{layout.LABELS.get(role, role)} "{column}"' for role, column in roles.items()]
        kind = f"kind: {ontology().labels[kinds[0]]}" if kinds else ""
        facts = "; ".join(filter(None, (table.note, *locator.notes, kind)))
        if facts:
            self._report.notes.append(f'Read "{table.name or self._job.file_name}": {facts}.')
        if chosen:
            self._report.notes.append(f"Columns: {', '.join(chosen)}.")
