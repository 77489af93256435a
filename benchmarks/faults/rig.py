import sys
from pathlib import Path

import httpx

from benchmarks.figures import Figure
from benchmarks.neighbour import Neighbour
from benchmarks.supervised import Server, seconds_until
from benchmarks.traffic import Traffic
from fixtures import DEMO_EXTRACT

QUERIES = ("cafe", "ateneum", "mannerheimintie 5", "museum visitors report", "fix a flat tyre somewhere")
STATION = {"lat": 60.1712, "lon": 24.9414}
CONNECTIONS = 4  # new ones, so as to reach each web process
LONGEST_RECOVERY_SECONDS = 60


class Rig:
    def __init__(self, server: Server, site: Neighbour, elsewhere: Path) -> None:
        self.server, self.site, self.elsewhere, self.surprises = server, site, elsewhere, 0
        server.run("load", DEMO_EXTRACT, "--name=city")
        server.run("load", site.url, "--name=site", "--type=site", "--visibility=public")
        server.start()
        self.traffic = Traffic(server, site, vans=3, sockets=2)
        self.traffic.start()
        self._usual = {text: self._found(text) for text in QUERIES}
        self.expect(all(self._usual.values()), f"a query finds nothing: {self._usual}")

    def get(self, path: str, **parameters: str | float) -> httpx.Response:
        return self.server.http.get(path, params=parameters, headers={"Connection": "close"})

    def searches_work(self) -> bool:
        return all({text: self._found(text) for text in QUERIES} == self._usual for _ in range(CONNECTIONS))

    def recovery(self, title: str, seconds_so_far: float = 0) -> Figure:
        """Until searches find what they did, and positions and alerts flow."""
        seconds = seconds_so_far + seconds_until(self.searches_work) + self.traffic.seconds_until_it_flows()
        return Figure(title, seconds, "s", LONGEST_RECOVERY_SECONDS)

    def expect(self, condition: object, otherwise: str) -> None:
        if not condition:
            self.surprises += 1
            print(f"Unexpected: {otherwise}", file=sys.stderr)

    def expect_refusal(self, words: str, *command: str | Path) -> None:
        succeeded, said = self.server.attempt(*command)
        self.expect(not succeeded and words in said and "Traceback" not in said, f"`{command[0]}` said:\n{said}")

    def _found(self, text: str) -> list[str] | None:
        """Only their kinds for pages, which change."""
        reply = self.get("api/v1/search", q=text, limit=3, **STATION)
        if reply.is_error:
            return None
        return [each["id"] if each["properties"]["kind"] != "page" else "page" for each in reply.json()["features"]]
