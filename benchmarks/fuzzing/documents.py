"""What sources publish: real samples, damaged a little and then loaded as usual."""

import io
import json
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from random import Random
from typing import Any

from benchmarks.fuzzing import odd
from benchmarks.fuzzing.trying import Target
from benchmarks.fuzzing.world import World
from benchmarks.running import SAMPLES
from server.catalog.models import Source
from server.catalog.records import Record, decode, encode
from server.common.errors import Refusal
from server.community.bridges.descriptions import Description
from server.community.bridges.results import resources_in
from server.geo.location import Location
from server.search import hours, week
from server.sources import robots, running
from server.sources.defining import Wishes
from server.sources.extraction.extractor import Extractor
from server.sources.feeds import reading
from server.sources.feeds.choices import Home
from server.sources.markup import parse_html
from server.sources.removal import remove
from server.sources.site import urls
from server.sources.site.fetching import sitemaps, web_pages

LONGEST_SAMPLE, ITEMS_KEPT = 12_000, 2
URL = "http://127.0.0.1/news/"
ADDRESSES = (
    *(
        "Café Aalto, Mannerheimintie 5 A 12, 00100 Helsinki, puh. +358 9 123 4567",
        "Hauptstraße 12a-14, D-48143 Münster",
    ),
    *(
        "1600 N. Main St., Suite 200\nChicago, IL 60601-1234 (312) 555-0100",
        "12 bis, rue de la Paix 75002 Paris Cedex 2",
    ),
    *(
        "Flat 2, 10 Downing Street, London SW1A 2AA",
        "〒100-0001 東京都千代田区千代田1-1",
        "Via Roma, 5 - 09124 Cagliari (CA)",
    ),
    *("ул. Тверская, д. 7, Москва, 125009", "P.O. Box 12, Ottawa ON K1A 0B1", "Damrak 1, 1012 LG Amsterdam"),
)
HOURS = (
    *("Mo-Fr 08:00-20:00; PH off", "sunrise-(sunset+01:00)", "2026 Dec 24-2027 Jan 02 10:00+", "week 01-53/2 Su[-1]"),
    *('easter -2 days 00:00-48:00 "ask"', "Feb 29 +Mo 10:00-12:00/30", "1900-9999/2 Mo[1] +3 days 22:00-02:00"),
)
RULES = (
    "FREQ=DAILY;INTERVAL=0",
    "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30",
    "FREQ=DAILY;BYSETPOS=2;COUNT=-1",
    "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=28",
    "FREQ=WEEKLY;INTERVAL=2;COUNT=3",
    "FREQ=MONTHLY;BYDAY=MO;BYSETPOS=1",
)
TABLES = {
    "a.csv": 'id,name,lat,lon,start,hours\n1,Café,60.17,24.94,2026-01-01,24/7\n2,Bar,"60°10\'N","24°56\'E",1.2.2026,\n',
    "b.csv": 'name;geometry;address\nCafé;POINT (24.94 60.17);Katu 5\nPark;"POLYGON ((24 60, 25 60, 25 61, 24 60))";\n',
    "c.csv": "name,x,y\nCafé,385000.5,6672000\nBar,385100,6672100\n",
    "d.kml": "<kml><Placemark><name>A</name><Point><coordinates>24.9,60.1,0</coordinates></Point></Placemark></kml>",
}
_ITEM = re.compile(r"<(item|entry|url|trkpt|info|area)\b.*?</\1>|BEGIN:VEVENT.*?END:VEVENT", re.S)
_VALUE = re.compile(r'(?<=>)\s*+[^<>]++(?=</)|(?<==")[^"]+|(?<=[A-Z]:)[^\r\n<]+')
Files = dict[str, bytes]


@cache
def samples(pattern: str) -> list[str]:
    """Each with its first few items, so that a change is likely to hit something that is read."""
    paths = sorted(filter(lambda path: path.is_file() and path.suffix != ".gz", SAMPLES.glob(pattern)))
    return [text for path in paths if len(text := _abridged(path.read_text(errors="replace"))) < LONGEST_SAMPLE]


def _abridged(text: str) -> str:
    def cut(content: Any) -> Any:
        if isinstance(content, dict):
            return {key: each if key == "coordinates" else cut(each) for key, each in content.items()}
        return list(map(cut, content[:ITEMS_KEPT])) if isinstance(content, list) else content

    with suppress(ValueError):
        return json.dumps(cut(json.loads(text)))
    items = list(_ITEM.finditer(text))
    return text[: items[ITEMS_KEPT].start()] + text[items[-1].end() :] if len(items) > ITEMS_KEPT else text


def damaged(random: Random, text: str) -> bytes:
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            return odd.as_json(odd.spoilt(random, odd.spoilt(random, json.loads(text))))
    if random.random() < 0.3:
        smear = odd.text(random)[:100]
        return odd.as_bytes(_VALUE.sub(lambda found: random.choice((smear, found[0] + smear, *[found[0]] * 6)), text))
    for _ in range(3):
        if values := list(_VALUE.finditer(text)):
            start, end = random.choice(values).span()
            text = text[:start] + odd.garbled(random, text[start:end]) + text[end:]
    return odd.as_bytes(odd.garbled(random, text, random.randrange(2)))


def _one_of(pattern: str) -> Callable[[Random], bytes]:
    return lambda random: damaged(random, random.choice(samples(pattern)))


def _calendar(random: Random) -> bytes:
    rule = f"RRULE:{odd.garbled(random, random.choice(RULES), random.randrange(2))}\nEND:VEVENT"
    return damaged(random, random.choice(samples("feeds/ical/*")).replace("END:VEVENT", rule, random.randrange(2)))


