"""Nominatim's answers, in its five formats."""

import re
from collections.abc import Sequence
from email.utils import formatdate
from typing import Any, NamedTuple
from urllib.parse import urlencode
from xml.etree.ElementTree import Element, fromstring

import msgspec
from django.http import HttpResponse

from server.api.inputs import absolute
from server.api.protocols import shapes
from server.api.protocols.described import LAYER_OF_RANK, Described
from server.api.protocols.parameters import Parameters
from server.api.protocols.serving import as_json
from server.common.errors import Refusal
from server.common.xml import document, node
from server.geo.box import Box
from server.search import localities, world
from server.search.atlas import REACH_METRES
from server.search.features import Json

FORMATS = ("json", "jsonv2", "geojson", "geocodejson", "xml")
OSM_LICENCE = "Data © OpenStreetMap contributors, ODbL 1.0. http://osm.org/copyright"
NOTHING_THERE = "Unable to geocode"  # clients compare it letter by letter
UNSUPPORTED = {
    "debug": "There is no debug output here. /api/v1/search explains itself with explain=true.",
    "entrances": "Entrances are not kept here.",
}
LEAST_IMPORTANCE = 0.00001
POINT_DEGREES = 0.00005
_CALLBACK = re.compile(r"[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*)*", re.ASCII)
_NAME_KEY = re.compile(r"(\w+_)?name(:.*)?|ref|brand")
_NOT_IN_AN_ELEMENT = re.compile(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]")  # nor can its name be empty, or start with a digit


class Wanted(NamedTuple):
    format: str
    addresses: bool
    extra_tags: bool
    names: bool
    shapes: tuple[str, ...]
    tolerance: float

    @classmethod
    def of(cls, given: Parameters, format: str, *, addresses: bool) -> "Wanted":
        for name, reason in UNSUPPORTED.items():
            if given.flag(name):
                raise Refusal(f"Parameter '{name}' cannot be honoured. {reason}")
        return cls(
            given.one_of("format", FORMATS, format),
            given.flag("addressdetails", default=addresses),
            given.flag("extratags"),
            given.flag("namedetails"),
            tuple(name for name in shapes.WRITERS if given.flag(f"polygon_{name}")),
            given.number("polygon_threshold", 0.0, least=0),
        )


def listed(results: list[Described], wanted: Wanted, given: Parameters, query: str | None) -> HttpResponse:
    """Without a query, of a lookup."""
    if wanted.format == "xml":
        paging = {} if query is None else {"querystring": query, **_paging(results, given)}
        places = (_xml_place(each, wanted) for each in results)
        return _xml(node("lookupresults" if query is None else "searchresults", *places, **_stamp(results), **paging))
    if wanted.format in ("json", "jsonv2"):
        return json_or_script([_plain(each, wanted) for each in results], given)
    return json_or_script(_collection(results, wanted, query), given)


def single(result: Described | None, wanted: Wanted, given: Parameters) -> HttpResponse:
    if wanted.format == "xml":
        asked = urlencode({name: given.text(name) for name in ("lat", "lon", "zoom", "format") if name in given})
        content = _xml_result(result, wanted) if result else [node("error", NOTHING_THERE)]
        return _xml(node("reversegeocode", *content, **_stamp([result] if result else []), querystring=asked))
    if result is None:
        return json_or_script({"error": NOTHING_THERE}, given)
    if wanted.format in ("json", "jsonv2"):
        return json_or_script(_plain(result, wanted), given)
    query = f"{given.text('lat')},{given.text('lon')}"
    return json_or_script(_collection([result], wanted, query, with_accuracy=True), given)


def complaint(status: int, message: str, given: Parameters) -> HttpResponse:
    is_xml_by_default = "/reverse" in given.request.path or "/lookup" in given.request.path
    if given.text("format", "xml" if is_xml_by_default else "") == "xml":
        return _xml(node("error", node("code", str(status)), node("message", message)), status)
    return as_json({"error": {"code": status, "message": message}}, status=status)


def json_or_script(body: Any, given: Parameters) -> HttpResponse:
    if "json_callback" not in given:
        return as_json(body)
    if not _CALLBACK.fullmatch(callback := given.text("json_callback")):
        raise Refusal("Parameter 'json_callback' must be the name of a function.")
    script = b"%b(%b)" % (callback.encode(), msgspec.json.encode(body))
    return HttpResponse(script, content_type="application/javascript; charset=utf-8")


