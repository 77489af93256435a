"""Nominatim, from PyPI, with the server that its manual recommends."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg

from benchmarks.peers import postgres
from benchmarks.peers.hosting import LOOPBACK, free_port, once, program, server
from benchmarks.peers.questions import KINDS

VERSION = "5.3.3"
PACKAGES = [f"nominatim-db=={VERSION}", f"nominatim-api=={VERSION}", "psycopg[binary]", "falcon"]
SERVER_PACKAGES = ["uvicorn", "uvloop", "httptools"]  # as we have


@contextmanager
def serving(folder: Path, extract: Path, workers: int) -> Iterator[list[str]]:
    """Gives an address for each worker, so that they can be loaded evenly. It installs and imports if need be."""
    programs, project = folder / "nominatim-venv/bin", folder / "nominatim"
    project.mkdir(exist_ok=True)
    once(project / "installed", lambda: _install(programs))
    with postgres.running(folder / "nominatim-postgres") as database_port:
        connection = f"host={LOOPBACK};port={database_port};user={postgres.USER}"
        environment = {
            **os.environ,
            "NOMINATIM_DATABASE_DSN": f"pgsql:dbname=nominatim;{connection}",
            "NOMINATIM_DATABASE_WEBUSER": postgres.USER,
        }

        def command(*arguments: str | Path) -> None:
            subprocess.run(
                [programs / "nominatim", *arguments], env=environment, cwd=project, stdout=sys.stderr, check=True
            )

        def load() -> None:
            program("osm2pgsql", "osm2pgsql")
            with psycopg.connect(connection.replace(";", " "), dbname="postgres", autocommit=True) as database:
                database.execute("DROP DATABASE IF EXISTS nominatim")
            command("import", "--offline", "--osm-file", extract)

        def teach_kinds() -> None:
            lines = [f"{phrase},{key},{value},-,N" for phrase, (key, value) in KINDS.items()]
            (project / "phrases.csv").write_text("\n".join(["phrase,class,type,operator,plural", *lines]))
            command("special-phrases", "--import-from-csv", "phrases.csv")

        once(project / "imported", load)
        once(project / "taught", teach_kinds)
        with ExitStack() as running:
            yield [running.enter_context(_worker(programs, project, environment)) for _ in range(workers)]


@contextmanager
def _worker(programs: Path, project: Path, environment: dict[str, str]) -> Iterator[str]:
    port = free_port()
    address = f"http://{LOOPBACK}:{port}/"

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(f"{address}status", trust_env=False).is_success
        return False

    application = ["--factory", "nominatim_api.server.falcon.server:run_wsgi"]
    command = [str(programs / "uvicorn"), *application, "--host", LOOPBACK, "--port", str(port), "--no-access-log"]
    with server(command, answers, project / "server.log", env=environment, cwd=project):
        yield address


def _install(programs: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", *PACKAGES, *SERVER_PACKAGES], check=True)
