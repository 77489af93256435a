"""Two web servers, two workers, two OpenSearch nodes, PostgreSQL and Redis, any of which a test can kill."""

from contextlib import ExitStack, contextmanager, suppress

import psutil
import psycopg

from tests.support.installation import Installation, free_port
from tests.support.opensearch import running_cluster
from tests.support.parts import Parts
from tests.support.postgres import running_postgres
from tests.support.redis import running_redis


class Machine:
    """It has a data folder of its own, and is a worker unless it has a port."""

    def __init__(self, installation, port=None):
        self.installation, self._port, self._stack = installation, port, ExitStack()

    def start(self):
        if self._port:
            self.server = self._stack.enter_context(self.installation.serve("--no-demo", "--web-only", port=self._port))
            self._process = self.server.process
        else:
            self._process = self._stack.enter_context(self.installation.worker())

    def kill(self):
        with suppress(AttributeError, psutil.NoSuchProcess):
            parent = psutil.Process(self._process.pid)
            for process in [parent, *parent.children(recursive=True)]:
                process.kill()
        self._stack.close()


class Cluster:
    def __init__(self, folder, postgres, redis, opensearch):
        self.postgres, self.redis, self.opensearch = postgres, redis, opensearch
        self.installation = Installation(folder / "data", parts=Parts(postgres.url, redis.url, opensearch.url))
        self.installation.environment |= {"HEREABOUTS_WORKERS": "1", "HEREABOUTS_PRIVATE_HOSTS": "127.0.0.1"}
        others = [self.installation.on_another_machine(folder / f"machine{number}") for number in range(4)]
        self.web, self.workers = [Machine(each, free_port()) for each in others[:2]], list(map(Machine, others[2:]))

    def waiting(self):
        """Rows in all the queues."""
        tables = ("tracking_report", "catalog_change", "alerts_delivery")
        with psycopg.connect(self.installation.environment["HEREABOUTS_DATABASE_URL"]) as database:
            counts = " + ".join(f"(SELECT count(*) FROM {table})" for table in tables)
            return database.execute(f"SELECT {counts}").fetchone()[0]


@contextmanager
def whole_cluster(folder):
    with ExitStack() as stack:
        servers = map(stack.enter_context, (running_postgres(), running_redis(), running_cluster(nodes=2)))
        cluster = Cluster(folder, *servers)
        for machine in (*cluster.web, *cluster.workers):
            stack.callback(machine.kill)
            machine.start()
        yield cluster
