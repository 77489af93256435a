import time
from typing import Any

from django.core.management.base import CommandParser

from server.catalog.records import Record
from server.common.printable import printable
from server.config.management.base import HereaboutsCommand
from server.config.management.sources import add_wishes, told, wishes_in
from server.config.terminal import print_table
from server.index import indexer
from server.sources.running import load


class Command(HereaboutsCommand):
    help = "Loads a file or a region, or updates the source of the same name. Returns once it is searchable."
    is_long_work = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "input",
            metavar="FILE|URL|geofabrik:REGION",
            help="OpenStreetMap, GeoNames, CSV, a spreadsheet, GeoJSON, GeoPackage, shapefile, KML, GPX, Parquet, GTFS,"
            " a feed, a warning, a calendar, OPML, a SQLite or PostgreSQL database",
        )
        parser.add_argument("--name", default="", help="the source's name (default: the file's, without its ending)")
        parser.add_argument("--dry-run", action="store_true", help="show what would be loaded, and change nothing")
        add_wishes(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        started = time.monotonic()
        report = load(options["input"], options["name"], wishes_in(options), self.progress, dry=options["dry_run"])
        if not options["dry_run"]:
            self.say(told(report, time.monotonic() - started))
            indexer.catch_up(self.progress, insist=True)
            return
        lines = [f'Would load "{report.source.name}" ({report.source.visibility}):', *report.lines()]
        self.say("\n".join(map(printable, lines)))
        if report.preview:
            print_table(("Name", "Kind", "Position", "Address", "Id"), map(_row, report.preview))
        self.say("This was a dry run. Nothing changed.")


def _row(record: Record) -> list[str]:
    position = next((f"{each.lat:.6f}, {each.lon:.6f}" for each in record.locations), "")
    return [record.name, next(iter(record.categories), record.kind), position, record.address.line, record.source_id]
