"""OGC API Features, core."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, time
from http import HTTPStatus
from itertools import islice
from urllib.parse import urlencode

from django.http import HttpResponse
from django.utils import timezone

from server.api.inputs import absolute
from server.api.protocols import ogc_description as described
from server.api.protocols import shapes
from server.api.protocols.ogc_description import COLLECTIONS, GEOJSON, MOST_ITEMS, OPENAPI, USUAL_ITEMS, Collection
from server.api.protocols.parameters import Parameters, box_between
from server.api.protocols.serving import KEY_PARAMETERS, NotFound, as_json, public_read
from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import KINDS, Entry, Record
from server.common.errors import Refusal
from server.common.times import iso
from server.geo.box import Box
from server.geo.location import Location
from server.index.prose import PROSE_KINDS
from server.search.features import Json, internal_id
from server.search.inventory import inventory

JSON = "application/json"
CRS84 = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
CONFORMANCE = [
    f"http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/{name}" for name in ("core", "oas30", "geojson")
]
LONGEST_TEXT = 2_000  # in a list. One item alone has all of its text
_EVERYWHERE = ("f", *KEY_PARAMETERS)
_OF_ITEMS = ("limit", "bbox", "datetime", "kind", "source", "after", "crs", "bbox-crs", *_EVERYWHERE)

Span = tuple[float, float]


def _complaint(status: int, message: str, given: Parameters) -> HttpResponse:
    return as_json({"code": HTTPStatus(status).phrase, "description": message}, JSON, status)


@public_read(_complaint)
def landing(given: Parameters, sources: Sources) -> HttpResponse:
    _check(given)
    links = [
        _link(given, "self", "/"),
        _link(given, "service-desc", "/api", OPENAPI),
        _link(given, "conformance", "/conformance"),
        _link(given, "data", "/collections"),
    ]
    return as_json({"title": "Hereabouts", "description": described.SUMMARY, "links": links}, JSON)


@public_read(_complaint)
def api(given: Parameters, sources: Sources) -> HttpResponse:
    _check(given)
    return as_json(described.openapi(absolute(given.request, "/ogc")), OPENAPI)


@public_read(_complaint)
def conformance(given: Parameters, sources: Sources) -> HttpResponse:
    _check(given)
    return as_json({"conformsTo": CONFORMANCE}, JSON)


@public_read(_complaint)
def collections(given: Parameters, sources: Sources) -> HttpResponse:
    _check(given)
    listed = [_about(name, given, sources) for name in COLLECTIONS]
    return as_json({"links": [_link(given, "self", "/collections")], "collections": listed}, JSON)


@public_read(_complaint)
def collection(given: Parameters, sources: Sources, name: str) -> HttpResponse:
    _check(given)
    return as_json(_about(name, given, sources), JSON)


@public_read(_complaint)
def items(given: Parameters, sources: Sources, name: str) -> HttpResponse:
    _check(given, _OF_ITEMS)
    limit = min(given.whole_number("limit", USUAL_ITEMS, least=1), MOST_ITEMS)
    found = list(islice(_selected(_collection(name), given, sources), limit + 1))
    path, asked = f"/collections/{name}/items", {key: value for key, value in given.pairs if key != "after"}
    links = [_link(given, "self", path, GEOJSON, dict(given.pairs))]
    if found[limit:]:
        links.append(_link(given, "next", path, GEOJSON, asked | {"after": str(found[limit - 1][0].id)}))
    features = [_feature(entry, location, name, sources, LONGEST_TEXT) for entry, location in found[:limit]]
    body = {"type": "FeatureCollection", "features": features, "numberReturned": len(features), "links": links}
    return as_json(body | {"timeStamp": iso(timezone.now().timestamp())}, GEOJSON)


@public_read(_complaint)
def item(given: Parameters, sources: Sources, name: str, id: str) -> HttpResponse:
    _check(given)
    kinds = _collection(name).kinds
    for entry in catalog.entries([internal_id(id) or 0]):
        if entry.source in sources.by_id and entry.record.kind in kinds:
            links = [
                _link(given, "self", f"/collections/{name}/items/{id}", GEOJSON),
                _link(given, "collection", f"/collections/{name}"),
            ]
            feature = _feature(entry, next(iter(entry.record.locations), None), name, sources, None)
            return as_json(feature | {"links": links}, GEOJSON)
    raise NotFound("There is no such item here.")


def _check(given: Parameters, known: tuple[str, ...] = _EVERYWHERE) -> None:
    given.refuse_all_but(known)
    given.one_of("f", ("json", "geojson"))
    for name in ("crs", "bbox-crs"):
        given.one_of(name, [CRS84])


def _collection(name: str) -> Collection:
    if name not in COLLECTIONS:
        raise NotFound(f"The collections are {', '.join(COLLECTIONS)}.")
    return COLLECTIONS[name]


def _link(given: Parameters, relation: str, path: str, type: str = JSON, query: dict[str, str] | None = None) -> Json:
    """A client that can give its key only in the first address finds it in every link."""
    query = query or {name: given.text(name) for name in KEY_PARAMETERS if name in given}
    address = absolute(given.request, f"/ogc{path}") + (f"?{urlencode(query)}" if query else "")
    return {"rel": relation, "type": type, "href": address}


def _about(name: str, given: Parameters, sources: Sources) -> Json:
    about, visible = _collection(name), sources.by_id.values()
    boxes = [source.box for source in visible if source.box]
    box = Box.enclosing(boxes) if boxes and name == "places" else Box(-180, -90, 180, 90)
    credits = {source.credit_url: source.credit for source in visible if source.credit_url and source.type == "osm"}
    return {
        "id": name,
        "title": name.capitalize(),
        "description": about.description,
        "itemType": "feature",
        "crs": [CRS84],
        "extent": {"spatial": {"bbox": [list(box)], "crs": CRS84}},
        "links": [
            _link(given, "self", f"/collections/{name}"),
            _link(given, "items", f"/collections/{name}/items", GEOJSON),
            *(
                {"rel": "license", "type": "text/html", "href": address, "title": credit}
                for address, credit in (credits.items() if name == "places" else ())
            ),
        ],
    }


def _selected(about: Collection, given: Parameters, sources: Sources) -> Iterator[tuple[Entry, Location | None]]:
    """As the standard has it, what has no place is in every box, and what has no time in every period."""
    box, period = _box(given), _period(given.text("datetime"))
    wanted = given.some_of("kind", [kind for kind in KINDS if kind in about.kinds])
    kinds, source = about.kinds & wanted or about.kinds, given.text("source")
    after = min(given.whole_number("after", 0, least=0), 2**47)
    for entry in inventory(kinds, sources, box, after):
        record = entry.record
        span = _span_of(record)
        if (source and sources.by_id[entry.source].name != source) or span[0] > period[1] or span[1] < period[0]:
            continue
        # A text may be about several places, but a street's further locations are only its squares.
        locations = record.locations if record.kind in PROSE_KINDS else record.locations[:1]
        location = next((each for each in locations if box is None or box.contains(each.point)), None)
        if location or not record.locations:
            yield entry, location


def _box(given: Parameters) -> Box | None:
    if "bbox" not in given:
        return None
    numbers = given.numbers("bbox", [4, 6])
    return box_between(numbers if len(numbers) == 4 else [*numbers[:2], *numbers[3:5]], "bbox")  # less the heights


def _period(text: str) -> Span:
    start, slash, end = text.partition("/")
    period = _moment(start, -math.inf, time.min), _moment(end if slash else start, math.inf, time.max)
    if period[0] > period[1]:
        raise Refusal("Parameter 'datetime' ends before it starts.")
    return period


def _moment(text: str, if_open: float, of_a_day: time) -> float:
    if text in ("", ".."):
        return if_open
    try:
        moment = datetime.fromisoformat(text.upper().replace(" ", "+"))  # an offset's plus sign, left unescaped
    except ValueError:
        raise Refusal("Parameter 'datetime' must be a time or start/end, as in 2026-03-01T09:00:00Z/..") from None
    moment = moment if "T" in text.upper() else datetime.combine(moment, of_a_day)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _span_of(record: Record) -> Span:
    if record.starts or record.ends:
        start = record.starts.timestamp() if record.starts else -math.inf
        return start, record.ends.timestamp() if record.ends else math.inf
    return (record.published.timestamp(),) * 2 if record.published else (-math.inf, math.inf)


def _feature(entry: Entry, location: Location | None, name: str, sources: Sources, longest: int | None) -> Json:
    record, source = entry.record, sources.by_id[entry.source]
    properties = {column: each.read(record) for column, each in COLLECTIONS[name].columns.items()}
    if "text" in properties:
        properties["text"] = record.text[:longest]
    properties |= {"source": source.name, "credit": source.credit}
    geometry = location and shapes.point_at(location)
    return {"type": "Feature", "id": entry.id, "geometry": geometry, "properties": properties}
