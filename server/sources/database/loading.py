"""Loads the picked tables of a database as a source."""

import shlex
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

from server.catalog.models import Source
from server.catalog.records import Record, decode
from server.common.batches import batches
from server.common.sql import indexable, rows_among
from server.outbound.download import NotModified
from server.sources.database import listing
from server.sources.database.connecting import connected, is_fetched
from server.sources.database.ledger import Ledger
from server.sources.database.plans import plans_for
from server.sources.database.reading import TableReading
from server.sources.database.rows import STREAMED_ROWS
from server.sources.database.schema import tables_of
from server.sources.job import Job
from server.sources.site.recrawling import pages_changed

_LOCATING_KINDS = {"address", "street", "locality"}


def run(job: Job) -> None:
    source, options = job.source, job.options
    fetched = job.path if is_fetched(source) else None
    with closing(Ledger(source.pk, job.folder)) as ledger:
        ledger.now.picks = f"{options.tables}\n{options.id_column}"
        job.progress.start("Opening the database")
        with connected(source, fetched, job.folder if options.tables else None) as connection:
            tables = tables_of(connection)
            plans, surroundings = plans_for(tables, options), _surroundings(source)
            if not plans:
                _say_how_to_pick(job, listing.listed(connection, tables, "", job.progress))
            readings = [TableReading(job, connection, plan, ledger, surroundings) for plan in plans]
            job.stage(chain(*(reading.records() for reading in readings), _unchanged(job, ledger)))
        # What is no longer picked must go, however much that is.
        job.commit(
            may_be_empty=True, may_lose_most=not options.tables or ledger.before.picks not in ("", ledger.now.picks)
        )
        if not job.mode.dry:
            _ask_for_pages(job, ledger)
            ledger.keep(source.pk)
            job.memory["edition"] = ledger.now.edition


def _surroundings(source: Source) -> str:
    """Rows are located again once there are other maps to locate them by."""
    others = Source.objects.exclude(pk=source.pk).order_by("pk").values_list("pk", "visibility", "counts")
    maps = [(pk, visibility) for pk, visibility, counts in others if not _LOCATING_KINDS.isdisjoint(counts)]
    return repr((source.visibility, maps))


def _say_how_to_pick(job: Job, schema: list[listing.Listed]) -> None:
    name = shlex.quote(job.source.name)
    address = shlex.quote(job.source.address)
    command = f"hereabouts load {address}" if job.mode.dry else f"hereabouts source set {name}"
    job.report.notes += [*listing.lines_of(schema), "Nothing is indexed, as no table is picked."]
    job.report.notes += listing.how_to_pick(command, schema)


def _unchanged(job: Job, ledger: Ledger) -> Iterator[Record]:
    """The stored records of the rows that are as they were. If all are, that ends the run."""
    if not ledger.now.recipes or job.memory.get("edition") != ledger.before.edition:
        return
    if ledger.is_as_before():
        raise NotModified
    query = "SELECT record FROM catalog_resource WHERE source = %s AND own_id IN ({})"
    for own_ids in batches(job.progress.track(ledger.kept(), "Keeping the rest"), STREAMED_ROWS):
        yield from (decode(text) for (text,) in rows_among(query, map(indexable, own_ids), job.source.pk))


def _ask_for_pages(job: Job, ledger: Ledger) -> None:
    """Loading a file under a name forces a run too, but is no wish to fetch a whole site again."""
    touched_only = job.mode.by_hand or not job.mode.force
    if count := sum(1 for _ in ledger.pages(touched_only=touched_only)):
        queued = pages_changed(ledger.pages(touched_only=touched_only))
        rows = "new and changed rows" if touched_only else "all rows"
        rest = f", and {count - queued:,} that no source of type site has in its scope" * (queued < count)
        job.report.notes.append(f"Pages of {rows}: {queued:,} queued to be fetched{rest}.")
