"""Loads an OpenStreetMap file as a source."""

import shutil
from contextlib import nullcontext
from pathlib import Path

from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.progress import SILENT, Progress
from server.maps.store import tiles_name
from server.sources import addresses, formats, running
from server.sources.defining import Wishes
from server.sources.job import Job
from server.sources.osm import cutting
from server.sources.osm.drawing import MapDrawing
from server.sources.osm.files import stated_box
from server.sources.osm.importer import Importer
from server.sources.report import Report
from server.sources.vicinity import vicinity_of
from server.sources.workspace import kept_name, kept_names
from server.storage.files import files

KINDS = ("place", "address", "street", "locality")


def load(path: Path, name: str = "", visibility: str = "", progress: Progress = SILENT) -> Report:
    """Returns once the file is searchable and drawn. A source of the same name is updated to match it."""
    return running.load(path, name, Wishes(type="osm", visibility=visibility or None), progress)


def run(job: Job) -> None:
    if job.format not in formats.OSM:
        raise Refusal("It is empty." if job.format == "empty" else "It is not OpenStreetMap data.")
    extract = _extract(job)
    with nullcontext() if job.mode.dry else MapDrawing(extract, job.folder / "map") as drawing:
        _read(job, extract)
        job.commit()
        job.report.counts = dict.fromkeys(KINDS, 0) | job.report.counts
        if drawing:
            _keep(extract, job.source)
            files().keep(tiles_name(job.source.pk), drawing.tiles(job.progress))


def _extract(job: Job) -> Path:
    """In the workspace, and under an ending by which libosmium knows its format."""
    whole = job.folder / f"extract.{job.format}"
    if addresses.is_remote(job.source.address):
        whole.hardlink_to(job.path)
    elif job.vicinity:
        whole.symlink_to(job.path)
    else:
        shutil.copyfile(job.path, whole)
    if job.vicinity is None:
        return whole
    job.vicinity = vicinity_of(job.options, stated_box(whole))
    assert job.vicinity
    return cutting.cut(whole, job.folder / "cut.osm.pbf", job.vicinity, job.progress)


def _read(job: Job, extract: Path) -> None:
    importer, report = Importer(extract, job.folder, job.progress), job.report
    job.stage(importer.records())
    report.unit = "objects"
    report.skipped.update(importer.skipped)
    if importer.incomplete:
        report.notes.append(f"{importer.incomplete:,} objects lack some of their nodes, and were loaded from the rest.")


def _keep(extract: Path, source: Source) -> None:
    # A second name for the file, as the map is still being drawn from the first.
    (draft := extract.with_name("kept")).hardlink_to(extract)
    files().keep(name := kept_name(source.pk, "".join(extract.suffixes)), draft)
    for earlier in set(kept_names(source.pk)) - {name}:
        files().remove(earlier)
