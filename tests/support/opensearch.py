"""A real OpenSearch cluster on loopback. It installs nothing, and finds the package in $OPENSEARCH_HOME."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.installation import AS_ANOTHER, is_listening, wait_until

HOME = Path(os.environ.get("OPENSEARCH_HOME") or Path(__file__).parents[2] / "build/opensearch/libexec/opensearch")
START_SECONDS = 300
# Each of these takes seconds off a start.
QUICK_JAVA = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dlog4j2.disable.jmx=true")
_MODULES = ("transport-netty4",)
_LOGGING = """
appender.console.type = Console
appender.console.name = console
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""


class Node:
    def __init__(self, folder, name, ports, java_options):
        self.name, self.port, self.transport_port = name, next(ports), next(ports)
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings, self.process = {}, None
        self._folder, self._java_options, self._log = folder, java_options, folder / f"{name}.log"

    def start(self, *, wait=True):
        """With the data that it had. Its shards may still be recovering: see `Cluster.wait_until_green`."""
        settings = {
            "node.name": self.name,
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport_port,
            "path.data": self._folder / self.name,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **self.settings,
        }
        command = [
            *("java", *self._java_options, "-Djava.security.manager=allow", "-Djava.locale.providers=SPI,COMPAT"),
            *(f"-D{name}={self._folder}" for name in ("opensearch.path.home", "java.io.tmpdir")),
            *(f"-Dopensearch.path.conf={self._folder}/{self.name}-config", "-Dopensearch.distribution.type=tar"),
            *("-cp", "lib/*", "org.opensearch.bootstrap.OpenSearch"),
            *(f"-E{name}={value}" for name, value in settings.items()),
        ]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **AS_ANOTHER
            )
        if wait:
            self.wait_until_healthy()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def wait_until_healthy(self, **conditions):
        def is_healthy():
            assert self.process.poll() is None, self._log.read_text()
            with suppress(httpx.TransportError):
                asked = {"timeout": "1s", **conditions}
                return httpx.get(f"{self.url}/_cluster/health", params=asked, trust_env=False).is_success

        wait_until(lambda: self._is_listening() and is_healthy(), START_SECONDS)

    def _is_listening(self):
        """Which costs the starting node less of the processor than a request would."""
        assert self.process.poll() is None, self._log.read_text()
        return is_listening(self.port)


class Cluster:
    """`nodes` hold the data. Two of them get a third that only votes, or neither could go on alone."""

    def __init__(self, folder, count, heap, java_options):
        ports, options = iter(_free_ports(2 * count + 2)), (*java_options, f"-Xms{heap}", f"-Xmx{heap}")
        self.nodes = [Node(folder, f"data{number}", ports, options) for number in range(count)]
        self.url = ",".join(node.url for node in self.nodes)  # as HEREABOUTS_OPENSEARCH_URL takes it
        self.members = list(self.nodes)
        if count == 1:
            self.nodes[0].settings["discovery.type"] = "single-node"
            return
        self.members.append(voter := Node(folder, "voter", ports, (*QUICK_JAVA, "-Xmx160m")))
        voter.settings["node.roles"] = "cluster_manager"
        for node in self.members:
            node.settings |= {
                "discovery.seed_hosts": ",".join(f"127.0.0.1:{each.transport_port}" for each in self.members),
                "cluster.initial_cluster_manager_nodes": ",".join(each.name for each in self.members),
            }

    def wait_until_green(self):
        """Until every node has joined and every replica has caught up. Only then may the next node be killed."""
        status = "green" if len(self.nodes) > 1 else "yellow"  # one node has nowhere to put a replica
        for node in self.nodes:
            node.wait_until_healthy(wait_for_status=status, wait_for_nodes=len(self.members))


@contextmanager
def running_cluster(nodes=1, heap="512m", java_options=QUICK_JAVA):
    assert (HOME / "lib").is_dir(), f"OpenSearch is not at {HOME}. `make test-cluster` installs it."
    # Not in pytest's own folder, which another user cannot enter.
    with tempfile.TemporaryDirectory(prefix="hereabouts-opensearch-") as name, ExitStack() as stack:
        cluster = Cluster(Path(name), nodes, heap, java_options)
        _furnish(Path(name), cluster.members)
        for node in cluster.members:
            stack.callback(node.kill)
            node.start(wait=False)
        cluster.wait_until_green()
        yield cluster


def _furnish(folder, nodes):
    """A copy, as the package may lie where the other user cannot read it."""
    for part in ("lib", *(f"modules/{module}" for module in _MODULES)):
        shutil.copytree(HOME / part, folder / part, ignore=shutil.ignore_patterns("tools"))
    (folder / "plugins").mkdir()
    for node in nodes:
        (config := folder / f"{node.name}-config").mkdir()
        (config / "log4j2.properties").write_text(_LOGGING)
    if AS_ANOTHER:
        for path in (folder, *folder.rglob("*")):
            shutil.chown(path, AS_ANOTHER["user"])


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
