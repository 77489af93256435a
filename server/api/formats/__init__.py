"""A page of results as a file. Each writer takes the FeatureCollection that the API gives."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from server.api.formats import atom, gpx, table, x3d
from server.api.formats.found import Found


class Format(NamedTuple):
    media_type: str
    write: Callable[[Found], bytes]
    is_download: bool = True


FORMATS = {
    "geojson": Format("application/geo+json", lambda found: msgspec.json.encode(found.collection)),
    "gpx": Format("application/gpx+xml", gpx.write),
    "csv": Format("text/csv; charset=utf-8", table.write),
    "atom": Format("application/atom+xml", atom.write, is_download=False),
    "x3d": Format("model/x3d+xml", x3d.write),
}
