"""The generated places in OpenSearch, from conda-forge, as one shard with one segment."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import msgspec

from benchmarks import generated
from benchmarks.asking import WANTED, Ask, Engine
from benchmarks.client import Connection
from benchmarks.peers.hosting import LOOPBACK, UNPRIVILEGED, free_port, hand_over, once, program, server
from benchmarks.running import warm
from server.common.batches import batches

VERSION = "2.19.1"
HEAP = "2g"
BULK_SIZE = 10_000
INDEX = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1},
    "mappings": {
        "properties": {
            "name": {"type": "text", "index_prefixes": {"min_chars": 1, "max_chars": 3}},
            "tag": {"type": "keyword"},
            "position": {"type": "geo_point"},
        }
    },
}


@contextmanager
def engine(folder: Path, count: int) -> Iterator[Engine]:
    package, data, port = folder / "opensearch-package", folder / f"opensearch-{count}", free_port()
    home, address = package / "libexec/opensearch", f"http://{LOOPBACK}:{port}/"
    once(package.with_suffix(".installed"), lambda: _install(package, home))
    hand_over(data)
    settings = {
        "discovery.type": "single-node",
        "network.host": LOOPBACK,
        "http.port": port,
        "transport.port": free_port(),
        "path.data": data,
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    java = Path(program("java", "Java 17 or later")).resolve().parents[1]
    environment = {**os.environ, "JAVA_HOME": str(java), "OPENSEARCH_JAVA_OPTS": f"-Xms{HEAP} -Xmx{HEAP}"}
    command = [str(home / "bin/opensearch"), *(f"-E{name}={value}" for name, value in settings.items())]
    with httpx.Client(base_url=address, timeout=None, trust_env=False) as client:

        def answers() -> bool:
            with suppress(httpx.TransportError):
                return client.get("_cluster/health?wait_for_status=green").is_success
            return False

        with server(command, answers, data.with_suffix(".log"), env=environment, user=UNPRIVILEGED, cwd=home):
            once(data.with_suffix(".loaded"), lambda: _load(client, count))
            warm(data)
            with closing(Connection(address)) as connection:
                yield lambda ask: _nearest(connection, ask)


def _install(package: Path, home: Path) -> None:
    """The package alone, as conda-forge has no Java to go with it on some processors."""
    micromamba = program("micromamba", "conda-forge")
    found = subprocess.check_output([micromamba, "search", "--json", "-c", "conda-forge", f"opensearch={VERSION}"])
    url = json.loads(found)["result"]["pkgs"][0]["url"]
    subprocess.run([micromamba, "create", "--yes", "--always-copy", "-p", package, url], stdout=sys.stderr, check=True)
    (home / "plugins").mkdir(exist_ok=True)
    hand_over(package)


def _load(client: httpx.Client, count: int) -> None:
    client.delete("places")
    client.put("places", json=INDEX).raise_for_status()
    for batch in batches(generated.numbered(count), BULK_SIZE):
        lines = [
            line
            for number, place in batch
            for line in ({"index": {"_id": number}}, {"name": place.name, "tag": place.tag, "position": place.position})
        ]
        body, headers = msgspec.json.Encoder().encode_lines(lines), {"Content-Type": "application/x-ndjson"}
        if client.post("places/_bulk?filter_path=errors", content=body, headers=headers).json()["errors"]:
            sys.exit("OpenSearch refused some places.")
    for step in ("_refresh", "_forcemerge?max_num_segments=1", "_refresh", "_flush"):
        client.post(f"places/{step}").raise_for_status()


def _nearest(connection: Connection, ask: Ask) -> list[int]:
    """A score for nearness lets it skip what is far, where sorting by distance would measure every match."""
    given = [("term", "tag", ask.tag), ("term", "name", ask.word), ("prefix", "name", ask.prefix)]
    nearness = {"distance_feature": {"field": "position", "origin": ask.near, "pivot": "10km"}}
    query = {"bool": {"must": nearness, "filter": [{test: {field: value}} for test, field, value in given if value]}}
    body = msgspec.json.encode({"size": WANTED, "track_total_hits": False, "query": query})
    return [int(hit["_id"]) for hit in msgspec.json.decode(connection.ask("places/_search", body).body)["hits"]["hits"]]
