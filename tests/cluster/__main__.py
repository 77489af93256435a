"""Starts the real servers on loopback and runs pytest on them. Without arguments, it is `make test-cluster`."""

import os
import subprocess
import sys

from tests.support.opensearch import running_cluster
from tests.support.parts import Parts
from tests.support.postgres import running_postgres
from tests.support.redis import running_redis

OF_THE_STORE = ("tests/accounts", "tests/alerts", "tests/catalog", "tests/tracking")


def pytest(parts, *arguments):
    command = [sys.executable, "-m", "pytest", "--numprocesses", "2", "--dist", "loadfile", *arguments]
    return subprocess.run(command, env=os.environ | parts.for_tests()).returncode


with running_postgres() as postgres, running_redis() as redis, running_cluster() as opensearch:
    every_part = Parts(postgres.url, redis.url, opensearch.url)
    if sys.argv[1:]:
        sys.exit(pytest(every_part, "-m", "", *sys.argv[1:]))
    sys.exit(max(pytest(every_part._replace(opensearch=""), *OF_THE_STORE), pytest(every_part, "-m", "cluster")))
