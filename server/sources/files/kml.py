"""Reads KML's placemarks. GDAL's readers drop the fields of a schema that is not where they expect it."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import shapely
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from server.common.errors import Refusal
from server.sources.files.tables import Cells, Row, Table, cells_of
from server.sources.options import Options

FOLDER = "folder"
_FIELDS = ("name", "description", "address", "phoneNumber")
_MARKUP = re.compile(r"<(script|style)\b.*?</\1>|<[^<>]*>", re.IGNORECASE | re.DOTALL)
# ArcGIS writes a feature's fields as a table in its description.
_FIELD_IN_A_TABLE = re.compile(r"<t[dh][^<>]*>([^<>]+)</t[dh]>\s*<td[^<>]*>([^<>]*)</td>", re.IGNORECASE)


def read(path: Path, name: str, options: Options) -> Iterator[Table]:
    yield Table(name, _rows(path), unit="placemark", has_geometry=True, crs="EPSG:4326")


def _rows(path: Path) -> Iterator[Row]:
    open_elements, number = list[Element](), 0
    try:
        for event, element in iterparse(path, events=("start", "end")):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
                open_elements.append(element)
                continue
            open_elements.pop()
            if element.tag == "Placemark":
                number += 1
                parent = open_elements[-1]
                yield _row(number, element, parent.findtext("name", "") if parent.tag == "Folder" else "")
                parent.remove(element)
    except DefusedXmlException as error:
        raise Refusal("It declares XML entities, which are not read.") from error
    except (ParseError, ValueError, LookupError) as error:
        raise Refusal(f"It is damaged or cut short ({error}).") from error


def _row(number: int, placemark: Element, folder: str) -> Row:
    try:
        shapes = list(_shapes(placemark))
    except (ValueError, shapely.errors.ShapelyError):
        return Row(number, {}, fault="whose coordinates cannot be read")
    geometry = shapes[0] if len(shapes) == 1 else shapely.GeometryCollection(shapes) if shapes else None
    return Row(number, _cells(placemark, folder), geometry)


def _cells(placemark: Element, folder: str) -> Cells:
    fields = {FOLDER: folder, **{tag: placemark.findtext(tag, "") for tag in _FIELDS}}
    tabled = _FIELD_IN_A_TABLE.findall(fields["description"])
    fields["description"] = "" if tabled else " ".join(html.unescape(_MARKUP.sub(" ", fields["description"])).split())
    extended = [
        *((html.unescape(key), html.unescape(value).replace("<Null>", "")) for key, value in tabled),
        *((data.get("name", ""), data.findtext("value", "")) for data in placemark.iter("Data")),
        *((data.get("name", ""), data.text or "") for data in placemark.iter("SimpleData")),
    ]
    return cells_of(fields) | cells_of(dict(extended))


def _shapes(placemark: Element) -> Iterator[shapely.Geometry]:
    for element in placemark.iter():
        if element.tag == "Point" and (points := _coordinates(element)):
            yield shapely.Point(points[0])
        elif element.tag == "LineString":
            yield shapely.LineString(_coordinates(element))
        elif element.tag == "Polygon":
            outer, *inner = map(
                _coordinates, [*element.iterfind("outerBoundaryIs/*"), *element.iterfind("innerBoundaryIs/*")]
            )
            yield shapely.Polygon(outer, inner)


def _coordinates(element: Element) -> list[tuple[float, float]]:
    text = ",".join(map(str.strip, element.findtext("coordinates", "").split(",")))
    return [(float(lon), float(lat)) for lon, lat, *_ in (each.split(",") for each in text.split())]
