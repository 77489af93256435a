"""What commands show: progress on standard error, tables on standard output."""

import sys
import time
from collections.abc import Iterable, Sequence

import msgspec
from rich import box
from rich.console import Console
from rich.progress import BarColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table
from rich.text import Text

from server.common.printable import CONTROLS, printable
from server.common.progress import Progress
from server.config import logs

_PIPE_WIDTH = 200


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(content: object) -> None:
    """In UTF-8, whatever the terminal speaks. JSON itself lets through some of the controls that a terminal obeys."""
    escaped = CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", msgspec.json.encode(content).decode())
    sys.stdout.buffer.write(f"{escaped}\n".encode())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: Sequence[str] = ()) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        numeric = heading in right_aligned
        table.add_column(heading, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


class TerminalProgress(Progress):
    """A moving bar on a terminal, and a line every few seconds anywhere else."""

    def __init__(self) -> None:
        self._interactive = sys.stderr.isatty()
        columns = (TextColumn("{task.description:<22}", markup=False), BarColumn(), TextColumn("{task.completed:,}"))
        self._bars = Bars(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True)
        self._task: TaskID | None = None
        self._step, self._done, self._due = "", 0, 0.0
        self._total: int | None = None

    def start(self, step: str, total: int | None = None) -> None:
        self.finish()
        self._step, self._total, self._done = printable(step), total, 0
        if self._interactive:
            self._task = self._bars.add_task(self._step, total=total)
            self._bars.start()
        self._show()

    def advance(self, count: int = 1) -> None:
        self._done += count
        if time.monotonic() >= self._due:
            self._show()

    def finish(self) -> None:
        if self._task is not None:
            self._bars.stop()
            self._bars.remove_task(self._task)
            self._task = None

    def _show(self) -> None:
        self._due = time.monotonic() + (0.1 if self._interactive else 5)
        if self._task is not None:
            self._bars.update(self._task, completed=self._done)
        elif self._done:
            total = f" of {self._total:,}" if self._total else ""
            print(logs.line(f"{self._step}: {self._done:,}{total}"), file=sys.stderr)
        else:
            print(logs.line(f"{self._step}…"), file=sys.stderr)
