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


def _geojson(found: Found) -> bytes:
    """Files get passed on, and the reply's other members may hold the position that was searched from."""
    return msgspec.json.encode({name: found.collection[name] for name in ("type", "features", "credits")})


FORMATS = {
    "geojson": Format("application/geo+json", _geojson),
    "gpx": Format("application/gpx+xml", gpx.write),
    "csv": Format("text/csv; charset=utf-8", table.write),
    "atom": Format("application/atom+xml", atom.write, is_download=False),
    "x3d": Format("model/x3d+xml", x3d.write),
}
