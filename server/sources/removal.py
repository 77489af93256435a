from server.catalog.models import Source
from server.catalog.writing import remove_source
from server.common.progress import SILENT, Progress
from server.index import indexer
from server.maps.store import tiles_name
from server.outbound.download import discard
from server.sources import schedule
from server.sources.names import source_named
from server.sources.workspace import download_path, kept_names, upload_name, workspace
from server.storage.files import files


def remove(name: str, progress: Progress = SILENT) -> int:
    """Removes a source with its resources, map, kept file and the feeds it found. Returns how many resources it had."""
    source = source_named(name)
    if schedule.is_running(source):  # a crawl would go on for hours
        schedule.ask(Source.objects.filter(pk=source.pk), schedule.Request.REMOVE)
    with workspace(name, waiting=progress):
        if not Source.objects.filter(pk=source.pk).exists():  # the server was quicker
            return sum(source.counts.values())
        of_finds = sum(remove(found.name, progress) for found in list(Source.objects.filter(found_by=source)))
        count = source.resources.count()
        own_files = [tiles_name(source.pk), upload_name(source.pk), *kept_names(source.pk)]
        discard(download_path(name))
        remove_source(source, progress)
        for file in own_files:
            files().remove(file)
    indexer.catch_up(progress, changed=count)
    return count + of_finds