def _load(world: World, address: str, kind: str | None = None) -> None:
    try:
        running.load(address, "fuzzed", Wishes(type=kind, visibility="public"))
        world.look_at("fuzzed")
    finally:
        with suppress(Refusal):
            remove("fuzzed")


def _load_feed(world: World, content: bytes) -> None:
    with suppress(Refusal):
        resources_in(content, URL, Description("An engine", URL), 2, must_be_placed=False)
    document = reading.read(content)
    if not (document.links or document.feeds):  # which a load would fetch
        (path := world.folder / "feed").write_bytes(content)
        _load(world, str(path), "feed")


def _gbfs(random: Random) -> Files:
    folder = random.choice(("oslo", "spec-v3.0"))
    texts = {name: samples(f"feeds/gbfs/{folder}/{name}*")[0] for name in ("station_information", "station_status")}
    chosen = random.choice(list(texts))
    return {f"{name}.json": damaged(random, text) if name == chosen else text.encode() for name, text in texts.items()}


def _load_gbfs(world: World, files: Files) -> None:
    world.publisher.files = files
    _load(world, f"{world.publisher.url}station_status.json", "gbfs")


@cache
def _gtfs() -> dict[str, str]:
    with zipfile.ZipFile(SAMPLES / "formats/gtfs-caltrain.zip") as archive:
        names = ("stops.txt", "routes.txt", "trips.txt", "stop_times.txt")
        return {name: "\n".join(archive.read(name).decode().splitlines()[:3]) for name in names}


def _table(random: Random) -> Files:
    if random.random() < 0.1:
        return {
            "a.json": odd.as_json(odd.spoilt(random, [{"id": 1, "name": "Café", "at": {"lat": 60.1, "lon": 24.9}}] * 2))
        }
    if random.random() < 0.2:
        feature = {"type": "Feature", "geometry": odd.geometry(random), "properties": {"name": "Café", "id": 1}}
        return {
            "a.geojson": odd.as_json({"type": "FeatureCollection", "features": [feature, odd.spoilt(random, feature)]})
        }
    files = _gtfs() if random.random() < 0.3 else dict([random.choice(list(TABLES.items()))])
    return {name: odd.as_bytes(odd.garbled(random, text, random.randint(1, 2))) for name, text in files.items()}


def _load_table(world: World, files: Files) -> None:
    name, content = next(iter(files.items()))
    if len(files) > 1:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for each in files.items():
                archive.writestr(*each)
        name, content = "gtfs.zip", packed.getvalue()
    (path := world.folder / name).write_bytes(content)
    _load(world, str(path))


def _addresses(random: Random) -> str:
    return odd.garbled(
        random, random.choice(("\n", " ", " | ")).join(random.sample(ADDRESSES, 2)), random.randint(1, 4)
    )


def _page(random: Random) -> bytes:
    if random.random() < 0.3:
        return odd.as_bytes(f"<main><h1>Offices</h1><ul>{''.join(f'<li>{_addresses(random)}' for _ in range(3))}")
    text = random.choice(samples("pages/schema-org/spec-examples/*"))
    content = damaged(random, text)
    return b'<script type="application/ld+json">%s</script>' % content if text.startswith(("{", "[")) else content


def _extractor() -> Extractor:
    return Extractor(Source.objects.get(name="fuzzing"), Home())


def _read_text(world: World, text: str) -> None:
    text = odd.as_bytes(text).decode(errors="replace")  # as a document's reader gives it
    for record in _extractor().records_in_text(text, "Offices", URL, "en"):
        decode(encode(record))


def _read_page(world: World, content: bytes) -> None:
    markup = content.decode(errors="replace")
    web_pages.read(URL, markup, URL, set())
    for record in _extractor().records(parse_html(markup), URL, "en"):
        decode(encode(record))


def _site_file(random: Random) -> bytes:
    robots_file = f"User-agent: *\nCrawl-delay: 5\nDisallow: /a*/%41$\nSitemap: {URL}a.xml?b=1;c=2"
    return damaged(random, random.choice([robots_file, *samples("pages/sitemaps/*")]))


def _read_site_file(world: World, content: bytes) -> None:
    robots.Rules(robots.text_of(200, content)).allow(URL)
    for link in sitemaps.read(content, URL):
        with suppress(ValueError):
            urls.shape_of(urls.address_of(link.url).key)


def _hours(random: Random) -> tuple[str, list[float]]:
    return odd.garbled(random, "; ".join(random.sample(HOURS, 2)), random.randint(0, 2)), odd.position(random)


def _read_hours(world: World, case: tuple[str, list[float]]) -> None:
    text, (lon, lat) = case
    tags = {"opening_hours": odd.as_bytes(text).decode(errors="replace")}
    record = Record(
        "1", "place", tags=tags, locations=(Location(max(-180, min(lon, 180)), lat),), time_zone="Asia/Tokyo"
    )
    for year in (1901, 2026, 8999):
        hours.opening_at(record, at := datetime(year, 12, 30, tzinfo=UTC))
        week.week_of(record, at)


TARGETS = [
    Target("CAP", _one_of("feeds/cap/*"), _load_feed, 400),
    Target("other feeds", _one_of("feeds/ge*/**/*"), _load_feed, 400),
    Target("calendars", _calendar, _load_feed, 200),
    Target("GBFS", _gbfs, _load_gbfs, 200),
    Target("tables and GTFS", _table, _load_table, 400),
    Target("addresses in text", _addresses, _read_text, 1_000),
    Target("pages", _page, _read_page, 1_000),
    Target("sitemaps and robots.txt", _site_file, _read_site_file, 500),
    Target("opening hours", _hours, _read_hours, 1_000),
]
