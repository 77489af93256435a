"""Reads Parquet, with or without GeoParquet's metadata, and knows Overture's places."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import geopandas
import pyarrow
import pyarrow.parquet
import shapely

from server.common.errors import Refusal
from server.sources.files.tables import CHUNK_ROWS, Row, Table, cells_of
from server.sources.options import Options

OVERTURE_CREDIT = "Overture Maps Foundation", "https://overturemaps.org"
OVERTURE_ROLES = {
    "id": "id",
    "name": "name",
    "category": "category",
    "symbol": "basic_category",
    "brand": "brand",
    "address": "address",
    "postcode": "postcode",
    "town": "town",
    "region": "region",
    "country": "country",
    "url": "website",
}
_GEOMETRY_COLUMNS = ("geometry", "geom", "wkb_geometry", "wkb", "shape")
_GEOARROW = ("point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon")


def read(path: Path, name: str, options: Options) -> Iterator[Table]:
    try:
        file = pyarrow.parquet.ParquetFile(path)
        schema = file.schema_arrow
        geo = json.loads((schema.metadata or {}).get(b"geo", "{}"))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Refusal("It is Parquet that is damaged or cut short.") from error
    unstated = (each.name for each in schema if each.name.lower() in _GEOMETRY_COLUMNS and "binary" in str(each.type))
    column = geo.get("primary_column") or next(unstated, "")
    about = geo.get("columns", {}).get(column)
    is_overture = {"id", "names", "sources"} <= set(schema.names)
    # In GeoParquet a CRS that is left out means WGS 84, and one that is null is unknown.
    crs = about.get("crs", "OGC:CRS84") if about else "OGC:CRS84" if is_overture else None
    with file:
        yield Table(
            name,
            _rows(file, column, (about or {}).get("encoding", "WKB"), is_overture),
            unit="row",
            has_geometry=bool(column),
            crs=crs,
            must_state_crs=bool(about),
            roles=OVERTURE_ROLES if is_overture else None,
            credit=OVERTURE_CREDIT if is_overture else None,
        )


def _rows(file: Any, column: str, encoding: str, is_overture: bool) -> Iterator[Row]:
    number = 0
    try:
        for batch in file.iter_batches(CHUNK_ROWS):
            geometries = _geometries(batch, column, encoding) if column else [None] * len(batch)
            unwanted = [each for each in (column, "bbox") if each in batch.schema.names]
            for fields, geometry in zip(batch.drop_columns(unwanted).to_pylist(), geometries, strict=False):
                number += 1
                is_closed = is_overture and fields.get("operating_status") == "permanently_closed"
                cells = cells_of(_overture_fields(fields) if is_overture else fields)
                yield Row(number, cells, geometry, "that have closed for good" if is_closed else "")
    except (pyarrow.ArrowException, OSError) as error:
        raise Refusal("It is Parquet that is damaged or cut short.") from error


def _geometries(batch: Any, column: str, encoding: str) -> Any:
    if encoding not in _GEOARROW:
        return shapely.from_wkb(batch[column].to_pylist(), on_invalid="fix")
    field = batch.schema.field(column).with_metadata({"ARROW:extension:name": f"geoarrow.{encoding}"})
    return geopandas.GeoDataFrame.from_arrow(pyarrow.table([batch[column]], schema=pyarrow.schema([field]))).geometry


def _overture_fields(place: dict[str, Any]) -> dict[str, Any]:
    """Overture has renamed its fields more than once, and the older files are still about."""
    names, categories = place["names"] or {}, place.get("categories") or place.get("taxonomy") or {}
    address: dict[str, Any] = next(iter(place.get("addresses") or ()), {})
    return {
        "id": place["id"],
        "name": _primary(names),
        **{f"name:{language}": name for language, name in _translations(names)},
        "category": categories.get("primary") or categories.get("main"),
        "other_categories": categories.get("alternate") or categories.get("alternates"),
        "basic_category": place.get("basic_category") or place.get("class"),
        "brand": _primary((place.get("brand") or {}).get("names") or {}),
        "address": address.get("freeform"),
        "town": address.get("locality"),
        **{part: address.get(part) for part in ("postcode", "region", "country")},
        **{kind: next(iter(place.get(f"{kind}s") or ()), None) for kind in ("website", "phone", "email")},
        "confidence": round(place["confidence"], 2) if place.get("confidence") else None,
    }


def _primary(names: dict[str, Any]) -> Any:
    return names.get("primary") or next((name for _, name in _translations(names)), None)


def _translations(names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    common = names.get("common") or ()
    for each in common.items() if isinstance(common, dict) else common:
        yield (each.get("language", ""), each.get("value")) if isinstance(each, dict) else each
