import math
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.faults.rig import STATION, Rig
from benchmarks.figures import Figure
from benchmarks.supervised import Server, seconds_until

ZOOM = 14


def noise(path: Path, start: float, end: float) -> None:
    """Between these shares of the file."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(int(start * size))
        file.write(os.urandom(int((end - start) * size)))


def noise_in(path: Path, table: str, column: str) -> None:
    """Which SQLite itself cannot notice."""
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute(f"UPDATE {table} SET {column} = randomblob(length({column}))")


HARMS: dict[str, Callable[[Path], None]] = {
    "deleted": lambda path: shutil.rmtree(path.parent),
    "emptied": lambda path: os.truncate(path, 0),
    "cut in half": lambda path: os.truncate(path, path.stat().st_size // 2),
    "with noise at its start": partial(noise, start=0, end=0.02),
    "with noise in its middle": partial(noise, start=0.3, end=0.7),
    "with noise in texts' postings": partial(noise_in, table="segment_terms", column="postings"),
}


def index(rig: Rig) -> Iterator[Figure]:
    server = rig.server
    link = next(server.data.glob("index/current-*"))

    def is_replaced(harmed: Path) -> bool:
        rig.searches_work()  # damage is noticed where it is read
        return link.exists() and link.resolve() != harmed

    for is_running in (True, False):
        for title, harm in HARMS.items():
            if not is_running:
                server.stop()
            harm(harmed := link.resolve())
            seconds = 0 if is_running else server.start()
            seconds += seconds_until(partial(is_replaced, harmed))
            yield rig.recovery(f"The index {title}, while {'running' if is_running else 'stopped'}", seconds)


def files(rig: Rig) -> Iterator[Figure]:
    server = rig.server

    def tile() -> bytes | None:
        regions = rig.get("api/v1/map").json()["regions"]
        pattern = next((region["tiles"] for region in regions if region["tiles"]), None)
        x, y = (STATION["lon"] + 180) / 360, (1 - math.asinh(math.tan(math.radians(STATION["lat"]))) / math.pi) / 2
        reply = pattern and rig.get(pattern.format(z=ZOOM, x=int(x * 2**ZOOM), y=int(y * 2**ZOOM)))
        return reply.content if reply and reply.status_code == 200 else None

    rig.expect(usual := tile(), "the city has no tile")
    for title, harm in (
        ("with noise at their start", partial(noise, start=0, end=0.1)),
        ("with noise in their pictures", partial(noise_in, table="tiles", column="tile_data")),
    ):
        harm(next(server.data.glob("tiles/*")))
        yield rig.recovery(f"Tiles {title}", seconds_until(lambda: tile() == usual))

    for title, pattern in (("model", "model/*.onnx"), ("vectors", "*.npy")):
        if not (path := next(server.data.glob(f"encoder/{pattern}"), None)):
            raise SystemExit("This benchmark needs the encoder.")
        server.stop()
        noise(path, 0.5, 0.51)
        server.start()
        told = len(server.logged("`hereabouts reindex` mends it"))
        rig.expect(rig.get("api/v1/search", q="fix a flat tyre somewhere").is_success, "search needs the encoder")
        rig.expect(len(server.logged("`hereabouts reindex` mends it")) == told + 1, "the log is silent on the encoder")
        server.run("reindex")
        yield rig.recovery(f"Noise in the encoder's {title}, from the end of `reindex`")


def catalogue(rig: Rig) -> Iterator[Figure]:
    """What was written after the backup would be lost, so the server is stopped first."""
    server, backup, advice = rig.server, rig.elsewhere / "backup.zip", "hereabouts restore"
    path = server.data / "catalogue.sqlite"
    server.stop()
    server.run("backup", backup)
    noise(path, 0.2, 0.8)
    rig.expect_refusal(advice, "backup", backup)
    rig.expect_refusal(advice, "reindex")
    apart = Server(server.data, rig.elsewhere / "apart.log")  # at an address that no client writes to
    apart.start()
    replies = [apart.http.get("api/v1/search?q=cafe", headers={"Connection": "close"}) for _ in range(20)]
    rig.expect({(each.status_code, advice in each.text) for each in replies} == {(503, True)}, replies[0].text)
    rig.expect(0 < len(apart.logged(advice)) <= len(apart.processes()), apart.log.read_text())
    apart.stop()
    noise(path, 0, 0.01)
    for command in (["serve", "--port=0"], ["health"]):
        rig.expect_refusal(advice, *command)
    server.run("restore", backup, "--force")
    yield rig.recovery("A damaged catalogue, from the end of `restore`", server.start())
