"""Queries and query strings: the API's, the plain pages', and those of other tools' protocols."""

import base64
import tomllib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import quote, urlencode

import msgspec

from benchmarks.fuzzing import odd
from benchmarks.fuzzing.trying import Target
from benchmarks.fuzzing.world import HERE, World
from server import language

SUBJECTS = (
    *(
        "cafe",
        "café aalto",
        "news",
        "concert",
        "Central Station",
        "Helsinki",
        "Mannerheimintie 5",
        "00100",
        "buy aspirin",
    ),
    *('"a café"', "-cafe", "site:example.org", "60.17, 24.94", "90°N 180°W", "geo:-90,180", "31 February", "29.2."),
    *("2024-02-29", "wait under 5 minutes", "at least 3 bikes", "10 S St", "5-7", "&", "near", "in", "or"),
)
GAPS = {
    "time": ("8", "25:61", "0am", "12pm", "24:00", "23.59", "noon"),
    "distance": ("500 m", "0 km", "99999999 miles", "1,5km", "5 minutes walk"),
    "duration": ("2 hours", "0 minutes", "99999999999 hours", "half an hour"),
    "span": ("3 days", "0 weeks", "999 months", "99999999 days"),
}
SEARCH = {
    "radius": "500",
    "bbox": "24,60,25,61",
    "kind": "place,event",
    "source": "fuzzing",
    "lang": "sv",
    "limit": "1",
    "at": "2026-03-29T03:30:00",
    "explain": "true",
    "language": "fi",
    "country": "FI",
    "fresh": "2",
    "site": "example.org",
    "group": "site",
    "podcast": "false",
    "heard": "1",
}
NOMINATIM = {
    "format": "xml",
    "limit": "5",
    "viewbox": "24,60,25,61",
    "bounded": "1",
    "countrycodes": "fi",
    "zoom": "18",
    "accept-language": "sv;q=0.5",
    "exclude_place_ids": "1,N2",
    "polygon_threshold": "0.1",
    "polygon_svg": "1",
    "polygon_kml": "1",
    "addressdetails": "1",
    "layer": "poi",
    "json_callback": "f",
    "osm_ids": "N1,W2,R3",
    "street": "5 Mannerheimintie",
    "city": "Helsinki",
    "postalcode": "00100",
    "featureType": "city",
}
PHOTON = {
    "limit": "5",
    "lang": "de",
    "bbox": "24,60,25,61",
    "zoom": "12",
    "location_bias_scale": "0.2",
    "radius": "1",
    "osm_tag": "amenity:!cafe",
    "include": "osm.amenity.cafe",
    "layer": "house",
    "countrycode": "FI",
}
OGC = {"limit": "1", "bbox": "24,60,25,61", "datetime": "2020-01-01T00:00:00Z/..", "after": "1", "q": "cafe"}
CAFE = {"q": "cafe", **HERE}
# Each with the parameters that it always gets, and those that it may.
ROUTES: dict[str, tuple[dict[str, Any], dict[str, str]]] = {
    **{f"search{ending}": (CAFE, SEARCH) for ending in ("", ".gpx", ".csv", ".atom", ".x3d")},
    **dict.fromkeys(("suggest", "for-you", "trending", "reverse", "/search", "/opensearch/suggest"), (CAFE, SEARCH)),
    **{f"/nominatim/{name}": (CAFE, NOMINATIM) for name in ("search", "reverse", "lookup")},
    "/nominatim/search.php": ({}, NOMINATIM),
    "/photon/api": (CAFE, PHOTON),
    "/photon/reverse": (HERE, PHOTON),
    "/photon/structured": ({"street": "Mannerheimintie", "housenumber": "5", "city": "Helsinki"}, PHOTON),
    **{f"/ogc/collections/{name}/items": ({}, OGC) for name in ("places", "pages", "events")},
    "/admin/catalog/source/": ({}, {"q": "a", "o": "1.-2", "p": "1", "id__exact": "1", "type": "feed", "all": ""}),
    "/admin/catalog/submission/": ({}, {"q": "a", "o": "1", "p": "1", "id__in": "1,2"}),
    "/admin/community/peer/": ({}, {"q": "a", "o": "1", "p": "1"}),
    "/admin/catalog/source/add/": ({}, {"url": "a", "title": "a", "upload": "a", "_to_field": "id", "_popup": "1"}),
}
HEADERS = {
    "HTTP_ORIGIN": "http://localhost:80",
    "HTTP_HOST": "localhost:80",
    "HTTP_REFERER": "http://localhost/a",
    "HTTP_AUTHORIZATION": "Basic YTpi",
    "HTTP_COOKIE": "hereabouts_session=a",
    "HTTP_X_API_KEY": "a",
    "HTTP_ACCEPT_LANGUAGE": "sv-FI;q=0.5, en",
    "HTTP_ACCEPT": "text/html;q=0.9",
    "HTTP_RANGE": "bytes=1-2",
    "HTTP_IF_MODIFIED_SINCE": "Thu, 01 Jan 2026 00:00:00 GMT",
    "CONTENT_TYPE": "multipart/form-data; boundary=a; charset*=utf-8''a",
}
CALLS_WITH_HEADERS = (
    *(("GET", path) for path in ("/", "/search?q=a", "/photon/api?q=a", "/ogc/", "/opensearch.xml", "/sw.js")),
    *(("POST", path) for path in ("qr", "session", "/ingest/osmand", "/ingest/owntracks", "/admin/")),
)
PATHS = (
    *("/tiles/world/{}/{}/{}", "/tiles/{}/{}/{}/{}/{}", "/place/{}", "/ogc/collections/places/items/{}", "/static/{}"),
    *("/admin/catalog/source/{}/change/", "/admin/catalog/source/{}/tables/", "/admin/catalog/source/{}/history/"),
    *("/community/v1/{}", "/api/v1/resources/{}", "/api/v1/resources/n{}_{}", "/api/v1/devices/{}/track.{}", "/{}"),
)


