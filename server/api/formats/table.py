"""CSV, for spreadsheets."""

import csv
import io

from server.api.formats.found import Found

PROPERTIES = ("id", "name", "kind", "label", "address", "distance", "open", "starts", "ends", "url", "source")
_STARTS_A_FORMULA = ("=", "+", "-", "@")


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
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_STARTS_A_FORMULA) else value
