"""Loads an OpenStreetMap file as a source."""

import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from server.accounts.viewers import Visibility
from server.catalog.models import Source
from server.catalog.staging import Staging
from server.catalog.writing import own_ids_of
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.progress import SILENT, Progress
from server.geo.box import Box
from server.index import indexer
from server.maps.store import tiles_path
from server.sources.names import checked_name
from server.sources.osm import files
from server.sources.osm.drawing import MapDrawing
from server.sources.osm.importer import Importer
from server.sources.osm.reader import Unreadable
from server.sources.workspace import kept_files, kept_folder, workspace

TYPE = "osm"
CREDIT = "© OpenStreetMap contributors"
CREDIT_URL = "https://www.openstreetmap.org/copyright"
# A file that shares less than this with its source is probably cut short, or another region also saved as "map.osm".
LEAST_SHARE_KEPT = 0.5
FEW_RESOURCES = 50  # a hand-made file of the same spot may well change that much


class Report(NamedTuple):
    source: Source
    outcome: Counter[str]  # added, changed, unchanged, removed
    skipped: Counter[str]  # by reason
    incomplete: int


def load(path: Path, name: str = "", visibility: str = "", progress: Progress = SILENT) -> Report:
    """Returns once the file is searchable and drawn. A source of the same name is updated to match it."""
    file_format = files.format_of(path)
    source_name = checked_name(name or files.name_of(path))
    with workspace(source_name) as folder, closing(Staging(folder / "staging.sqlite")) as staging:
        extract = Path(shutil.copyfile(path, folder / f"extract.{file_format}"))
        with MapDrawing(extract, folder / "map") as drawing:
            importer = Importer(extract, folder, progress)
            try:
                staging.add(importer.records())
            except Unreadable as reason:
                raise Refusal(f"{path.name} was not loaded, and nothing changed: {reason}.") from reason
            if not staging.counts():
                raise Refusal(
                    f"{path.name} was not loaded, and nothing changed: it has no places, streets or addresses."
                )
            source = _source_for(source_name, visibility, staging, named_by_user=bool(name))
            _keep(extract, source, file_format)
            outcome = staging.apply(source, progress)
            indexer.catch_up(progress, changed=outcome.total() - outcome["unchanged"])
            drawing.move_to(tiles_path(source.pk), progress)
    return Report(source, outcome, importer.skipped, importer.incomplete)


def _source_for(name: str, visibility: str, staging: Staging, *, named_by_user: bool) -> Source:
    source = Source.objects.filter(name=name).first()
    if source is None:
        source = Source(name=name, type=TYPE, visibility=Visibility.SHARED, credit=CREDIT, credit_url=CREDIT_URL)
    elif not named_by_user and _would_lose_most(source, staging):
        raise Refusal(
            f'Nothing changed, as most of "{name}" would be removed: the file is another region, or is cut short.'
            f" Give it a name of its own with --name, or replace that source with --name {name}."
        )
    source.visibility = visibility or source.visibility
    with writing():
        source.save()
    return source


def _would_lose_most(source: Source, staging: Staging) -> bool:
    stored, box = source.resources.count(), staging.box()
    same_spot = source.box is None or box is None or box.grown(0.01, 0.01).contains(Box(*source.box).centre)
    if stored <= FEW_RESOURCES and same_spot:
        return False
    return sum(staging.has(own_id) for own_ids in own_ids_of(source) for own_id in own_ids) < LEAST_SHARE_KEPT * stored


def _keep(extract: Path, source: Source, file_format: str) -> None:
    for earlier in kept_files(source.pk):
        earlier.unlink()
    # A second name for the file, as the map is still being drawn from the first.
    (kept_folder() / f"{source.pk}.{file_format}").hardlink_to(extract)
