"""A real server that can be stopped, killed and started again at one address, with its commands and its log."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.running import COMMAND, environment

PATIENCE_SECONDS = 180


def seconds_until(condition: Callable[[], object]) -> float:
    """Infinite if it never holds."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < PATIENCE_SECONDS:
        with suppress(httpx.TransportError):
            if condition():
                return waited
        time.sleep(0.1)
    return float("inf")


def are_gone(processes: list[psutil.Process]) -> bool:
    def is_gone(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(is_gone, processes))


class Server:
    def __init__(self, data: Path, log: Path, **settings: str) -> None:
        self.data, self.log, self.environment = data, log, environment(data) | settings
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.address = f"http://127.0.0.1:{self._port}/"
        limits = httpx.Limits(keepalive_expiry=2)  # or a request could cross with the server's closing of an idle one
        self.http = httpx.Client(base_url=self.address, trust_env=False, timeout=60, limits=limits)
        self._process: psutil.Popen | None = None
        log.write_text("")

    def start(self) -> float:
        """Returns the seconds until it can search."""
        with self.log.open("a") as log:
            command = [str(COMMAND), "serve", "--no-demo", f"--port={self._port}"]
            self._process = psutil.Popen(command, env=self.environment, stdout=log, stderr=log)
        seconds = seconds_until(lambda: not self.processes() or self.http.get("healthz").is_success)
        if not self.processes():
            raise SystemExit(f"The server did not start:\n{self.log.read_text()[-2_000:]}")
        return seconds

    def stop(self, how: signal.Signals = signal.SIGTERM) -> float:
        """Signals the first process alone, and returns the seconds until all have ended."""
        if processes := self.processes():
            processes[0].send_signal(how)
        seconds = seconds_until(lambda: are_gone(processes))
        if self._process:
            self._process.wait()
        return seconds

    def processes(self) -> list[psutil.Process]:
        is_running = self._process and self._process.poll() is None
        return [self._process, *self._process.children(recursive=True)] if self._process and is_running else []

    def begin(self, *arguments: str | Path) -> psutil.Popen:
        command = [COMMAND, *arguments]
        return psutil.Popen(command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def attempt(self, *arguments: str | Path) -> tuple[bool, str]:
        """Whether the command succeeded, and what it said."""
        process = self.begin(*arguments)
        said = process.communicate()[0]
        return process.returncode == 0, said

    def run(self, *arguments: str | Path) -> str:
        succeeded, said = self.attempt(*arguments)
        if not succeeded:
            raise SystemExit(f"`hereabouts {arguments[0]}` failed:\n{said}")
        return said

    def logged(self, *signs: str) -> list[str]:
        return [line for line in self.log.read_text().splitlines() if any(sign in line for sign in signs)]
