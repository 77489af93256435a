"""Starts short-lived processes from a fork server, as importing the libraries would be most of their time.

Each still imports Hereabouts itself and reads its own settings. Servers, and all that they start, begin from nothing.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.support.preloaded"])


def fork_instead_of_spawning():
    """For the processes that fetch a crawl's pages or draw a map for a test in this process."""
    real = multiprocessing.get_context
    multiprocessing.get_context = lambda method=None: FORKS if method == "spawn" else real(method)


def run_command(arguments, environment, folder, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = FORKS.Process(target=_be_command, args=(arguments, environment, folder, outputs), name="MainProcess")
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in outputs))


def _be_command(arguments, environment, folder, outputs):
    for number, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["hereabouts", *arguments]
    from server.config.cli import main

    main()
