from server.catalog.models import Source
from server.common.progress import Progress
from server.maps.store import tiles_name, version_of
from server.sources.osm.drawing import MapDrawing
from server.sources.workspace import kept_names, workspace
from server.storage.files import files


def redraw_missing_maps(progress: Progress) -> None:
    """From the kept extracts."""
    for source in Source.objects.filter(type="osm"):
        if version_of(source.pk) is None:
            for extract in filter(None, map(files().path_of, kept_names(source.pk))):
                with workspace(source.name) as folder, MapDrawing(extract, folder / "map") as drawing:
                    files().keep(tiles_name(source.pk), drawing.tiles(progress))
