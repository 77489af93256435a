"""Reads CSV and its kin, whatever the separator."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from server.common.errors import Refusal
from server.sources.files import grids
from server.sources.files.encodings import encoding_of
from server.sources.files.grids import Line
from server.sources.files.tables import Table
from server.sources.options import Options

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
LONGEST_LINE = 16_000_000  # room for a country's outline as WKT
_NOT_A_ROW = re.compile(r'"?sep=.{1,2}"?\s*|```\w*\s*', re.IGNORECASE)  # Excel's hint, and Markdown's fence

csv.field_size_limit(LONGEST_LINE)


def read(path: Path, name: str, options: Options) -> Iterator[Table]:
    encoding = options.encoding or encoding_of(path)
    start = list(islice(_text_lines(path, encoding), 4 * grids.ROWS_EXAMINED))
    separator = max(SEPARATORS, key=lambda separator: _fit(start, separator, options))
    lines = _with_quotes_checked(_split(_text_lines(path, encoding), separator), separator)
    yield grids.table_of(name, lines, options, "line", f"{encoding}, separated by {SEPARATORS[separator]}")


def _text_lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            for line in iter(lambda: file.readline(LONGEST_LINE), ""):
                if len(line) == LONGEST_LINE:
                    raise Refusal(f"It has a line of more than {LONGEST_LINE:,} characters.")
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise Refusal(f"It is not text in {encoding}. --encoding names another, as in cp1252.") from error
    except LookupError as error:
        raise Refusal(f'--encoding does not know "{encoding}". Try utf-8 or cp1252.') from error


def _split(lines: Iterable[str], separator: str) -> Iterator[Line]:
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if len(cells) > 2 or not _NOT_A_ROW.fullmatch(separator.join(cells)):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise _unclosed_quote(number) from error


def _fit(start: list[str], separator: str, options: Options) -> tuple[int, int]:
    """A decimal comma splits rows evenly too, but only the true separator splits the header to match."""
    with suppress(Refusal):
        lines = [line for line in _split(start, separator) if "".join(line[1]).strip()][: grids.ROWS_EXAMINED]
        if lines:
            roles, position = grids.header_in(lines, options)
            width = len(lines[position][1])
            return roles, sum(len(cells) == width for _, cells in lines) * (width > 1)
    return 0, 0


def _with_quotes_checked(lines: Iterator[Line], separator: str) -> Iterator[Line]:
    """A quote that is not closed would silently make one cell of the rows after it."""
    width = 0
    for number, cells in lines:
        if 0 < len(cells) < width and "\n" in cells[-1] and separator in cells[-1]:
            raise _unclosed_quote(number)
        if width > 2 and "\n" in "".join(cells):
            swallowed = (line.count(separator) == width - 1 for cell in cells for line in cell.split("\n")[1:-1])
            if len(found := list(swallowed)) > 0 and all(found):
                raise _unclosed_quote(number)
        width = max(width, len(cells))
        yield number, cells


def _unclosed_quote(line: int) -> Refusal:
    return Refusal(f"A quotation mark that opens in line {line} is not closed.")
