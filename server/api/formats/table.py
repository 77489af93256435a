"""CSV, for spreadsheets."""

import csv
import io

from server.api.formats.found import Found

PROPERTIES = ("id", "name", "kind", "label", "address", "distance", "open", "starts", "ends", "url", "source")
_STARTS_A_FORMULA = ("=", "+", "-", "@")


def write(found: Found) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*PROPERTIES, "source_id", "lat", "lon", "credit"])
    for feature in found.collection["features"]:
        lon, lat = feature["geometry"]["coordinates"] if feature["geometry"] else (None, None)
        values = [*map(feature["properties"].get, (*PROPERTIES, "source_id")), lat, lon, found.credits]
        writer.writerow(map(_cell, values))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_STARTS_A_FORMULA) else value
