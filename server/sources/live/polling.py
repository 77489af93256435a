"""What polled lists share: their places are staged as any others, and their values are written beside them."""

from collections.abc import Mapping

from server.catalog import status_writing
from server.catalog.models import Source
from server.catalog.status import Value
from server.catalog.status_writing import Update
from server.common.batches import batches
from server.common.locks import writing
from server.common.sql import indexable, rows_among
from server.sources.job import Job
from server.sources.live.reporting import USUAL_SECONDS

# Values outlive a poll or two that fail, and no more.
POLLS_OUTLIVED = 3
SHORTEST_SECONDS = 300
PLACES_AT_ONCE = 200

Readings = dict[str, Mapping[str, Value]]  # by the source's own id


def commit(job: Job, readings: Readings, ttl: float = 0) -> None:
    """Each place then has just these values from the list. `ttl` is how long the list says that it holds."""
    source, is_first = job.source, job.source.loaded_at is None
    if is_first and not job.mode.dry:
        _make_live(source)
    job.commit()
    seconds = max(
        POLLS_OUTLIVED * max(source.interval or 0, ttl), SHORTEST_SECONDS if source.interval else USUAL_SECONDS
    )
    keys = sorted({key for values in readings.values() for key in values})
    job.report.notes.append(f"Live status, for {seconds / 60:,.0f} min: {', '.join(keys) or 'none'}.")
    if job.mode.dry:
        return
    job.progress.start("Setting status", len(readings))
    readings = {indexable(own_id): values for own_id, values in readings.items()}
    for own_ids in batches(readings, PLACES_AT_ONCE):
        stored = rows_among(
            "SELECT id, own_id FROM catalog_resource WHERE source = %s AND own_id IN ({})", own_ids, source.pk
        )
        updates = [Update(id, readings[own_id], seconds, is_whole=True) for id, own_id in stored]
        status_writing.put(source.pk, "sensor", updates, is_news=not is_first)
        job.progress.advance(len(own_ids))


def _make_live(source: Source) -> None:
    """Also when the operator chose how often it runs. They can still undo it."""
    source.live = True
    with writing():
        Source.objects.filter(pk=source.pk).update(live=True)
