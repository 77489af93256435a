"""What it takes to run another project's server on loopback, for as long as it is needed."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from signal import SIGTERM, Signals
from typing import Any

LOOPBACK = "127.0.0.1"
LONGEST_START_SECONDS = 600
# Neither PostgreSQL nor OpenSearch runs as root.
UNPRIVILEGED = "nobody" if os.getuid() == 0 else None


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def program(name: str, package: str, folder: Path | None = None) -> str:
    return shutil.which(name, path=folder) or sys.exit(f"This benchmark needs `{name}`, from {package}.")


def hand_over(folder: Path) -> None:
    """To the user that the servers run as."""
    folder.mkdir(exist_ok=True)
    if UNPRIVILEGED:
        folder.parent.chmod(0o711)
        for path in (folder, *folder.rglob("*")):
            shutil.chown(path, UNPRIVILEGED)


def once(marker: Path, work: Callable[[], object]) -> None:
    """Unless it was done to the end in a kept folder."""
    if not marker.exists():
        work()
        marker.touch()


@contextmanager
def server(
    command: Sequence[str | Path], is_ready: Callable[[], bool], log: Path, stop: Signals = SIGTERM, **options: Any
) -> Iterator[None]:
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            deadline = time.monotonic() + LONGEST_START_SECONDS
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} did not start:\n{log.read_text()[-2_000:]}")
                time.sleep(0.2)
            yield
        finally:
            process.send_signal(stop)
