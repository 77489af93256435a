"""GeoNames' files without positions: alternate names and the names of codes. They complete the places of any dump."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from server.catalog.models import Source
from server.catalog.records import Record
from server.common.scratch import scratch_database
from server.enrich.categories import kinds_called
from server.sources.geonames.layouts import Layout
from server.sources.workspace import kept_name
from server.storage.files import files

WHAT_THEY_HOLD = {
    Layout.ALTERNATE_NAMES: "alternate names",
    Layout.ADMIN_CODES: "names of regions and districts",
    Layout.COUNTRIES: "countries",
    Layout.FEATURE_CODES: "feature codes",
}
_LANGUAGE = re.compile(r"([a-z]{2,3}(-[A-Za-z]+)?)?|abbr|iata|icao")  # not "link", "wkdt" or "post"
_PREFERRED, _SHORT, _COLLOQUIAL, _HISTORIC = range(4, 8)

Name = tuple[str, str, str, int]  # a code or an id, a language, the name, and its rank in that language


def name_in(layout: Layout, cells: list[str]) -> Name | None:
    if layout is not Layout.ALTERNATE_NAMES:
        return cells[0], "", cells[4 if layout is Layout.COUNTRIES else 1], 0
    is_current = not (cells[_COLLOQUIAL] or cells[_HISTORIC])
    language = cells[2] if is_current and len(cells[2]) == 2 else ""
    return (cells[1], language, cells[3], int(not cells[_PREFERRED])) if _LANGUAGE.fullmatch(cells[2]) else None


def write(path: Path, names: Iterable[Name]) -> int:
    schema = "CREATE TABLE names (key TEXT, language TEXT, name TEXT, rank INTEGER)"
    with closing(scratch_database(path, schema)) as database, database:
        count = database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", names).rowcount
        database.execute("CREATE INDEX by_key ON names (key)")
    return count


def file_name(source: int) -> str:
    return kept_name(source, ".names.sqlite")


class References:
    """All that are loaded."""

    def __init__(self) -> None:
        sources = Source.objects.filter(type="geonames").order_by("loaded_at").values_list("pk", flat=True)
        paths = (files().path_of(file_name(source)) for source in sources)
        self._databases = [sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True) for path in paths if path]
        self._name_of = lru_cache(maxsize=65_536)(self._look_up)

    def close(self) -> None:
        for database in self._databases:
            database.close()

    def complete(self, record: Record) -> Record:
        """Doing this twice changes nothing more."""
        if not self._databases or "feature_code" not in record.tags:
            return record
        tags, address, names = dict(record.tags), record.address, list(self._names(record.source_id))
        tags |= {f"name:{language}": name for language, name in reversed(names) if language}
        region_code = f"{address.country_code}.{tags.get('admin1_code')}"
        named = {
            "feature": self._name_of(f"{tags.get('feature_class')}.{tags['feature_code']}"),
            "district": self._name_of(f"{region_code}.{tags.get('admin2_code')}"),
        }
        region = "" if tags["feature_code"] == "ADM1" else self._name_of(region_code) or address.region
        country = "" if "place/country" in record.categories else address.country or self._name_of(address.country_code)
        every_name = dict.fromkeys((*record.other_names, *(name for _, name in names)))
        return replace(
            record,
            other_names=tuple(name for name in every_name if name != record.name),
            text=" ".join(filter(None, named.values())) if record.kind == "place" else "",
            categories=record.categories or kinds_called(named["feature"]),
            tags=tags | {key: value for key, value in named.items() if value},
            address=replace(address, region=region, country=country),
        )

    def _look_up(self, code: str) -> str:
        return next((name for _, name in self._names(code)), "")

    def _names(self, key: str) -> Iterator[tuple[str, str]]:
        for database in reversed(self._databases):
            yield from database.execute("SELECT language, name FROM names WHERE key = ? ORDER BY rank, rowid", (key,))
