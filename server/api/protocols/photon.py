"""Photon's search, structured search, reverse and status."""

import math
from collections.abc import Sequence
from dataclasses import replace

from django.http import HttpResponse

from server.api.protocols import shapes
from server.api.protocols.described import LAYER_OF_RANK, Described, described, main_tags
from server.api.protocols.parameters import Parameters, box_between
from server.api.protocols.serving import KEY_PARAMETERS, as_json, public_read
from server.api.protocols.tag_filters import TagFilter, terms_for
from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import Entry, Kind, Record
from server.common.errors import Refusal
from server.geo.geodesic import distance
from server.index.current import current_index
from server.search import localities, weights
from server.search.features import Json
from server.search.geocoding import geocode, nearest
from server.search.query import Match
from server.search.reverse import Position
from server.search.sought import PLACE_KINDS, Bias, Sought

MOST_RESULTS = 50
USUAL_ZOOM, USUAL_BIAS_SCALE = 12, 0.4
MOST_KILOMETRES = 5_000
KINDS_IN_LAYER: dict[str, set[Kind]] = {
    "house": {"address", "place"},
    "street": {"street"},
    **{layer: {"locality"} for layer in ("locality", "district", "city", "county", "state", "country")},
    "other": {"place"},
}
_OTHER_KEYS = frozenset({"natural", "water", "waterway", "landuse", "boundary", "mountain_pass"})
_COMMON = ("lat", "lon", "limit", "lang", "layer", "osm_tag", "include", "exclude", "dedupe", "debug", "geometry")
_FORWARD = (*_COMMON, *KEY_PARAMETERS, "zoom", "location_bias_scale", "bbox", "countrycode", "suggest_addresses")
_AREAS = ("district", "city", "county", "state")
SEARCH = ("q", *_FORWARD)
STRUCTURED = ("housenumber", "street", "postcode", *_AREAS, *_FORWARD)
REVERSE = (*_COMMON, *KEY_PARAMETERS, "radius", "distance_sort", "query_string_filter")


def _complaint(status: int, message: str, given: Parameters) -> HttpResponse:
    return as_json({"message": message}, status=status)


@public_read(_complaint)
def search(given: Parameters, sources: Sources) -> HttpResponse:
    given.refuse_all_but(SEARCH)
    if not given.text("q") and "include" not in given:
        raise Refusal("Parameter 'q' is missing.")
    sought = replace(_forward(given), text=given.text("q"), unfinished=True)
    return _answer(geocode(sought, sources), given, sources)


@public_read(_complaint)
def structured(given: Parameters, sources: Sources) -> HttpResponse:
    given.refuse_all_but(STRUCTURED)
    sought, street = _forward(given), given.text("street")
    names = [text for name in _AREAS if (text := given.text(name))]
    if "housenumber" in given and not street:
        raise Refusal("Parameter 'housenumber' needs a 'street'.")
    if street:
        names.insert(0, f"{street} {given.text('housenumber')}")
    elif "postcode" in given:
        names.insert(0, "")
    elif not names and len(sought.countries) != 1:
        raise Refusal(f"Give at least one of: street, postcode, {', '.join(_AREAS)}, countrycode.")
    text, *inside = names or sought.countries
    kinds = sought.kinds & ({"address", "street"} if street else {"locality"})
    sought = replace(sought, text=text, inside=tuple(inside), postcode=given.text("postcode"), kinds=kinds)
    return _answer(geocode(sought, sources), given, sources)


@public_read(_complaint)
def reverse(given: Parameters, sources: Sources) -> HttpResponse:
    given.refuse_all_but(REVERSE)
    if "query_string_filter" in given:
        raise Refusal("Parameter 'query_string_filter' cannot be honoured. Use osm_tag or layer.")
    point, radius = given.position(), 1_000 * given.number("radius", 1, 0, MOST_KILOMETRES)
    sought, position = replace(_filtered(given, 1), radius=radius), Position(point, sources)
    if sought.limit == 1 and not sought.tests:
        best = position.best(with_places=True)
        if best and ("radius" not in given or (best.distance <= radius and best.entry.record.kind != "locality")):
            return _answer([position.with_postcode(best)], given, sources)
    # The areas that it lies in are what is meant, and not those whose middles are near.
    near = replace(sought, kinds=sought.kinds - {"locality"}, tests=sought.tests or (_is_an_address_or_named,))
    found = nearest(near, point, sources) if near.kinds else []
    if "locality" in sought.kinds and len(found) < sought.limit and (sought.tests or not (found or "radius" in given)):
        areas = [each for each in position.areas() if sought.allows(each)]
        areas = [each for each in areas if each.distance <= radius or "radius" not in given]
        others = nearest(replace(sought, kinds=frozenset({"locality"})), point, sources) if sought.tests else []
        found += {match.entry.id: match for match in areas + others}.values()
    elif not found:
        found = [each for each in position.areas() if each.location and distance(point, each.location.point) <= radius]
    return _answer(found[: sought.limit], given, sources)


