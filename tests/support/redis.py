"""A real Redis on loopback, which keeps nothing over a restart."""

import shutil
import subprocess
from contextlib import contextmanager

from tests.support.installation import free_port, is_listening, wait_until
from tests.support.missing import missing


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(self._is_listening)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _is_listening(self):
        assert self.process.poll() is None
        return is_listening(self.port)


@contextmanager
def running_redis():
    if not shutil.which("redis-server"):
        missing("Redis is not installed.")
    server = Redis()
    server.start()
    try:
        yield server
    finally:
        server.stop()
