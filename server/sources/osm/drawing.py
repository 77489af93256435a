"""Draws the base map in a second process, so that a load uses two cores and gives the memory back."""

import errno
import multiprocessing
from pathlib import Path
from types import TracebackType

from server.common import outages
from server.common.errors import Refusal
from server.common.processes import answer_to_parent, give_way
from server.common.progress import Progress
from server.sources.child_progress import ChildProgress


class MapDrawing:
    def __init__(self, extract: Path, folder: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._tiles = folder / "tiles.mbtiles"
        self._done = ChildProgress()
        self._process = context.Process(target=_draw, args=(extract, self._tiles, folder, self._done), daemon=True)
        folder.mkdir()

    def __enter__(self) -> "MapDrawing":
        self._process.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._process.kill()
        self._process.join()

    def tiles(self, progress: Progress) -> Path:
        """Waits for them."""
        progress.start("Drawing the map")
        self._done.relay(self._process, progress)
        if self._process.exitcode == errno.ENOSPC:
            raise outages.Outage(f"The places are searchable, but the map could not be drawn. {outages.FULL_DISK}")
        if self._process.exitcode:
            raise Refusal(
                "The places are searchable, but the map could not be drawn. `hereabouts reindex` tries again."
            )
        return self._tiles


def _draw(extract: Path, tiles: Path, folder: Path, done: ChildProgress) -> None:
    answer_to_parent()
    give_way()
    from server.sources.osm.basemap import draw_map  # geopandas stays out of the loading process

    try:
        draw_map(extract, tiles, folder, done)
    except Refusal:  # the loading process reads the same file, and says what is wrong with it
        raise SystemExit(1) from None
    except Exception as error:
        if outages.is_out_of_space(error) or outages.is_disk_full():  # GDAL's errors do not say
            raise SystemExit(errno.ENOSPC) from None
        raise
