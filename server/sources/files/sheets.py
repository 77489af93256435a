"""Reads Excel's and LibreOffice's spreadsheets."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from server.common.errors import Refusal
from server.sources.files import archives, grids
from server.sources.files.tables import Table, text_of
from server.sources.options import Options


def read(path: Path, name: str, options: Options) -> Iterator[Table]:
    if zipfile.is_zipfile(path):
        with archives.opened(path):
            pass  # which has checked its size
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            is_shown = about.visible == SheetVisibleEnum.Visible or about.name == options.layer
            if about.typ == SheetTypeEnum.WorkSheet and is_shown:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.height:
                    lines = ((number, list(map(text_of, cells))) for number, cells in enumerate(sheet.iter_rows(), 1))
                    yield grids.table_of(about.name, lines, options, "row")
    except CalamineError as error:
        raise Refusal(f"It is not a spreadsheet, is damaged or has a password ({error}).") from error
