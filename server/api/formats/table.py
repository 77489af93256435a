"""CSV, for spreadsheets."""

import csv
import io
import re

from server.api.formats.found import Found
from server.common.printable import printable_lines

PROPERTIES = ("id", "name", "kind", "label", "address", "distance", "open", "starts", "ends", "url", "source")
_SIGN = "[-=+@\uff0d\uff1d\uff0b\uff20]"  # or its full-width form
# Where commas mark decimals, Excel splits at semicolons and line ends, whatever the quotes say.
_BEFORE_A_FORMULA = re.compile(rf'^(?=[\0\s]*{_SIGN})|(?<=[;\t\r\n])(?="*{_SIGN})')


def write(found: Found) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    from_nodes = ["node"] if "nodes" in found.collection else []
    writer.writerow([*PROPERTIES, "source_id", "lat", "lon", "credit", *from_nodes])
    for feature in found.collection["features"]:
        lon, lat = feature["geometry"]["coordinates"] if feature["geometry"] else (None, None)
        values = [*map(feature["properties"].get, (*PROPERTIES, "source_id")), lat, lon, found.credits]
        values += [feature["properties"].get("node", {}).get("name") for _ in from_nodes]
        writer.writerow(map(_cell, values))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _cell(value: object) -> object:
    return _BEFORE_A_FORMULA.sub("'", printable_lines(value)) if isinstance(value, str) else value