def _plain(result: Described, wanted: Wanted) -> Json:
    lines, (west, south, east, north) = _lines(result), _box(result)
    body = {
        **_identity(result),
        "licence": _licence(result),
        "lat": f"{result.location.lat:.7f}",
        "lon": f"{result.location.lon:.7f}",
        "class" if wanted.format == "json" else "category": result.tag[0],
        **_summary(result, lines, wanted),
        "boundingbox": (f"{south:.7f}", f"{north:.7f}", f"{west:.7f}", f"{east:.7f}"),
    }
    for name in wanted.shapes:
        body[name if name in ("geojson", "svg") else f"geo{name}"] = _shape(result, name, wanted)
    return body


def _identity(result: Described) -> Json:
    if result.osm is None:
        return {"place_id": result.id}
    return {"place_id": result.id, "osm_type": result.osm[0], "osm_id": result.osm[1]}


def _summary(result: Described, lines: list[tuple[str, str]], wanted: Wanted) -> Json:
    body: Json = {
        "type": result.tag[1],
        "place_rank": result.rank,
        "importance": result.record.prominence or LEAST_IMPORTANCE,
        "addresstype": _word_for(result),
        "name": result.name,
        "display_name": _display_name(lines),
    }
    if wanted.addresses:
        body["address"] = _address(result, lines)
    if wanted.extra_tags:
        body["extratags"] = _extra_tags(result)
    if wanted.names:
        body["namedetails"] = _names(result)
    return body


def _collection(results: list[Described], wanted: Wanted, query: str | None, *, with_accuracy: bool = False) -> Json:
    if wanted.format == "geojson":
        features = [_feature(each, wanted) for each in results]
        return {"type": "FeatureCollection", "licence": _licences(results), "features": features}
    about = {"version": "0.1.0", "attribution": _licences(results), "licence": "ODbL"}
    features = [_geocoding_feature(each, wanted, with_accuracy) for each in results]
    return {"type": "FeatureCollection", "geocoding": about | ({"query": query} if query else {}), "features": features}


def _feature(result: Described, wanted: Wanted) -> Json:
    properties = {**_identity(result), "category": result.tag[0], **_summary(result, _lines(result), wanted)}
    box = [round(edge, 7) for edge in _box(result)]
    return {"type": "Feature", "properties": properties, "bbox": box, "geometry": _geometry(result, wanted)}


def _geocoding_feature(result: Described, wanted: Wanted, with_accuracy: bool) -> Json:
    address = result.record.address
    body: Json = {
        **_identity(result),
        "osm_key": result.tag[0],
        "osm_value": result.tag[1],
        "type": LAYER_OF_RANK[result.rank],
        "label": _display_name(_lines(result)),
        **({"accuracy": int(result.distance)} if with_accuracy else {}),
        **({"name": result.name} if result.name else {}),
    }
    if wanted.addresses:
        own = {"housenumber": address.house_number, "postcode": result.postcode}
        body |= {name: value for name, value in own.items() if value}
        body |= {LAYER_OF_RANK[part.rank]: part.name for part in reversed(result.parts)}
        body |= {"country_code": address.country_code.lower()} if address.country_code else {}
        bounded = (part for part in result.parts if part.is_bounded and "admin_level" in part.tags)
        body["admin"] = {f"level{part.tags['admin_level']}": part.name for part in bounded}
    if wanted.extra_tags:
        body["extra"] = _extra_tags(result)
    if wanted.names:
        body["namedetails"] = _names(result)
    return {"type": "Feature", "properties": {"geocoding": body}, "geometry": _geometry(result, wanted)}


def _geometry(result: Described, wanted: Wanted) -> Any:
    return _shape(result, "geojson", wanted) if "geojson" in wanted.shapes else shapes.point_at(result.location)


def _shape(result: Described, name: str, wanted: Wanted) -> Any:
    return shapes.WRITERS[name](shapes.shape_of(result.record, wanted.tolerance))


def _xml(root: Element, status: int = 200) -> HttpResponse:
    return HttpResponse(document(root), content_type="text/xml; charset=utf-8", status=status)


def _stamp(results: Sequence[Described]) -> dict[str, str]:
    return {"timestamp": formatdate(usegmt=True), "attribution": _licences(results)}


def _paging(results: Sequence[Described], given: Parameters) -> Json:

    excluded = ",".join([*given.each("exclude_place_ids"), *(str(each.id) for each in results)])
    kept = [(name, value) for name, value in given.pairs if name != "exclude_place_ids"]
    more = absolute(given.request, f"{given.request.path}?{urlencode([*kept, ('exclude_place_ids', excluded)])}")
    viewbox = {"viewbox": given.text("viewbox")} if "viewbox" in given else {}
    return {"more_url": more, "exclude_place_ids": excluded, **viewbox}


def _xml_place(result: Described, wanted: Wanted) -> Element:
    lines = _lines(result)
    stated = {
        "display_name": _display_name(lines),
        "class": result.tag[0],
        "type": result.tag[1],
        "importance": result.record.prominence or LEAST_IMPORTANCE,
    }
    address = _xml_address(result, lines) if wanted.addresses else []
    return node("place", *address, *_xml_details(result, wanted), **_attributes(result, wanted), **stated)


