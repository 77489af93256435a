from typing import Any

from django.core.management.base import CommandParser

from server.catalog.models import Source
from server.config.management.base import HereaboutsCommand
from server.config.terminal import print_table
from server.sources.removal import remove


class Command(HereaboutsCommand):
    help = "Lists or removes sources."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="show what is loaded")
        actions.add_parser("remove", help="remove a source with everything that it loaded").add_argument("name")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "remove":
            count = remove(options["name"], self.progress)
            self.say(f'Removed "{options["name"]}" and its {count:,} resources.')
        elif sources := list(Source.objects.order_by("name")):
            print_table(("Name", "Type", "Visibility", "Resources", "Loaded"), map(_row, sources), ["Resources"])
        else:
            self.say("Nothing is loaded. `hereabouts load FILE` loads an OpenStreetMap extract.")


def _row(source: Source) -> list[str]:
    loaded = f"{source.loaded_at:%Y-%m-%d %H:%M} UTC" if source.loaded_at else "not finished"
    return [source.name, source.type, source.visibility, f"{source.resources.count():,}", loaded]
