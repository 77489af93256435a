"""A PostgreSQL cluster of the benchmark's own, set up so that all its data stays in memory."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from signal import SIGINT

from benchmarks.peers.hosting import LOOPBACK, UNPRIVILEGED, free_port, hand_over, program, server

USER = "benchmark"
SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "shared_buffers": "2GB",
    "work_mem": "50MB",
    "maintenance_work_mem": "1GB",
    "max_wal_size": "4GB",
    "random_page_cost": "1.1",
    "jit": "off",  # like the next, it takes longer to start than these queries take to run
    "max_parallel_workers_per_gather": "0",
    "fsync": "off",
}


@contextmanager
def running(folder: Path, **changed: str) -> Iterator[int]:
    """Gives its port."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    initdb, postgres, is_ready = (
        program(name, "postgresql", programs) for name in ("initdb", "postgres", "pg_isready")
    )
    if not (folder / "PG_VERSION").exists():
        hand_over(folder)
        creating = [initdb, "--auth=trust", f"--username={USER}", "--encoding=UTF8", "--locale=C.UTF-8", str(folder)]
        subprocess.run(creating, user=UNPRIVILEGED, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    port = free_port()

    def answers() -> bool:
        return subprocess.call([is_ready, "--quiet", "-h", LOOPBACK, "-p", str(port)]) == 0

    options = (f"--{name}={value}" for name, value in (SETTINGS | changed).items())
    command = [postgres, "-D", str(folder), "-p", str(port), *options]
    with server(command, answers, folder.with_suffix(".log"), SIGINT, user=UNPRIVILEGED, cwd=folder):
        yield port
