from pathlib import Path

from server.catalog.models import Source
from server.common.progress import Progress
from server.maps.store import tiles_name, version_of
from server.sources.osm.drawing import MapDrawing
from server.sources.workspace import kept_names, workspace
from server.storage.files import files


def redraw_missing_maps(progress: Progress) -> None:
    """From the kept extracts."""
    for source in Source.objects.filter(type="osm"):
        if _extract_without_a_map(source):
            with workspace(source.name, waiting=progress) as folder:
                if extract := _extract_without_a_map(source):  # a load may have been drawing it
                    with MapDrawing(extract, folder / "map") as drawing:
                        files().keep(tiles_name(source.pk), drawing.tiles(progress))


def _extract_without_a_map(source: Source) -> Path | None:
    names = kept_names(source.pk) if version_of(source.pk) is None else []
    return next(filter(None, map(files().path_of, names)), None)
