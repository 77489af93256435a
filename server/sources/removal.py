from server.catalog.models import Source
from server.catalog.writing import remove_source
from server.common.errors import Refusal
from server.common.progress import SILENT, Progress
from server.index import indexer
from server.maps.store import tiles_path
from server.sources.workspace import kept_files, workspace


def remove(name: str, progress: Progress = SILENT) -> int:
    """Removes a source with its resources, map and kept file. Returns how many resources it had."""
    with workspace(name):
        source = Source.objects.filter(name=name).first()
        if source is None:
            raise Refusal(f'There is no source named "{name}". `hereabouts source list` shows the names.')
        count, files = source.resources.count(), [tiles_path(source.pk), *kept_files(source.pk)]
        remove_source(source, progress)
        for path in files:
            path.unlink(missing_ok=True)
    indexer.catch_up(progress, changed=count)
    return count
