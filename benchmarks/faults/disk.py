import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.faults.rig import Rig
from benchmarks.figures import Figure
from benchmarks.supervised import seconds_until
from fixtures import DEMO_EXTRACT

FULL = "The disk is full"
REFUSALS = 30
MEGABYTE = 1_000_000


@contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    (mount := folder / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=250m", "tmpfs", mount], check=False).returncode:
        sys.exit("This benchmark mounts a small disk. Run it as root, or under `unshare --map-root-user --mount`.")
    try:
        yield mount
    finally:
        subprocess.run(["umount", "--lazy", mount], check=True)


def disk(rig: Rig) -> Iterator[Figure]:
    server, backup = rig.server, rig.server.data.with_name("backup.zip")
    server.run("backup", backup)
    with _filled(rig):
        rig.expect(seconds_until(lambda: rig.traffic.failures[503] >= REFUSALS) < float("inf"), "no write was refused")
        rig.expect(FULL in rig.traffic.last_refusal, f"a client was told: {rig.traffic.last_refusal}")
        rig.expect(rig.searches_work(), "search stopped on a full disk")
        rig.expect_refusal(FULL, "health")
        rig.site.change()
        rig.expect_refusal(FULL, "source", "run", "site")
        rig.expect_refusal(FULL, "load", DEMO_EXTRACT, "--name=twin")
        yield Figure("Lines logged of the full disk", len(server.logged(FULL)), "", len(server.processes()), 1)
    yield rig.recovery("A full disk, from when space is freed")

    earlier = backup.read_bytes()
    with _filled(rig, but=3 * MEGABYTE):
        rig.expect_refusal(FULL, "backup", backup)
        rig.expect(backup.read_bytes() == earlier, "a failed backup replaced the earlier one")
    for room in (3, 15):
        with _filled(rig, but=room * MEGABYTE):
            rig.expect_refusal(FULL, "load", DEMO_EXTRACT, "--name=twin", "--visibility=private")
    server.run("load", DEMO_EXTRACT, "--name=twin", "--visibility=private")
    server.run("source", "remove", "twin")
    yield rig.recovery("A disk that fills during a backup or a load")

    visits, crawl = rig.site.visits, server.begin("source", "run", "site", "--force")
    seconds_until(lambda: rig.site.visits > visits + 5)
    with _filled(rig):
        said = crawl.communicate()[0]
        rig.expect("Traceback" not in said and (FULL in said or not crawl.returncode), f"a crawl said:\n{said}")
    server.run("source", "run", "site")
    yield rig.recovery("A disk that fills during a crawl")

    server.stop()
    with _filled(rig):
        rig.expect_refusal(FULL, "serve", "--port=0")
    yield rig.recovery("A start on a full disk, from when space is freed", server.start())


@contextmanager
def _filled(rig: Rig, but: int = 0) -> Iterator[None]:
    filler = rig.server.data.with_name("filler")
    with filler.open("wb") as file:
        while (free := shutil.disk_usage(filler).free) > but:  # the server writes too
            os.posix_fallocate(file.fileno(), filler.stat().st_size, max((free - but) // 2, 1))
    try:
        yield
    finally:
        filler.unlink()
