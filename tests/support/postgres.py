"""A real PostgreSQL on loopback. Ask the fixture `postgres` for a `new_database()`."""

import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from tests.support.installation import AS_ANOTHER, free_port, wait_until
from tests.support.missing import missing

USER = "keeper"
PASSWORD = "s3cr@t/w#rd:zq"  # with what an address would have to escape
_MEMORY = Path("/dev/shm")


class Database:
    def __init__(self, port, name):
        self.port, self.name = port, name
        self.bare_url = f"postgresql://{USER}@127.0.0.1:{port}/{name}"
        self.url = self.bare_url.replace("@", f":{quote(PASSWORD, safe='')}@")

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def execute(self, script):
        with self.connect() as connection:
            cursor = connection.execute(script)
            return cursor.fetchall() if cursor.description else None


class Postgres:
    def __init__(self, programs, folder):
        self.programs, self._folder, self._numbers, self.port = programs, folder, count(1), free_port()
        self.url = Database(self.port, "postgres").url
        (folder / "password").write_text(PASSWORD)
        if AS_ANOTHER:
            for path in (folder, folder / "password"):
                shutil.chown(path, AS_ANOTHER["user"])
        settings = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        command = [programs / "initdb", "--no-sync", *settings, "data"]
        subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **AS_ANOTHER)

    def new_database(self):
        name = f"town{next(self._numbers)}"
        Database(self.port, "postgres").execute(f"CREATE DATABASE {name}")
        return Database(self.port, name)

    def start(self):
        log = self._folder / "log"
        options = ["-F", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "300"]
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [self.programs / "postgres", "-D", "data", *options], cwd=self._folder, stderr=output, **AS_ANOTHER
            )

        def is_ready():
            assert self._process.poll() is None, log.read_text()
            return "ready to accept connections" in log.read_text()

        wait_until(is_ready)

    def stop(self):
        """As in a crash: it waits for nobody, and the next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(60)


@contextmanager
def running_postgres():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        missing("PostgreSQL is not installed.")
    # Not in pytest's own folder, which another user cannot enter. On a disk, its many files are slow to delete.
    memory = _MEMORY if _MEMORY.is_dir() and shutil.disk_usage(_MEMORY).free > 10**9 else None
    with tempfile.TemporaryDirectory(prefix="hereabouts-postgres-", dir=memory) as folder:
        server = Postgres(Path(found).resolve().parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server
