"""The collections of OGC API Features, their columns, and the OpenAPI document that describes them."""

from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from typing import NamedTuple

import msgspec

from server.catalog.records import Kind, Record
from server.common.times import iso
from server.index.prose import site_of
from server.search.features import Json
from server.search.sought import PLACE_KINDS

GEOJSON = "application/geo+json"
OPENAPI = "application/vnd.oai.openapi+json;version=3.0"
SUMMARY = "The places, pages and events of this server's catalogue."
USUAL_ITEMS, MOST_ITEMS = 100, 10_000


class Column(NamedTuple):
    """Clients guess a table's columns from its first rows. So every row has them all, and text is never null."""

    read: Callable[[Record], object]
    schema: Json = {"type": "string"}


class Collection(NamedTuple):
    description: str
    kinds: frozenset[Kind]
    columns: dict[str, Column]


def _time(read: Callable[[Record], datetime | None]) -> Column:
    schema = {"type": "string", "format": "date-time", "nullable": True}
    return Column(lambda record: (moment := read(record)) and iso(moment.timestamp()), schema)


_OF_ALL = {
    "name": Column(lambda record: record.name),
    "kind": Column(lambda record: record.kind),
    "category": Column(lambda record: next(iter(record.categories), "")),
    "categories": Column(lambda record: ",".join(record.categories)),
    "address": Column(lambda record: record.address.line),
    "url": Column(lambda record: record.url),
    "source_id": Column(lambda record: record.source_id),
}
_OF_PLACES = {
    "street": Column(lambda record: record.address.street),
    "house_number": Column(lambda record: record.address.house_number),
    "postcode": Column(lambda record: record.address.postcode),
    "town": Column(lambda record: record.address.town),
    "country_code": Column(lambda record: record.address.country_code),
    "opening_hours": Column(lambda record: record.tags.get("opening_hours", "")),
    "tags": Column(lambda record: msgspec.json.encode(record.tags).decode()),
}
_OF_TEXTS = {
    "text": Column(lambda record: record.text),
    "language": Column(lambda record: record.language),
    "site": Column(site_of),
    "published": _time(lambda record: record.published),
}
_OF_EVENTS = {
    "starts": _time(lambda record: record.starts),
    "ends": _time(lambda record: record.ends),
    "author": Column(lambda record: record.author),
    "severity": Column(lambda record: record.severity),
    "official": Column(lambda record: record.official, {"type": "boolean"}),
    "cancelled": Column(lambda record: record.cancelled, {"type": "boolean"}),
}
COLLECTIONS = {
    "places": Collection("Places, addresses, streets and localities.", PLACE_KINDS, _OF_ALL | _OF_PLACES),
    "pages": Collection("Web pages, feeds and their items.", frozenset({"page", "feed"}), _OF_ALL | _OF_TEXTS),
    "events": Collection("Events and warnings.", frozenset({"event"}), _OF_ALL | _OF_TEXTS | _OF_EVENTS),
}

_TEXT = {"type": "string"}
_PARAMETERS: dict[str, tuple[str, Json]] = {
    "limit": (
        "How many items a page has. More than the maximum gives the maximum.",
        {"type": "integer", "minimum": 1, "maximum": MOST_ITEMS, "default": USUAL_ITEMS},
    ),
    "bbox": (
        "West, south, east and north, in WGS 84.",
        {"type": "array", "minItems": 4, "maxItems": 6, "items": {"type": "number"}},
    ),
    "datetime": ("A time, or start/end with .. for an open end.", _TEXT),
    "kind": ("Only items of this kind.", _TEXT),
    "source": ("Only items from the source of this name.", _TEXT),
    "after": ("Only items with a higher id. Set by the link to the next page.", {"type": "integer", "minimum": 0}),
    "f": ("The format.", {"type": "string", "enum": ["json", "geojson"]}),
}


def openapi(base: str) -> Json:
    paths = {
        "/": _operation("landing", "Links to the rest."),
        "/api": _operation("api", "This document.", OPENAPI),
        "/conformance": _operation("conformance", "The conformance classes."),
        "/collections": _operation("collections", "The collections."),
    }
    for name, collection in COLLECTIONS.items():
        feature = {"$ref": f"#/components/schemas/{name}"}
        page = {"type": "object", "properties": {"features": {"type": "array", "items": feature}}}
        paths |= {
            f"/collections/{name}": _operation(f"describe_{name}", collection.description),
            f"/collections/{name}/items": _operation(f"list_{name}", "A page, by id.", GEOJSON, page, *_PARAMETERS),
            f"/collections/{name}/items/{{featureId}}": _operation(
                f"get_{name}", "One.", GEOJSON, feature, "featureId"
            ),
        }
    in_query = {"in": "query", "required": False, "style": "form", "explode": False}
    parameters = {
        name: {"name": name, "description": description, "schema": schema, **in_query}
        for name, (description, schema) in _PARAMETERS.items()
    }
    parameters["featureId"] = {"name": "featureId", "in": "path", "required": True, "schema": _TEXT}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Hereabouts", "description": SUMMARY, "version": version("hereabouts")},
        "servers": [{"url": base}],
        "security": [{}, {"token": []}, {"key": []}],
        "paths": paths,
        "components": {
            "parameters": parameters,
            "schemas": {name: _schema_of(collection) for name, collection in COLLECTIONS.items()},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "key": {"type": "apiKey", "in": "query", "name": "key"},
            },
        },
    }


def _operation(id: str, summary: str, type: str = "application/json", schema: Json | None = None, *takes: str) -> Json:
    responses = {
        "200": {"description": summary, "content": {type: {"schema": schema or {"type": "object"}}}},
        "default": {"description": "A failure, with its `code` and `description`."},
    }
    parameters = [{"$ref": f"#/components/parameters/{name}"} for name in dict.fromkeys((*takes, "f"))]
    return {"get": {"operationId": id, "summary": summary, "parameters": parameters, "responses": responses}}


def _schema_of(collection: Collection) -> Json:
    columns = {name: column.schema for name, column in collection.columns.items()} | {"source": _TEXT, "credit": _TEXT}
    return {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "geometry": {"type": "object", "nullable": True},
            "properties": {"type": "object", "properties": columns, "required": list(columns)},
        },
    }
