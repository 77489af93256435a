"""Tells GeoNames' files apart. They have no header, so each is known by the shape of its rows."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from itertools import islice
from pathlib import Path
from typing import IO

from server.common.errors import Refusal
from server.sources import formats
from server.sources.files import archives

_CELL, _NUMBER = r"[^\t]*\t", r"-?[\d.]+(?:[eE][-+]?\d+)?"
_COMPANIONS = ("readme.txt", "iso-languagecodes.txt")
_ROWS_EXAMINED = 20


class Layout(Enum):
    PLACES = rf"\d+\t(?:{_CELL}){{3}}{_NUMBER}\t{_NUMBER}\t[A-Z]?\t(?:{_CELL}){{11}}[^\t]*"
    POSTCODES = rf"[A-Z]{{2}}\t(?:{_CELL}){{8}}{_NUMBER}\t{_NUMBER}(?:\t\d?)?"
    ALTERNATE_NAMES = rf"\d+\t\d+\t[\w-]*\t[^\t]+(?:\t1?){{4}}(?:\t{_CELL}[^\t]*)?"
    ADMIN_CODES = rf"[A-Z]{{2}}\.[^\t]+\t(?:{_CELL}){{2}}\d+"
    COUNTRIES = rf"[A-Z]{{2}}\t[A-Z]{{3}}\t\d+\t(?:{_CELL}){{15}}[^\t]*"
    FEATURE_CODES = rf"(?:[A-Z]\.(?:[A-Z\d]+|null)|null)\t{_CELL}[^\t]*"

    def fits(self, cells: list[str]) -> bool:
        return bool(re.fullmatch(rf"(?:{self.value})\t*", "\t".join(cells)))


def is_geonames(path: Path, file_format: str) -> bool:
    return layout_of(path, file_format) is not None


def is_postal(path: Path) -> bool:
    with suppress(Refusal):
        return layout_of(path, formats.format_of(path)) is Layout.POSTCODES
    return False


def layout_of(path: Path, file_format: str) -> Layout | None:
    """The one that most of the first rows have."""
    with _opened(path, file_format) as file:
        head = file.read(formats.HEAD_BYTES).decode("utf-8-sig", errors="replace") if file else ""
    rows = [line for _, line in islice(_data_lines(io.StringIO(head, newline=None)), _ROWS_EXAMINED)]
    for layout in Layout:
        fits = [layout.fits([cell.strip() for cell in row.split("\t")]) for row in rows]
        if 2 * sum(fits) > len(fits):
            return layout
    return None


def rows_of(path: Path, file_format: str) -> Iterator[tuple[int, list[str]]]:
    """With their line numbers. Names hold bare quotes, so only tabs divide."""
    with _opened(path, file_format) as file:
        assert file
        try:
            for number, line in _data_lines(io.TextIOWrapper(file, encoding="utf-8-sig")):
                yield number, line.split("\t")
        except UnicodeDecodeError as error:
            raise Refusal("It is not in UTF-8, as GeoNames publishes it.") from error


def _data_lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    return ((number, line.rstrip("\n")) for number, line in enumerate(text, 1) if line.strip() and line[0] != "#")


@contextmanager
def _opened(path: Path, file_format: str) -> Iterator[IO[bytes] | None]:
    if file_format == "text":
        with path.open("rb") as file:
            yield file
    elif file_format == "zip":
        with archives.opened(path) as archive:
            members = [each for each in archives.members_of(archive) if not _is_a_companion(each)]
            with archive.open(members[0]) if len(members) == 1 else io.BytesIO() as member:
                yield member
    else:
        yield None


def _is_a_companion(member: zipfile.ZipInfo) -> bool:
    return Path(member.filename).name.lower() in _COMPANIONS