def _xml_result(result: Described, wanted: Wanted) -> list[Element | None]:
    lines = _lines(result)
    return [
        node("result", _display_name(lines), **_attributes(result, wanted)),
        node("addressparts", *_xml_address(result, lines)) if wanted.addresses else None,
        *_xml_details(result, wanted),
    ]


def _attributes(result: Described, wanted: Wanted) -> Json:
    west, south, east, north = _box(result)
    attributes = {
        **_identity(result),
        **({"ref": result.name} if result.name else {}),
        "lat": f"{result.location.lat:.7f}",
        "lon": f"{result.location.lon:.7f}",
        "boundingbox": f"{south:.7f},{north:.7f},{west:.7f},{east:.7f}",
        "place_rank": result.rank,
        "address_rank": result.rank,
    }
    attributes |= {f"geo{name}": _shape(result, name, wanted) for name in ("text", "svg") if name in wanted.shapes}
    if "geojson" in wanted.shapes:
        attributes["geojson"] = msgspec.json.encode(_shape(result, "geojson", wanted)).decode()
    return attributes


def _xml_address(result: Described, lines: list[tuple[str, str]]) -> list[Element]:
    return [node(_NOT_IN_AN_ELEMENT.sub("_", word), name) for word, name in _address(result, lines).items()]


def _xml_details(result: Described, wanted: Wanted) -> list[Element | None]:
    tags = (node("tag", key=key, value=value) for key, value in _extra_tags(result).items())
    names = (node("name", value, desc=key) for key, value in _names(result).items())
    return [
        node("geokml", fromstring(_shape(result, "kml", wanted))) if "kml" in wanted.shapes else None,
        node("extratags", *tags) if wanted.extra_tags else None,
        node("namedetails", *names) if wanted.names else None,
    ]


def _lines(result: Described) -> list[tuple[str, str]]:
    """Each part of its address with what it is, the smallest first."""
    address = result.record.address
    lines = [(_word_for(result), result.name)] if result.name else []
    if address.house_number:
        lines.append(("house_number", address.house_number))
    lines += [(part.word, part.name) for part in result.parts]
    if result.postcode:
        lines.insert(len(lines) - (bool(lines) and lines[-1][0] == "country"), ("postcode", result.postcode))
    return lines


def _display_name(lines: list[tuple[str, str]]) -> str:
    names = [name for _, name in lines]
    return ", ".join([name for name, before in zip(names, ["", *names], strict=False) if name != before])


def _address(result: Described, lines: list[tuple[str, str]]) -> dict[str, str]:
    address: dict[str, str] = {}
    for word, name in lines:
        # A village's municipality may be a village too.
        address.setdefault("municipality" if word in address and word in localities.SETTLEMENTS else word, name)
    for tags in (result.record.tags, *(part.tags for part in result.parts)):
        if "ISO3166-2" in tags and "admin_level" in tags:
            address[f"ISO3166-2-lvl{tags['admin_level']}"] = tags["ISO3166-2"]
    if code := result.record.address.country_code:
        address["country_code"] = code.lower()
    return address


def _word_for(result: Described) -> str:
    kind = result.record.kind
    return localities.word_for(result.record) if kind == "locality" else "road" if kind == "street" else result.tag[0]


def _box(result: Described) -> Box:
    """Clients zoom to it, so that of a town which is only a point is as large as the town may be."""
    if box := result.box:
        return box
    record, location = result.record, result.location
    if record.kind == "locality":
        reach = location.precision or REACH_METRES.get(localities.word_for(record)) or world.REGION_PRECISION_METRES
        return Box.around(location.point, reach)
    lon, lat = location.lon, location.lat
    return Box(lon - POINT_DEGREES, lat - POINT_DEGREES, lon + POINT_DEGREES, lat + POINT_DEGREES)


def _extra_tags(result: Described) -> dict[str, str]:
    return {
        key: value
        for key, value in result.record.tags.items()
        if key != result.tag[0] and not key.startswith("addr:") and not _NAME_KEY.fullmatch(key)
    }


def _names(result: Described) -> dict[str, str]:
    own = {"name": result.record.name} if result.name else {}
    return own | {key: value for key, value in result.record.tags.items() if _NAME_KEY.fullmatch(key)}


def _licence(result: Described) -> str:
    source = result.source
    return (
        OSM_LICENCE if source.type == "osm" else f"Data from {source.credit or source.name} {source.credit_url}".strip()
    )


def _licences(results: Sequence[Described]) -> str:
    return "; ".join(dict.fromkeys(map(_licence, results))) or OSM_LICENCE
