"""Opens a file of any format, or an archive of them, as tables."""

import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from server.common.errors import Refusal
from server.sources import addresses, formats
from server.sources.files import archives, gtfs, objects
from server.sources.files.tables import Table
from server.sources.job import Job
from server.sources.names import name_from

# Each reader is imported only for a file that needs it.
READERS = {
    **dict.fromkeys(("gpkg", "shp", "fgb", "gpx", "gml", "json"), "vectors"),
    "text": "delimited",
    "sheet": "sheets",
    "kml": "kml",
    "parquet": "parquet",
}
EXCUSES = {
    "empty": "It is empty.",
    "html": "It is a web page, not data. Give the address of the file that the page offers.",
}
DEEPEST_NESTING = 2
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
_SHAPEFILE_LENGTH = slice(24, 28)  # in words of two bytes
_DATA_ENDINGS = (".shp", ".gpkg", ".geojson", ".kml", ".kmz", ".gpx", ".parquet", ".geoparquet", ".fgb", ".gml")
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".zip", ".gz")


def tables_in(job: Job) -> Iterator[Table]:
    """Each table is to be read before the next is asked for."""
    if job.format == "shp" and not addresses.is_path(job.source.address):
        raise Refusal("A shapefile is several files. Give a zip archive of them all.")
    return _tables(job, job.path, "", 0)


def _tables(job: Job, path: Path, name: str, depth: int) -> Iterator[Table]:
    found = formats.format_of(path)
    if found in ("zip", "gz", "bz2"):
        if depth >= DEEPEST_NESTING:
            raise Refusal("It has archives within archives. Unpack it first.")
        job.progress.start("Unpacking")
        folder = Path(tempfile.mkdtemp(dir=job.folder))
        if found == "zip":
            yield from _archived_tables(job, path, folder, depth + 1)
        else:
            yield from _tables(job, archives.decompress(path, found, folder / "unpacked"), name, depth + 1)
    elif found == "json" and not objects.is_geographic(path):
        yield from objects.read(path, name, job.options)
    elif found in READERS:
        reader = import_module(f"server.sources.files.{READERS[found]}")
        yield from reader.read(_linked(path, found, job.folder), name, job.options)
    else:
        known = "OpenStreetMap, GeoNames, CSV, a spreadsheet, GeoJSON, GeoPackage, shapefile, KML, GPX, Parquet or GTFS"
        raise Refusal(EXCUSES.get(found, f"It is {found.upper()}, and not in a format that can be loaded: {known}."))


def _archived_tables(job: Job, path: Path, folder: Path, depth: int) -> Iterator[Table]:
    with archives.opened(path) as archive:
        members = archives.members_of(archive)
        names = {Path(member.filename).name.lower() for member in members}
        if is_a_feed := gtfs.is_a_feed(names):
            members = [member for member in members if Path(member.filename).name.lower() in gtfs.FILES]
        files = archives.unpack(archive, members, folder)
    if is_a_feed:
        yield from gtfs.read({name.lower(): file for file, name in files.items()}, job.options)
        return
    # Beside a map file, a table is usually the description of its columns.
    maps, others = ([file for file in files if file.suffix in endings] for endings in (_DATA_ENDINGS, _TABLE_ENDINGS))
    wanted = maps + others if job.options.layer else maps or others
    if not wanted:
        raise Refusal("It is an archive with no table or map file in it.")
    for file in wanted:
        if file.stat().st_size or len(wanted) == 1:
            yield from _tables(job, file, name_from(files[file]), depth)


def _linked(path: Path, file_format: str, workspace: Path) -> Path:
    """GDAL goes by a file's ending, reads syntax into its name, and may write beside it."""
    link = Path(tempfile.mkdtemp(dir=workspace), f"input.{file_format}")
    link.symlink_to(path)
    if file_format == "shp":
        beside = {each.suffix.lower(): each for each in path.parent.iterdir() if each.stem == path.stem}
        if missing := [ending for ending in (".shx", ".dbf") if ending not in beside]:
            raise Refusal(f"The shapefile lacks its {' and '.join(missing)}.")
        with path.open("rb") as file:  # GDAL would take the shapes that are cut off for empty ones
            if path.stat().st_size < 2 * int.from_bytes(file.read(_SHAPEFILE_LENGTH.stop)[_SHAPEFILE_LENGTH]):
                raise Refusal("It is a shapefile that is cut short.")
        for ending in beside.keys() & _SHAPEFILE_PARTS:
            link.with_suffix(ending).symlink_to(beside[ending])
    return link
