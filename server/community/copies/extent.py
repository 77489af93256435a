"""Cells of any size, each of which has been wanted since some moment."""

from collections.abc import Iterable

from server.geo.cells import Cell


class Extent:
    def __init__(self, cells: Iterable[tuple[Cell, float]] = ()) -> None:
        self.cells: dict[Cell, float] = {}
        self._within: dict[Cell, float] = {}  # the earliest moment of any cell inside each
        for cell, since in cells:
            self.cells[cell] = min(since, self.cells.get(cell, since))
        for cell, since in self.cells.items():
            for holder in cell.lineage():
                self._within[holder] = min(since, self._within.get(holder, since))

    @classmethod
    def of(cls, cells: Iterable[Iterable[int]]) -> "Extent":
        return cls((Cell(*cell), 0) for cell in cells)

    def since(self, cell: Cell) -> float | None:
        """None unless some of the cell is wanted."""
        moments = (self._within.get(cell), *map(self.cells.get, cell.lineage()))
        return min((each for each in moments if each is not None), default=None)

    def touches(self, cell: Cell) -> bool:
        return cell in self._within or any(each in self.cells for each in cell.lineage())
