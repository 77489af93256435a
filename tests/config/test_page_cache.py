import subprocess
import sys

from server.common.page_cache import LARGE_KILOBYTES, SMALL_KILOBYTES
from tests.support.installation import Installation
from tests.support.parts import EMBEDDED

IN_A_WEB_PROCESS = """
from server.config import asgi
from django.db import connection
from server.index.current import current_index

def show():
    for database in (connection.cursor(), current_index()._database):
        print(-database.execute("PRAGMA cache_size").fetchone()[0])

asgi._lane.prepare(show)
asgi._django.executor.submit(show).result()
"""


def test_only_the_thread_that_searches_has_large_caches(tmp_path):
    installation = Installation(tmp_path / "data", EMBEDDED)
    installation.run("reindex")
    said = subprocess.check_output([sys.executable, "-c", IN_A_WEB_PROCESS], env=installation.environment)
    assert list(map(int, said.split())) == [LARGE_KILOBYTES] * 2 + [SMALL_KILOBYTES] * 2
