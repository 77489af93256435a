"""Finds the header in a grid of cells, below any title, and makes a table of what follows."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from server.sources.files.columns import roles_named
from server.sources.files.tables import Row, Table, clean, distinct
from server.sources.options import Options

ROWS_EXAMINED = 60
ROWS_OF_A_HEADER = 4  # group names, column names, units and the like

Line = tuple[int, list[str]]  # its number in the file, and its cells


class Header(NamedTuple):
    roles: int  # how many of its names are known
    position: int


def header_in(lines: Sequence[Line], options: Options) -> Header:
    """The row that names the most things we know, among the first that are as wide as the table."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in lines]
    widths = sorted(filter(None, filled))
    if not widths:
        return Header(0, 0)
    usual = widths[len(widths) // 2]
    first_full = next(position for position, count in enumerate(filled) if count >= usual)
    wide = [position for position, count in enumerate(filled) if 2 * count >= usual and count >= min(usual, 2)]
    headers = [Header(roles_named(lines[position][1], options), position) for position in wide]
    early = [each for each in headers if each.position < first_full + ROWS_OF_A_HEADER]
    # A long block of export details can be as wide as the table. Only a row with several known names ends it.
    return max([*early, *(each for each in headers if each.roles >= 3)], key=lambda each: each.roles)


def table_of(name: str, lines: Iterator[Line], options: Options, unit: str, note: str = "") -> Table:
    lines = (line for line in lines if "".join(line[1]).strip())
    first = list(islice(lines, ROWS_EXAMINED))
    position = header_in(first, options).position
    number, names = first[position] if first else (0, [])
    columns = distinct(clean(cell).lstrip("#").strip() for cell in names)
    note = ", ".join(filter(None, (note, f"header in {unit} {number}" if position else "")))
    return Table(name, _rows(chain(first[position + 1 :], lines), columns), columns, unit, note=note)


def _rows(lines: Iterator[Line], columns: tuple[str, ...]) -> Iterator[Row]:
    width = len(columns)
    for number, cells in lines:
        cells = [", ".join(filter(None, cells))] if width == 1 else cells  # a plain list of addresses
        whole = "".join(cells)
        values = map(str.strip if whole.isascii() and whole.isprintable() else clean, cells)
        found = {column: value for column, value in zip(columns, values, strict=False) if value}
        if len(cells) > width and "".join(cells[width:]).strip():
            yield Row(number, found, fault="with more cells than the header, as when a separator is not in quotes")
        else:
            yield Row(number, found)
