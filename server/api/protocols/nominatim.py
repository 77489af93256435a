"""Nominatim's search, reverse, lookup and status."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.metadata import version

from django.http import HttpResponse

from server.api.protocols import nominatim_formats as formats
from server.api.protocols.described import described, main_tags, osm_id_of
from server.api.protocols.nominatim_formats import Wanted
from server.api.protocols.parameters import Parameters, box_between
from server.api.protocols.serving import public_read
from server.api.protocols.tag_filters import terms_for
from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import Entry, Kind, Record
from server.common.errors import Refusal
from server.geo.box import Box, Point
from server.index.current import current_index
from server.search import localities, weights, world
from server.search.coordinates import position_in
from server.search.geocoding import geocode
from server.search.parse import MAX_CHARACTERS
from server.search.query import Match
from server.search.reverse import Position
from server.search.sought import PLACE_KINDS, Bias, Sought

MOST_RESULTS, MOST_IDS = 50, 50
POSITION_METRES = 10_000  # how far to look from a position in the query
FEATURE_METRES = 700  # and in reverse, for what is not an address
STRUCTURED = ("amenity", "street", "city", "county", "state", "country")
RANK_AT_ZOOM = (4, 4, 4, 4, 4, 8, 10, 10, 12, 12, 16, 17, 18, 20, 22, 25, 26, 27, 30)
RANKS_OF_FEATURE_TYPE = {"country": (4, 4), "state": (6, 9), "city": (14, 16), "settlement": (6, 20)}
LAYERS = ("address", "poi", "railway", "natural", "manmade")
_LAYER_OF_KEY = {
    "railway": "railway",
    **dict.fromkeys(("natural", "water", "waterway", "mountain_pass"), "natural"),
    **dict.fromkeys(("man_made", "landuse", "bridge", "tunnel", "boundary"), "manmade"),
}
_OSM_ID = re.compile(r"([NWR])(\d{1,18})", re.IGNORECASE)
_PLACE_ID = re.compile(r"-?\d{1,18}")
_OSM_TYPES = {"N": "node", "W": "way", "R": "relation"}
_TAG_IN_QUERY = re.compile(r"\[([a-z_]+)=([\w:-]+)\]|\[([^\[\]=]+)\]")
_POSITION_IN_QUERY = re.compile(r"\[?(-?\d{1,2}\.\d+)[, ] ?(-?\d{1,3}\.\d+)\]?")

Test = Callable[[Entry], bool]


@public_read(formats.complaint)
def search(given: Parameters, sources: Sources) -> HttpResponse:
    wanted = Wanted.of(given, "jsonv2", addresses=False)
    languages = given.languages("accept-language")
    kinds, tests = _layers_and_types(given)
    view = _viewbox(given)
    is_bounded = view is not None and given.flag("bounded")
    sought = Sought(
        near=view and view.centre,
        box=view if is_bounded else None,
        bias=Bias(max(view.radius / 2, weights.NEXT_DOOR_METRES)) if view else Bias(),
        kinds=kinds,
        countries=given.countries("countrycodes"),
        tests=(*tests, *_not_excluded(given, sources)),
        language=languages[0] if languages else "",
        with_repeats=not given.flag("dedupe", default=True),
        limit=min(max(given.whole_number("limit", 10), 1), MOST_RESULTS),
    )
    parts = {name: text for name in (*STRUCTURED, "postalcode") if (text := given.text(name))}
    if parts and given.text("q"):
        raise Refusal(f"Structured query parameters ({', '.join(parts)}) cannot be used together with 'q'.")
    query = given.text("q") or ", ".join(parts.values())
    found = _structured(parts, sought, sources) if parts else _free(query, sought, sources)
    return formats.listed(list(described(found, sources, languages)), wanted, given, query)


@public_read(formats.complaint)
def reverse(given: Parameters, sources: Sources) -> HttpResponse:
    wanted = Wanted.of(given, "xml", addresses=True)
    if "osm_id" in given:
        raise Refusal("Parameter 'osm_id' is not taken here. Use /lookup?osm_ids=N123.")
    most_rank = RANK_AT_ZOOM[int(min(max(given.number("zoom", 18), 0), 18))]
    found = _at(given.position(), most_rank, given.some_of("layer", LAYERS), sources)
    results = described([found] if found else [], sources, given.languages("accept-language"))
    return formats.single(next(results, None), wanted, given)


@public_read(formats.complaint)
def lookup(given: Parameters, sources: Sources) -> HttpResponse:
    wanted = Wanted.of(given, "xml", addresses=True)
    ids = list(dict.fromkeys(map(_osm_id, given.each("osm_ids"))))
    if len(ids) > MOST_IDS:
        raise Refusal(f"Too many object IDs. The limit is {MOST_IDS}.")
    found = [Match(entry, None, 0.0) for id in ids if (entry := next(_entries_of(id, sources), None))]
    return formats.listed(list(described(found, sources, given.languages("accept-language"))), wanted, given, None)


@public_read(formats.complaint)
def status(given: Parameters, sources: Sources) -> HttpResponse:
    format = given.one_of("format", ("text", "json"), "text")
    current_index()
    if format == "text":
        return HttpResponse("OK", content_type="text/plain; charset=utf-8")
    updated = catalog.last_loaded(sources)
    body = {"status": 0, "message": "OK", "software_version": f"Hereabouts {version('hereabouts')}"}
    return formats.json_or_script(body | ({"data_updated": updated.isoformat()} if updated else {}), given)


def _free(text: str, sought: Sought, sources: Sources) -> list[Match]:
    """It may hold a position, and a kind or a tag in brackets: "[amenity=cafe] Vaduz", "[cafe] 47.14,9.52"."""
    point = position_in(text[:MAX_CHARACTERS])
    if point is None and (found := _POSITION_IN_QUERY.search(text)):
        point = position_in(f"{found[1]},{found[2]}")
        text = text.replace(found[0], " ") if point else text
    elif point:
        text = ""
    if point and not text.strip():
        match = _at(point, localities.HOUSE, frozenset(), sources)
        return [match] if match and sought.allows(match) else []
    if point:
        sought = replace(sought, near=point, radius=POSITION_METRES)
    if found := _TAG_IN_QUERY.search(text):
        rest = text.replace(found[0], " ").strip(", ")
        if found[3]:
            return geocode(replace(sought, text=f"{found[3]} near {rest}" if rest else found[3]), sources)
        return _tagged((found[1], found[2]), rest, sought, sources)
    return geocode(replace(sought, text=text), sources) if text else []


def _tagged(tag: tuple[str, str], where: str, sought: Sought, sources: Sources) -> list[Match]:
    if where:
        around = geocode(Sought(text=where, near=sought.near, countries=sought.countries, limit=1), sources)
        if not around or around[0].location is None:
            return []
        sought = replace(sought, near=around[0].location.point, radius=POSITION_METRES)
    tests = (*sought.tests, lambda entry: tag in main_tags(entry.record))
    return geocode(replace(sought, tests=tests, having=terms_for([tag])), sources)


def _structured(parts: dict[str, str], sought: Sought, sources: Sources) -> list[Match]:
    """The smallest part is what is sought, and it must lie in all the others."""
    postcode = parts.get("postalcode", "")
    if country := world.gazetteer().country(parts.get("country", "")):
        parts = parts | {"country": country.name}  # it was its code
    names = [name for name in STRUCTURED if name in parts]
    if postcode and not {"amenity", "street"}.intersection(names):
        return geocode(replace(sought, postcode=postcode, inside=tuple(parts[name] for name in names)), sources)
    kinds: dict[str, set[Kind]] = {"amenity": {"place"}, "street": {"address", "street"}}
    sought = replace(sought, postcode=postcode, kinds=sought.kinds & kinds.get(names[0], {"locality"}))
    if names[0] in ("state", "country"):
        sought = replace(sought, tests=(*sought.tests, _is_ranked(RANKS_OF_FEATURE_TYPE[names[0]])))
    return geocode(replace(sought, text=parts[names[0]], inside=tuple(parts[name] for name in names[1:])), sources)


def _at(point: Point, most_rank: int, layers: frozenset[str], sources: Sources) -> Match | None:
    position, found = Position(point, sources), []
    if not layers or "address" in layers:
        found.append(position.best(most_rank, with_places=not layers or "poi" in layers))
    others = layers - {"address", "poi"} if "address" in layers else layers
    if others and most_rank > localities.TOWN:
        others -= {"poi"} if most_rank < localities.HOUSE else set()
        tests = (lambda entry: _layer_of(entry.record) in others,)
        sought = Sought(near=point, radius=FEATURE_METRES, kinds=frozenset({"place"}), tests=tests, limit=1)
        found += geocode(sought, sources)
    best = min(
        filter(None, found), key=lambda match: (match.entry.record.kind == "locality", match.distance), default=None
    )
    return best and position.with_postcode(best)


def _layers_and_types(given: Parameters) -> tuple[frozenset[Kind], list[Test]]:
    kinds, tests = PLACE_KINDS, list[Test]()
    if layers := given.some_of("layer", LAYERS):
        kinds = frozenset(kind for kind in kinds if (layers - {"address"} if kind == "place" else "address" in layers))
        tests.append(lambda entry: _layer_of(entry.record) in layers)
    name = "featureType" if "featureType" in given else "featuretype"  # as geopy spells it
    if feature_type := given.one_of(name, RANKS_OF_FEATURE_TYPE):
        kinds &= {"locality"}
        tests.append(_is_ranked(RANKS_OF_FEATURE_TYPE[feature_type]))
    return kinds, tests


def _is_ranked(ranks: tuple[int, int]) -> Test:
    return lambda entry: ranks[0] <= localities.rank_of(entry.record) <= ranks[1]


def _layer_of(record: Record) -> str:
    return _LAYER_OF_KEY.get(main_tags(record)[0][0], "poi") if record.kind == "place" else "address"


def _viewbox(given: Parameters) -> Box | None:
    """Any two opposite corners."""
    name = "viewbox" if "viewbox" in given else "viewboxlbrt"
    if name not in given:
        return None
    x1, y1, x2, y2 = given.numbers(name, [4])
    return box_between((min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)), name)


def _not_excluded(given: Parameters, sources: Sources) -> list[Test]:
    if not (listed := given.each("exclude_place_ids")):
        return []
    ids = {int(each) if _PLACE_ID.fullmatch(each) else _osm_id(each) for each in listed}
    return [lambda entry: entry.id not in ids and osm_id_of(entry, sources) not in ids]


def _osm_id(text: str) -> tuple[str, int]:
    if not (found := _OSM_ID.fullmatch(text)):
        raise Refusal("An object's id is N, W or R and its number, as in W123.")
    return _OSM_TYPES[found[1].upper()], int(found[2])


def _entries_of(id: tuple[str, int], sources: Sources) -> Iterator[Entry]:
    for source in sources.by_id.values():
        if source.type == "osm" and (entry := catalog.entry_by_own_id(source.id, f"{id[0]}/{id[1]}")):
            yield entry
