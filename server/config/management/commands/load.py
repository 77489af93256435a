import time
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from server.accounts.viewers import Visibility
from server.config.management.base import HereaboutsCommand
from server.sources.osm.loading import load

PLURALS = {
    "place": "places",
    "address": "addresses",
    "street": "streets",
    "locality": "towns, districts and boundaries",
}


class Command(HereaboutsCommand):
    help = "Loads an OpenStreetMap file, or updates the source of the same name. Returns once it is searchable."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help=".osm.pbf, .osm, .osm.bz2 or .osm.gz")
        parser.add_argument("--name", default="", help="the source's name (default: the file's, without its ending)")
        parser.add_argument(
            "--visibility", default="", choices=Visibility.values, help="who may see it (a new source is shared)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        started = time.monotonic()
        report = load(options["file"], options["name"], options["visibility"], self.progress)
        source, outcome = report.source, report.outcome
        self.say(f'Loaded "{source.name}" ({source.visibility}) in {time.monotonic() - started:.1f} s:')
        for kind, plural in PLURALS.items():
            self.say(f"{source.counts.get(kind, 0):>12,} {plural}")
        self.say(", ".join(f"{outcome[way]:,} {way}" for way in ("added", "changed", "unchanged", "removed")) + ".")
        if report.incomplete:
            self.say(f"{report.incomplete:,} objects lack some of their nodes, and were loaded from the rest.")
        self.say(f"Skipped {report.skipped.total():,} objects{':' if report.skipped else '.'}")
        for reason, count in report.skipped.most_common():
            self.say(f"{count:>12,} {reason}")
