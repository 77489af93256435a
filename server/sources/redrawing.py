from server.catalog.models import Source
from server.common.progress import Progress
from server.maps.store import tiles_path
from server.sources.osm.drawing import MapDrawing
from server.sources.workspace import kept_files, workspace


def redraw_missing_maps(progress: Progress) -> None:
    """From the kept extracts."""
    for source in Source.objects.filter(type="osm"):
        if not tiles_path(source.pk).exists():
            for extract in kept_files(source.pk):
                with workspace(source.name) as folder, MapDrawing(extract, folder / "map") as drawing:
                    drawing.move_to(tiles_path(source.pk), progress)
