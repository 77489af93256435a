"""The nearest ten of two million places, asked of PostGIS, of OpenSearch and of each of our layers."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import msgspec

from benchmarks import generated
from benchmarks.asking import QUERIES, TYPES, Ask, Run, measured_asks, runs_of
from benchmarks.client import Connection
from benchmarks.figures import Figure
from benchmarks.nearest import runs_in_process
from benchmarks.peers import opensearch, postgis
from benchmarks.peers.chart import Panel
from benchmarks.peers.truth import Expected, Truth
from benchmarks.running import serving
from benchmarks.scale import LARGE, loaded

JAVA_WARM_UP = 1_000  # of each type, as it compiles while it runs
# The peers neither read a text nor rank, so the first is their like, and the target is for that.
INDEX, SEARCH, OVER_HTTP = "Our index, in process", "Our ranked search, in process", "Our ranked search, over HTTP"
POSTGIS, OPENSEARCH = "PostGIS, over TCP", "OpenSearch, over HTTP"


def indexes(folder: Path) -> Generator[Figure, None, Panel]:
    data = yield from loaded(folder, LARGE)
    with serving(data) as address, closing(Connection(address)) as connection:  # first, as it prepares the encoder
        over_http = runs_of(lambda ask: _search(connection, ask))
    ours = {INDEX: runs_in_process(data, "records"), SEARCH: runs_in_process(data, "search"), OVER_HTTP: over_http}
    with postgis.engine(folder, LARGE) as engine:
        theirs = {POSTGIS: runs_of(engine)}
    with opensearch.engine(folder, LARGE) as engine:
        theirs[OPENSEARCH] = runs_of(engine, JAVA_WARM_UP)

    truth = Truth.kept_in(folder, LARGE)
    for query_type in TYPES:
        expected = list(map(truth.expected, measured_asks(query_type)))
        for name, runs in (ours | theirs).items():
            run, is_ranked = runs[query_type], name in (SEARCH, OVER_HTTP)
            right = sum(map(Expected.is_relevant if is_ranked else Expected.is_nearest, expected, run.answers))
            yield from (Figure(f"{name}, {query_type}: p{share}", run.percentile(share), "ms") for share in (50, 99))
            yield Figure(f"{name}, {query_type}: right", 100 * right / QUERIES, "%", at_least=95 if is_ranked else 99.9)
    our_tails, their_tails = ({name: _tails(runs) for name, runs in side.items()} for side in (ours, theirs))
    for name, own in our_tails.items():
        for peer, other in their_tails.items():
            share, title = max(own.values()) / max(other.values()), f"{name}: worst p99 to {peer.partition(',')[0]}'s"
            yield Figure(title, share, "times", 0.5 if name == INDEX else None)
    subtitle = f"{LARGE:,} places. The peers do not rank. Less is better."
    return Panel("The nearest ten: p99 in milliseconds", subtitle, our_tails, their_tails, 1)


def _search(connection: Connection, ask: Ask) -> list[int]:
    features = msgspec.json.decode(connection.ask(ask.path).body)["features"]
    return [generated.number_of(feature["properties"]["source_id"]) for feature in features]


def _tails(runs: dict[str, Run]) -> dict[str, float]:
    return {query_type: run.percentile(99) for query_type, run in runs.items()}
