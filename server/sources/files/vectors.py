"""Reads the formats that GDAL knows: GeoJSON, GeoPackage, shapefile, GPX, GML and FlatGeobuf."""

import json
import mmap
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import geopandas
import pyarrow
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from server.common.errors import Refusal
from server.sources.files.encodings import encoding_of
from server.sources.files.tables import CHUNK_ROWS, Row, Table, cells_of
from server.sources.options import Options

_FEATURE_ID = "OGC_FID"
_DBF_HEADER_LENGTH, _DBF_CODE_PAGE = slice(8, 10), slice(29, 30)
_WAYPOINTS = "waypoints"
_WAYPOINT_ROLES = {"name": "name", "category": "type", "symbol": "sym", "text": "desc", "url": "link1_href"}
_QUOTED_COORDINATES = re.compile(rb'"coordinates"\s*:\s*\[[-+.,\d\s\[\]]*"(?=\s*[-+\d])[-+.,"\d\s\[\]]*\]')
_QUOTED_NUMBER = re.compile(rb'"\s*\+?(-?\d+(?:[.,]\d+)?)\s*"')
_UNDEFINED = ('GEOGCS["Undefined', 'LOCAL_CS["Undefined', "ENGCRS[")  # a GeoPackage's ways to state none

# A file can name a schema or a CRS on the web. With a proxy that cannot exist, GDAL fetches none of them.
pyogrio.set_gdal_config_options(
    {"GDAL_HTTP_PROXY": "none://none", "GDAL_HTTPS_PROXY": "none://none", "OGR_GEOJSON_MAX_OBJ_SIZE": 1_000}
)


def read(path: Path, name: str, options: Options) -> Iterator[Table]:
    path = _with_numbers_unquoted(path) if path.suffix == ".json" else path
    settings: dict[str, Any] = (
        {"encoding": options.encoding or _unstated_encoding(path)} if path.suffix == ".shp" else {}
    )
    settings |= {"WRITE_GFS": "NO", "DOWNLOAD_SCHEMA": "NO"} if path.suffix == ".gml" else {}
    with _gdal_errors():
        layers = [layer for layer, geometry in pyogrio.list_layers(path) if geometry or layer == options.layer]
        if path.suffix == ".gpx":
            layers = [options.layer if options.layer in layers else _WAYPOINTS]
        for layer in layers or [layer for layer, _ in pyogrio.list_layers(path)]:
            with pyogrio.open_arrow(
                path,
                layer=layer,
                batch_size=CHUNK_ROWS,
                use_pyarrow=True,
                return_fids=path.suffix == ".json",
                **settings,
            ) as (about, batches):
                geometry = about["geometry_name"] or "wkb_geometry"
                yield Table(
                    layer if path.suffix in (".gpkg", ".gml", ".gpx") else name,
                    _rows(batches, geometry, about["fid_column"] or _FEATURE_ID, path, layer),
                    has_geometry=geometry in batches.schema.names,
                    crs=None if str(about["crs"]).startswith(_UNDEFINED) else about["crs"],
                    must_state_crs=True,
                    length=pyogrio.read_info(path, layer)["features"] if path.suffix in (".shp", ".gpkg") else None,
                    roles=_WAYPOINT_ROLES if path.suffix == ".gpx" else None,
                )


def _with_numbers_unquoted(path: Path) -> Path:
    """GDAL drops a geometry whose coordinates are written as strings. Such a file is copied without their quotes."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if not _QUOTED_COORDINATES.search(text):
            return path
        with (copy := path.with_stem("unquoted")).open("wb") as out:
            for found in _QUOTED_COORDINATES.finditer(text):
                out.write(file.read(found.start() - file.tell()))
                quoted = file.read(found.end() - found.start())
                out.write(_QUOTED_NUMBER.sub(lambda number: number[1].replace(b",", b"."), quoted))
            shutil.copyfileobj(file, out)
    return copy


def _unstated_encoding(shapefile: Path) -> str | None:
    with (table := shapefile.with_suffix(".dbf")).open("rb") as file:
        header = file.read(_DBF_CODE_PAGE.stop)
    if shapefile.with_suffix(".cpg").exists() or any(header[_DBF_CODE_PAGE]):
        return None
    return encoding_of(table, int.from_bytes(header[_DBF_HEADER_LENGTH], "little"))


def _rows(batches: Any, geometry_column: str, id_column: str, path: Path, layer: str) -> Iterator[Row]:
    number, has_own_ids, is_json = 0, None, path.suffix == ".json"
    with _gdal_errors():
        for batch in batches:
            features = batch.to_pylist()
            wkb = [feature.pop(geometry_column, None) for feature in features]
            ids = [feature.pop(id_column, None) for feature in features] if id_column == _FEATURE_ID else []
            if has_own_ids is None:  # GDAL numbers the features itself, unless they have whole numbers as ids
                has_own_ids = is_json and ids != list(range(len(ids)))
            for feature, own_id in zip(features, ids if has_own_ids else (), strict=False):
                feature.setdefault("id", own_id)
            for feature, geometry in zip(features, _geometries(wkb, path, layer, number), strict=True):
                number += 1
                yield Row(number, cells_of(_unpacked(feature) if is_json else feature), geometry)
        if path.suffix == ".fgb" and number < pyogrio.read_info(path)["features"]:
            raise Refusal("It is cut short.")
    if is_json and (lost := _count_features(path) - number) > 0:  # GDAL passes over them in silence
        raise Refusal(f'{lost:,} of its features are not valid GeoJSON. Each needs exactly "type": "Feature".')


def _geometries(wkb: list[bytes | None], path: Path, layer: str, start: int) -> Any:
    try:
        return shapely.from_wkb(wkb, on_invalid="fix")
    except NotImplementedError:  # arcs, which only this slower way of reading turns into lines
        return geopandas.read_file(path, layer=layer, columns=[], rows=slice(start, start + len(wkb))).geometry


def _count_features(path: Path) -> int:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return min(sum(1 for _ in re.finditer(rb'"%s"\s*:' % key, text)) for key in (b"geometry", b"properties"))


def _unpacked(feature: dict[str, Any]) -> dict[str, Any]:
    """GDAL gives a nested object as text."""
    for key, value in feature.items():
        if isinstance(value, str) and value.startswith('{ "'):
            with suppress(ValueError):
                feature[key] = json.loads(value)
    return feature


@contextmanager
def _gdal_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnicodeError as error:
        raise Refusal("Its text is not in the encoding that it states. For a shapefile, give --encoding.") from error
    except (DataSourceError, DataLayerError, pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        reason = str(error).partition("; It might help")[0].rpartition("' ")[2].rstrip(".")
        raise Refusal(f"It is damaged or cut short ({reason}).") from error
