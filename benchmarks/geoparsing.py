"""How well and how fast a default installation finds the places in labelled news articles.

A corpus's first, third, fifth… articles were used for tuning. The others were held out, and only those have targets.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import psutil
import shapely.geometry

from benchmarks.checks import needs
from benchmarks.figures import Figure
from benchmarks.running import SAMPLES, serving
from server.geo.box import Point
from server.geo.geodesic import distance
from server.geo.location import Location

CORPORA = {"LGL": ("geoparsing-lgl.jsonl", 0.60), "GeoWebNews": ("geoparsing-geowebnews.jsonl", 0.63)}
MOST_CHARACTERS_OFF, MOST_METRES_OFF = 10, 161_000
SURE = 0.9
Json = dict[str, Any]


def geoparsing(folder: Path) -> Iterator[Figure]:
    needs(SAMPLES / "text")
    data = folder / "geoparsing"
    with serving(data):
        pass  # a first start's own work is not what is measured here
    with serving(data) as address, httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        for corpus, (file, target) in CORPORA.items():
            articles = [json.loads(line) for line in (SAMPLES / "text" / file).read_bytes().splitlines()]
            started = _server_seconds()
            replies = [
                client.post("api/v1/geoparse", json={"text": article["text"]}).raise_for_status().json()
                for article in articles
            ]
            speed = len(articles) / (_server_seconds() - started)
            judged = list(zip(articles, replies, strict=True))
            yield from _accuracy(f"{corpus}, tuning half", judged[0::2], None)
            yield from _accuracy(f"{corpus}, held out", judged[1::2], target)
            yield Figure(f"{corpus}: articles in a second of the server's CPU", speed, "", at_least=20)
        largest = max(process.memory_info().rss for process in psutil.Process().children(recursive=True))
        yield Figure("Largest server process afterwards", largest / 1e6, "MB", 300)


def _server_seconds() -> float:
    return sum(sum(process.cpu_times()[:2]) for process in psutil.Process().children(recursive=True))


def _accuracy(title: str, judged: list[tuple[Json, Json]], target: float | None) -> Iterator[Figure]:
    verdicts = [each for article, reply in judged for each in verdicts_on(reply["features"], article["places"])]
    right, labelled = sum(is_right for is_right, _ in verdicts), sum(len(article["places"]) for article, _ in judged)
    yield Figure(f"{title}: F1", 2 * right / (len(verdicts) + labelled), "", at_least=target)
    if target:
        yield Figure(f"{title}: precision", right / len(verdicts), "")
        yield Figure(f"{title}: recall", right / labelled, "")
        sure = [is_right for is_right, confidence in verdicts if confidence >= SURE]
        yield Figure(f"{title}: precision at confidence ≥ {SURE}", sum(sure) / len(sure), "")
        placed = [_is_at_a_label(reply["focus"][0], article["places"]) for article, reply in judged if reply["focus"]]
        yield Figure(f"{title}: articles with a focus", 100 * len(placed) / len(judged), "%")
        yield Figure(f"{title}: focus at a labelled place", 100 * sum(placed) / len(placed), "%")


def verdicts_on(features: list[Json], labels: list[Json]) -> Iterator[tuple[bool, float]]:
    """Whether each feature is right, and its confidence. Both ends of the span count, and a label counts once."""
    unmatched = list(labels)
    for feature in features:
        found, point = feature["properties"], Point(*feature["geometry"]["coordinates"])
        matches = [
            label
            for label in unmatched
            if all(abs(found[end] - label[end]) <= MOST_CHARACTERS_OFF for end in ("start", "end"))
            and distance(point, Point(label["lon"], label["lat"])) <= MOST_METRES_OFF
        ]
        if matches:
            unmatched.remove(matches[0])
        yield bool(matches), found["confidence"]


def _is_at_a_label(focus: Json, labels: list[Json]) -> bool:
    """The corpora do not say what an article is about, so this only shows how often a focus is surely wrong."""
    return any(
        location.distance_from(Point(label["lon"], label["lat"])) <= MOST_METRES_OFF
        for location in Location.of(shapely.geometry.shape(focus["geometry"]))
        for label in labels
    )
