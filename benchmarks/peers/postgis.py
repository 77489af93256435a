"""The generated places in PostGIS, with GiST for positions and kinds, and GIN for words."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from benchmarks import generated
from benchmarks.asking import WANTED, Ask, Engine
from benchmarks.peers import postgres
from benchmarks.peers.hosting import LOOPBACK, once

STAGING = """
CREATE EXTENSION IF NOT EXISTS postgis;
DROP TABLE IF EXISTS places;
CREATE TEMPORARY TABLE staged (id integer, name text, tag text, lon float, lat float);
"""
# Neighbours share pages, and the planner knows as much about the words as it can.
INDEXING = """
CREATE TABLE places AS
    SELECT id, name, tag, to_tsvector('simple', name) AS words, ST_Point(lon, lat, 4326)::geography AS position
    FROM staged ORDER BY ST_Point(lon, lat);
CREATE INDEX ON places USING gist (position);
CREATE INDEX ON places USING gin (words);
ALTER TABLE places ALTER words SET STATISTICS 1000;
"""


@contextmanager
def engine(folder: Path, count: int) -> Iterator[Engine]:
    cluster = folder / f"postgis-{count}"
    with (
        postgres.running(cluster) as port,
        psycopg.connect(host=LOOPBACK, port=port, user=postgres.USER, dbname="postgres", autocommit=True) as database,
    ):
        once(cluster.with_suffix(".loaded"), lambda: _load(database, count))
        database.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
        database.execute("SELECT pg_prewarm(oid) FROM pg_class WHERE relname LIKE 'places%'")
        yield lambda ask: _nearest(database, ask)


def _load(database: psycopg.Connection[Any], count: int) -> None:
    database.execute(STAGING)
    with database.cursor().copy("COPY staged FROM STDIN") as copy:
        for number, place in generated.numbered(count):
            copy.write_row((number, place.name, place.tag, *place.position))
    database.execute(INDEXING)
    for tag in generated.KINDS:
        database.execute(f"CREATE INDEX ON places USING gist (position) WHERE tag = '{tag}'")
    database.execute("VACUUM ANALYZE places")


def _nearest(database: psycopg.Connection[Any], ask: Ask) -> list[int]:
    """Planned anew each time, as a rare word needs another plan than a common one."""
    words = ask.word or (ask.prefix and f"{ask.prefix}:*")
    conditions = ["tag = %(tag)s"] * bool(ask.tag) + ["words @@ to_tsquery('simple', %(words)s)"] * bool(words)
    query = (
        f"SELECT id, name, tag, position FROM places WHERE {' AND '.join(conditions)}"
        f" ORDER BY position <-> ST_Point(%(lon)s, %(lat)s, 4326)::geography LIMIT {WANTED}"
    )
    found = database.execute(query, {"tag": ask.tag, "words": words, **ask.near._asdict()}, prepare=False)
    return [number for number, *_ in found]
