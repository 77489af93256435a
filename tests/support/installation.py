"""The real command and the real server, in processes of their own."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from websockets.sync.client import connect

from tests.support.forking import run_command
from tests.support.parts import EMBEDDED, UNDER_TEST

COMMAND = Path(sys.executable).with_name("hereabouts")
# Neither PostgreSQL nor OpenSearch runs as root.
AS_ANOTHER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Installation:
    def __init__(self, data, parts=UNDER_TEST):
        self.data = data
        self.environment = {**os.environ, "HEREABOUTS_DATA": str(data), **parts.for_an_installation()}

    def on_another_machine(self, folder):
        """The same installation, with a data folder of its own within `folder`."""
        folder.mkdir(exist_ok=True)
        other = Installation(folder / "data", EMBEDDED)
        other.environment = {**self.environment, "HEREABOUTS_DATA": str(other.data)}
        return other

    def start(self, *arguments, **options):
        command = [COMMAND, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, cwd=self.data.parent, text=True, **options)

    def run(self, *arguments, succeeds=True):
        ended = run_command(list(map(str, arguments)), self.environment, self.data.parent, timeout=120)
        assert (ended.returncode == 0) == succeeds, ended.stderr
        assert "Traceback" not in ended.stderr
        return ended

    @contextmanager
    def serve(self, *arguments, port=0):
        log = self.data.with_name("server.log")
        with log.open("w") as output:
            process = self.start("serve", "--port", port, *arguments, stdout=output, stderr=output)
        try:

            def address():
                assert process.poll() is None, log.read_text()
                return re.search(r"running at (http://\S+)/", log.read_text())

            with httpx.Client(base_url=wait_until(address)[1], trust_env=False, timeout=30) as http:
                yield Server(self, process, http, log)
        finally:
            process.terminate()
            process.wait(30)

    @contextmanager
    def worker(self):
        log = self.data.with_name("worker.log")
        with log.open("w") as output:
            process = self.start("worker", stdout=output, stderr=output)
        try:

            def is_running():
                assert process.poll() is None, log.read_text()
                return "worker is running" in log.read_text()

            wait_until(is_running)
            yield process
        finally:
            process.terminate()
            process.wait(30)


class Server:
    def __init__(self, installation, process, http, log):
        self.installation, self.process, self.http, self.log = installation, process, http, log
        self.url = str(http.base_url).rstrip("/")

    def search(self, q="", **parameters):
        reply = self.http.get("/api/v1/search", params={"q": q, **parameters})
        return [feature["properties"] for feature in reply.raise_for_status().json()["features"]]

    def add_user(self, name, *options):
        return self.client(json.loads(self.installation.run("user", "add", name, "--json", *options).stdout)["token"])

    def client(self, token):
        return Remote(self, token)


class Remote:
    """Whoever holds a token, over the network."""

    def __init__(self, server, token):
        self.server, self.token = server, token
        self.headers = {"authorization": f"Bearer {token}"} if token else {}

    def request(self, method, path, body=None):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        return self.server.http.request(method, path, json=body, headers=self.headers)

    def get(self, path):
        return self.request("GET", path).raise_for_status().json()

    def post(self, path, body=None, **fields):
        reply = self.request("POST", path, fields if body is None else body)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def device(self, name="Van"):
        created = self.post("devices", name=name)
        device = Remote(self.server, created["token"])
        device.id = created["id"]
        return device

    def socket(self, path, **headers):
        url = self.server.url.replace("http", "ws") + path
        return connect(url, additional_headers={**self.headers, **headers}, proxy=None)
