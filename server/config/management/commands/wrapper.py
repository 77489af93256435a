import shlex
from typing import Any

from django.core.management.base import CommandParser

from server.catalog.models import Wrapper
from server.catalog.records import Record
from server.common.errors import Refusal
from server.config.management.base import HereaboutsCommand
from server.config.terminal import print_table
from server.sources.extraction import teaching
from server.sources.files.records import GEOCODED
from server.sources.names import source_named

FIELDS = ("name", "address", "phone")


class Command(HereaboutsCommand):
    help = "Teaches where a site's pages list places, from an example or two."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        teach = actions.add_parser("teach", help="learn from one page, and show what is found on it")
        teach.add_argument("source", metavar="SOURCE", help="the site's name")
        teach.add_argument("url", metavar="URL", help="a page with a list, or one of many alike")
        for field in FIELDS:
            text = f"one entry's {field}, as the page shows it; repeat it for a further entry"
            teach.add_argument(f"--{field}", action="append", required=field != "phone", metavar="TEXT", help=text)
        teach.add_argument("--dry-run", action="store_true", help="only show what would be found")
        actions.add_parser("list", help="show the wrappers, and which have stopped matching")
        actions.add_parser("remove", help="forget a wrapper").add_argument("id", type=int, metavar="ID")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "teach":
            self._teach(options)
        elif options["action"] == "remove":
            teaching.remove(options["id"])
            self.say(f"Removed wrapper {options['id']}. Its places go at the site's next run.")
        else:
            self._list()

    def _teach(self, options: dict[str, Any]) -> None:
        given = {field: options[field] for field in FIELDS if options[field]}
        if len(set(map(len, given.values()))) > 1:
            raise Refusal("Give --name, --address and any --phone equally often, once for each example.")
        examples = [dict(zip(given, values, strict=True)) for values in zip(*given.values(), strict=True)]
        source = source_named(options["source"])
        number, records = teaching.teach(source, options["url"], examples, keep=not options["dry_run"])
        print_table(("Name", "Address", "Phone", "Located"), map(_row, records))
        found = f"{len(records):,} {'place' if len(records) == 1 else 'places'} on this page"
        if number is None:
            self.say(f"It would find {found}. Nothing was stored.")
        else:
            command = f"hereabouts source run {shlex.quote(source.name)}"
            advice = f"The server now applies it to the whole site, as does `{command}`."
            self.say(f"Wrapper {number} finds {found}. {advice}")

    def _list(self) -> None:
        rows = [
            [str(each.pk), each.source.name, each.url, each.examples[0]["name"], each.problem or "ok"]
            for each in Wrapper.objects.select_related("source").order_by("pk")
        ]
        if rows:
            print_table(("Id", "Site", "Page", "Example", "State"), rows, ["Id"])
        else:
            self.say("No wrapper has been taught.")


def _row(record: Record) -> list[str]:
    located = f"to the {record.tags[GEOCODED]}" if record.locations else record.tags.get("doubt", "no")
    return [record.name, record.tags["address"], record.tags.get("phone", ""), located]
