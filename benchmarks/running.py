"""Runs the real command, as a user would."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

import psutil

COMMAND = Path(sys.executable).with_name("hereabouts")
SAMPLES = Path(__file__).parents[2] / "shared/data"
LIECHTENSTEIN = SAMPLES / "osm/liechtenstein-2024.osm.pbf"


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the resident memory of the command and all its processes together


def environment(data: Path) -> dict[str, str]:
    return {**os.environ, "HEREABOUTS_DATA": str(data), "HEREABOUTS_PRIVATE_HOSTS": "127.0.0.1"}


def run(data: Path, *arguments: str | Path) -> Cost:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([COMMAND, *arguments], env=environment(data), stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"`hereabouts {arguments[0]}` failed.")
    return Cost(time.perf_counter() - started, peak / 1e6)


def new_users_token(data: Path) -> str:
    said = subprocess.check_output([COMMAND, "user", "add", "someone", "--json"], env=environment(data))
    return str(json.loads(said)["token"])


def warm(folder: Path) -> None:
    """Puts its files in the system's cache, where those of a server in use are."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass


@contextmanager
def serving(data: Path, *options: str) -> Iterator[str]:
    """Gives the server's address once it has printed it."""
    with server_process(environment(data), *options) as (address, _):
        yield address


@contextmanager
def server_process(
    settings: dict[str, str], *options: str, prepare: Callable[[], None] | None = None
) -> Iterator[tuple[str, int]]:
    command = [str(COMMAND), "serve", "--port", "0", *options]
    with subprocess.Popen(command, env=settings, stdout=PIPE, stderr=DEVNULL, text=True, preexec_fn=prepare) as server:
        try:
            said = (word for line in server.stdout or () for word in line.split())
            yield next(word for word in said if word.startswith("http://")), server.pid
        finally:
            server.terminate()