@cache
def _phrases() -> list[str]:
    """The conditions of every language, as the parser itself has them."""
    files = sorted(Path(language.__file__).with_name("words").glob("*.toml"))
    lists = [each for file in files for each in tomllib.loads(file.read_text()).values() if isinstance(each, list)]
    phrases = [phrase for each in lists for phrase in each[:3] if isinstance(phrase, str)]
    return phrases + 4 * [phrase for phrase in phrases if "{" in phrase]


def query(random: Random) -> str:
    text = " ".join(random.choice(random.choice((SUBJECTS, _phrases()))) for _ in range(random.randint(1, 5)))
    for gap, fillings in GAPS.items():
        text = text.replace(f"{{{gap}}}", random.choice(fillings))
    return odd.garbled(random, text, random.choice((0, 0, 1, 2)))[:200]


def query_string(parameters: dict[str, Any]) -> str:
    return urlencode(parameters, errors="surrogatepass")


def _search(random: Random) -> str:
    lon, lat = random.choice((odd.position(random), [24.94, 60.17], [24.94, 60.17]))
    at = {"at": random.choice(odd.TIMES[4:7])} if random.random() < 0.2 else {}
    route = random.choice(("search", "search", "search", "suggest", "/photon/api", "/nominatim/search"))
    own = {} if route.startswith("/") else {"limit": 2, "explain": "true", **at}
    return f"{route}?{query_string({'q': query(random), 'lat': lat, 'lon': lon, **own})}"


def _with_a_cursor(random: Random) -> str:
    at = datetime(*random.choice(((1, 1, 1), (1900, 1, 1), (2026, 1, 1), (9000, 12, 31), (9999, 12, 31))), tzinfo=UTC)
    modes, stages = ("kind", "plain", "forgiving", "loose"), ("score", "distance", "age")
    numbers = [each for each in odd.NUMBERS if isinstance(each, float) or abs(each) < 2**63]
    fields = [at, random.choice((0, 0, 1, 2**62)), random.choice(modes), random.choice(stages), random.choice(numbers)]
    fields += [random.choice((1, 0, -(2**62), 2**47)), [random.choice((1, -1, 2**64 - 1))] * random.randrange(2)]
    cursor = base64.urlsafe_b64encode(msgspec.msgpack.encode(fields)).decode()
    text = random.choice(("", "cafe", "news", "cafe open now", "events last month", query(random)))
    return (
        f"search?{query_string({'q': text, **HERE, 'cursor': odd.garbled(random, cursor, random.randrange(5) // 4)})}"
    )


def _address(random: Random) -> str:
    if random.random() < 0.15:
        parts = (random.choice(("0", "1", "2", odd.text(random))) for _ in range(5))
        return random.choice(PATHS).format(*(quote(odd.as_bytes(part), safe="") for part in parts))
    route = random.choice(list(ROUTES))
    always, optional = ROUTES[route]
    given = always | {name: optional[name] for name in random.sample(list(optional), random.randint(1, 3))}
    name = random.choice(list(given))
    given[name] = random.choice((odd.text(random), odd.garbled(random, str(given[name]))))
    if "lat" in given and name not in HERE:
        given["lon"], given["lat"] = odd.position(random)
    return f"{route}?{query_string(given)}"


def _with_a_header(random: Random) -> tuple[str, str, dict[str, str]]:
    method, path = random.choice(CALLS_WITH_HEADERS)
    name, usual = random.choice(list(HEADERS.items()))
    value = random.choice((odd.text(random), odd.garbled(random, usual)))
    return method, path, {name: "".join(filter(str.isprintable, odd.as_bytes(value).decode("latin-1")))}


def _send_header(world: World, case: tuple[str, str, dict[str, str]]) -> None:
    method, path, header = case
    world.ask(method, path, b"lat=1&lon=2", **{"HTTP_AUTHORIZATION": "", **header})


def _get(world: World, address: str) -> None:
    reply = world.ask("GET", address)
    if isinstance(reply, dict) and reply.get("next"):
        world.ask("GET", reply["next"].partition("/api/v1/")[2])


TARGETS = [
    Target("queries", _search, _get, 2_000),
    Target("headers", _with_a_header, _send_header, 1_000),
    Target("cursors", _with_a_cursor, _get, 500),
    Target("query strings and paths", _address, _get, 2_500),
]
