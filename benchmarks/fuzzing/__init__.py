"""Generated input for the parsers and the API. The tests try a few cases of each target, and this run many."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.running import SAMPLES, environment

# Generated input may hold any address, so the run has a network of its own with nothing but loopback.
WITHOUT_A_NETWORK = ("unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-")


def fuzzing(folder: Path) -> Iterator[Figure]:
    if not SAMPLES.is_dir():
        sys.exit(f"This benchmark needs {SAMPLES}.")
    if sys.platform != "linux" or subprocess.run([*WITHOUT_A_NETWORK, "true"]).returncode:
        sys.exit("This benchmark needs Linux's `unshare` and `ip`, and the right to make a network namespace.")
    with tempfile.TemporaryDirectory(dir=folder) as data:
        settings = environment(Path(data)) | {"HEREABOUTS_RATE_LIMIT": "off", "HEREABOUTS_ENCODER": "off"}
        command = [*WITHOUT_A_NETWORK, sys.executable, "-m", "benchmarks.fuzzing.long_run"]
        yield from map(Figure._make, json.loads(subprocess.check_output(command, env=settings)))