@public_read(_complaint)
def status(given: Parameters, sources: Sources) -> HttpResponse:
    current_index()
    updated = catalog.last_loaded(sources)
    return as_json({"status": "Ok", "import_date": updated.isoformat() if updated else ""})


def _forward(given: Parameters) -> Sought:
    zoom = min(max(given.number("zoom", USUAL_ZOOM), 0), 18)
    fame = min(max(given.number("location_bias_scale", USUAL_BIAS_SCALE), 0), 1) / USUAL_BIAS_SCALE
    near = given.position() if "lat" in given or "lon" in given else None
    sought = _filtered(given, 15)
    return replace(
        sought,
        near=near,
        box=box_between(given.numbers("bbox", [4]), "bbox") if "bbox" in given else None,
        bias=Bias(weights.NEXT_DOOR_METRES * math.pow(2, USUAL_ZOOM - zoom), fame) if near else Bias(),
        countries=given.countries("countrycode"),
    )


def _filtered(given: Parameters, limit: int) -> Sought:
    for name in ("debug", "suggest_addresses"):
        if given.flag(name):
            raise Refusal(f"Parameter '{name}' cannot be honoured.")
    layers, filters = given.some_of("layer", KINDS_IN_LAYER), _tag_filters(given)
    kinds = frozenset(kind for layer in layers for kind in KINDS_IN_LAYER[layer]) or PLACE_KINDS
    tests = [each.passes for each in filters]
    if layers:
        tests.append(lambda entry: _layer_of(entry.record) in layers)
    return Sought(
        kinds=kinds,
        tests=tuple(tests),
        having=tuple(group for each in filters for group in terms_for(each.included)),
        language=next(iter(_languages(given)), ""),
        with_repeats=not given.flag("dedupe", default=True),
        limit=min(given.whole_number("limit", limit, least=1), MOST_RESULTS),
    )


def _tag_filters(given: Parameters) -> list[TagFilter]:
    """Each `include` must hold, and holds with any of its categories. An `exclude` needs all of its own."""
    filters = [TagFilter.of(given.each("osm_tag"))] if "osm_tag" in given else []
    for name, value in given.pairs:
        if name in ("include", "exclude"):
            paths = [category.strip().split(".") for category in value.split(",")]
            if any(path[0] != "osm" or len(path) not in (2, 3) or not all(path) for path in paths):
                raise Refusal("The categories here are osm.KEY and osm.KEY.VALUE, as in osm.amenity.cafe.")
            if name == "exclude" and paths[1:]:
                raise Refusal("Give each category to exclude as a parameter of its own.")
            tags = tuple((key, "".join(rest)) for _, key, *rest in paths)
            filters.append(TagFilter(tags, ()) if name == "include" else TagFilter((), tags))
    return filters


def _languages(given: Parameters) -> Sequence[str]:
    return () if given.text("lang") == "default" else given.languages("lang")


def _is_an_address_or_named(entry: Entry) -> bool:
    return bool(entry.record.name)


def _layer_of(record: Record) -> str:
    is_other = record.kind == "place" and main_tags(record)[0][0] in _OTHER_KEYS
    return "other" if is_other else LAYER_OF_RANK[localities.rank_of(record)]


def _answer(found: list[Match], given: Parameters, sources: Sources) -> HttpResponse:
    results = list(described(found, sources, _languages(given)))
    for wanted in _tag_filters(given)[:1]:
        results = [
            each._replace(tag=wanted.tag_of(match.entry) or each.tag)
            for each, match in zip(results, found, strict=True)
        ]
    features = [_feature(each, in_full=given.flag("geometry")) for each in results]
    return as_json({"type": "FeatureCollection", "features": features})


def _feature(result: Described, *, in_full: bool) -> Json:
    record, address = result.record, result.record.address
    is_a_settlement = result.tag[0] == "boundary" and "place" in record.tags
    key, value = ("place", record.tags["place"]) if is_a_settlement else result.tag
    stated = {
        "osm_key": key,
        "osm_value": value,
        "type": _layer_of(record),
        "name": result.name,
        "housenumber": address.house_number,
        "postcode": result.postcode,
        "countrycode": address.country_code,
        **({"country": result.name} if result.rank == localities.COUNTRY else {}),
        **{LAYER_OF_RANK[part.rank]: part.name for part in reversed(result.parts)},
    }
    properties: Json = {"osm_type": result.osm[0][0].upper(), "osm_id": result.osm[1]} if result.osm else {}
    properties |= {name: text for name, text in stated.items() if text}
    if box := result.box:
        properties["extent"] = [round(edge, 7) for edge in (box.west, box.north, box.east, box.south)]
    geometry = shapes.shape_of(record, 0).__geo_interface__ if in_full else shapes.point_at(result.location)
    return {"type": "Feature", "geometry": geometry, "properties": properties}
