"""Loads any of GeoNames' files as a source."""

from collections.abc import Iterator
from contextlib import closing

from server.catalog import reading, writing
from server.catalog.models import Source
from server.catalog.records import Record
from server.common import locks
from server.common.batches import batches
from server.common.errors import Refusal
from server.enrich.towns import guessed_addresses
from server.geo.box import Point
from server.index import indexer
from server.sources.files.tables import CHUNK_ROWS, clean
from server.sources.geonames import records, references
from server.sources.geonames.layouts import Layout, layout_of, rows_of
from server.sources.geonames.references import References
from server.sources.job import Job
from server.sources.workspace import workspace
from server.storage.files import files

_LATITUDE_AT = {Layout.PLACES: 4, Layout.POSTCODES: 9}


def run(job: Job) -> None:
    layout = layout_of(job.path, job.format)
    if layout is None:
        raise Refusal("It is not one of GeoNames' files: places, postcodes, alternate names, countries or codes.")
    job.progress.start("Reading")
    if layout in references.WHAT_THEY_HOLD:
        return _load_names(job, layout)
    if layout is Layout.POSTCODES:
        job.stage(map(records.postcode_record, _rows(job, layout)), keep_twins=True)
    else:
        job.stage(_places(job))
    return job.commit(is_a_home=False)


def _rows(job: Job, layout: Layout) -> Iterator[list[str]]:
    for line, cells in rows_of(job.path, job.format):
        job.progress.advance()
        if not layout.fits(cells := list(map(clean, cells))):
            job.report.skip("that do not have the file's columns", f"line {line}")
        elif layout in _LATITUDE_AT and not _is_on_earth(*cells[_LATITUDE_AT[layout] :][:2]):
            job.report.skip("whose position is not on Earth", f"line {line}")
        else:
            yield cells


def _is_on_earth(lat: str, lon: str) -> bool:
    try:
        return abs(float(lat)) <= 90 and abs(float(lon)) <= 180
    except ValueError:
        return False


def _places(job: Job) -> Iterator[Record]:
    in_bulk = False
    with closing(References()) as known:
        for rows in batches(_rows(job, Layout.PLACES), CHUNK_ROWS):
            in_bulk |= len(rows) == CHUNK_ROWS
            guesses = guessed_addresses([Point(float(cells[5]), float(cells[4])) for cells in rows], in_bulk=in_bulk)
            yield from map(known.complete, map(records.place_record, rows, guesses))


def _load_names(job: Job, layout: Layout) -> None:
    def names() -> Iterator[references.Name]:
        for cells in _rows(job, layout):
            if name := references.name_in(layout, cells):
                yield name
            else:
                job.report.skipped["that are links or codes, not names"] += 1

    counts = {references.WHAT_THEY_HOLD[layout]: references.write(draft := job.folder / "names.sqlite", names())}
    job.commit(may_be_empty=True, is_a_home=False)
    job.report.counts = counts
    job.report.notes.append(
        "This file has no positions. It completes the places of GeoNames dumps, loaded now or later."
    )
    if job.mode.dry:
        return
    files().keep(references.file_name(job.source.pk), draft)
    with locks.writing():
        Source.objects.filter(pk=job.source.pk).update(counts=counts)
    for source in Source.objects.filter(type="geonames").exclude(box=None):
        with workspace(source.name, waiting=job.progress):
            _complete(source, job)
    indexer.catch_up(job.progress)


def _complete(source: Source, job: Job) -> None:
    job.progress.start("Completing places", source.resources.count())
    with closing(References()) as known:
        for own_ids in writing.own_ids_of(source):
            ids = list(source.resources.filter(own_id__in=own_ids).values_list("id", flat=True))
            writing.put(source, [writing.Encoded.of(known.complete(entry.record)) for entry in reading.entries(ids)])
            job.progress.advance(len(ids))
