import shlex
import time
from typing import Any

from django.core.management.base import CommandParser

from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.printable import printable
from server.common.times import minute
from server.config.management.base import HereaboutsCommand
from server.config.management.sources import add_wishes, told, wishes_in
from server.config.terminal import print_table, warn
from server.index import indexer
from server.sources import addresses, catalogues, defining, running
from server.sources.database.detection import DATABASE, is_known_as_a_database
from server.sources.names import source_named
from server.sources.options import flag, interval_text
from server.sources.removal import remove
from server.sources.staleness import problem_of, state_of


class Command(HereaboutsCommand):
    help = "Adds, lists, runs, changes, finds and removes sources."
    is_long_work = True

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a source, which the server then fetches and keeps fresh")
        add.add_argument(
            "address",
            metavar="URL",
            help="of a file, a feed or a home page; geofabrik:REGION; a file on this machine;"
            " or postgresql://USER@HOST/DATABASE, whose password may be in PGPASSWORD or ~/.pgpass",
        )
        add.add_argument("--name", default="", help="default: the file's, without its ending")
        add_wishes(add)
        actions.add_parser("list", help="show every source")
        actions.add_parser("show", help="show one source's settings and last run").add_argument("name")
        schema = actions.add_parser("schema", help="list a database's tables, columns and keys, and what is picked")
        schema.add_argument("name", metavar="NAME|URL", help="a source, or a database that has not been added")
        run = actions.add_parser("run", help="fetch now, and return once the result is searchable")
        run.add_argument("name", nargs="?", help="default: every source that is scheduled or has a web address")
        run.add_argument("--force", action="store_true", help="read it even if unchanged, whatever that removes")
        change = actions.add_parser("set", help="change a source's settings")
        change.add_argument("name")
        change.add_argument("--url", help="its new address")
        add_wishes(change)
        actions.add_parser("remove", help="remove a source with everything that it loaded").add_argument("name")
        find = actions.add_parser("find", help="search an open-data catalogue")
        find.add_argument("catalogue", metavar="URL", help="a CKAN portal, or a DCAT catalogue")
        find.add_argument("words", nargs="+", metavar="WORD")

    def handle(self, *args: Any, **options: Any) -> None:
        getattr(self, f"_{options['action']}")(options)

    def _add(self, options: dict[str, Any]) -> None:
        source = defining.add(options["address"], options["name"], wishes_in(options))
        name = shlex.quote(source.name)
        if source.type == DATABASE and "tables" not in source.options:
            self.say(f'Added "{source.name}" ({source.visibility}). Nothing of it is indexed until you pick tables.')
            self.say(
                f"`hereabouts source schema {name}` lists them, and `hereabouts source set {name} --tables` picks."
            )
        else:
            self.say(f'Added "{source.name}". The server will fetch it, or `hereabouts source run {name}` does now.')

    def _list(self, options: dict[str, Any]) -> None:
        if sources := list(Source.objects.order_by("name")):
            headings = ("Name", "Type", "Visibility", "Resources", "Last run", "Every", "State", "Licence")
            print_table(headings, map(_row, sources), ["Resources"])
            for source in filter(problem_of, sources):
                self.say(printable(f"{source.name}: {problem_of(source)}"))
        else:
            self.say("Nothing is loaded. `hereabouts load FILE` loads an extract, a table or a map file.")

    def _show(self, options: dict[str, Any]) -> None:
        source = source_named(options["name"])
        self._tell_of(source, source.summary)

    def _tell_of(self, source: Source, summary: str) -> None:
        facts = {
            "Name": source.name,
            "Address": addresses.shown(source.address),
            "Type": source.type + (", a live list" if source.live else ""),
            "Found by": source.found_by.name if source.found_by else "",
            "Visibility": source.visibility,
            "Options": " ".join(f"{flag(name)} {shlex.quote(value)}" for name, value in source.options.items()),
            "Credit": f"{source.credit} {source.credit_url}".strip(),
            "Licence": source.licence,
            "Resources": f"{source.resources.count():,}",
            "State": state_of(source),
            "Every": _every(source),
            "Last run": minute(source.ran_at),
            "Last success": minute(source.succeeded_at),
            "Next run": minute(source.due),
            "Error": source.error,
        }
        lines = [*(f"{label + ':':<14}{value}" for label, value in facts.items() if value), *summary.split("\n")]
        self.say("\n".join(map(printable, lines)))

    def _schema(self, options: dict[str, Any]) -> None:
        from server.sources.database import listing  # SQLAlchemy is slow to import

        given = options["name"]
        if Source.objects.filter(name=given).exists() or not is_known_as_a_database(given):
            source = source_named(given)
            command = f"hereabouts source set {shlex.quote(source.name)}"
        else:
            source = Source(address=addresses.checked_address(given))
            defining.take_password(source, given)
            command = f"hereabouts source add {shlex.quote(source.address)}"
        schema = listing.schema_of(source, self.progress)
        legend = ["A + marks what is indexed."] * any(each.picked for each in schema)
        self.say("\n".join(map(printable, [*listing.lines_of(schema), *legend, *listing.how_to_pick(command, schema)])))

    def _run(self, options: dict[str, Any]) -> None:
        if options["name"]:
            self._run_one(options["name"], options["force"])
            self._run_each(_new_finds_of([options["name"]]))
            return
        if options["force"]:
            raise Refusal("--force needs the name of a source.")
        names = [each.name for each in Source.objects.order_by("name") if each.due or addresses.is_remote(each.address)]
        failed = self._run_each(names)
        self._run_each(_new_finds_of(names))
        if failed:
            raise Refusal(f"{failed} of {len(names)} sources failed.")
        if not names:
            self.say("No source is scheduled or has a web address.")

    def _run_each(self, names: list[str]) -> int:
        """Returns how many failed."""
        failed = 0
        for name in names:
            try:
                self._run_one(name, force=False)
            except Refusal as refusal:
                failed += 1
                self.progress.finish()
                warn(f"{name}: {refusal}")
        return failed

    def _run_one(self, name: str, force: bool) -> None:
        started = time.monotonic()
        self.say(told(running.run(name, self.progress, force=force), time.monotonic() - started))
        indexer.catch_up(self.progress, insist=True)

    def _set(self, options: dict[str, Any]) -> None:
        source = defining.change(options["name"], wishes_in(options), options["url"])
        # A database's last report may be its whole schema, and say that nothing is picked.
        what_next = f"The server will read it, or `hereabouts source run {shlex.quote(source.name)}` does now."
        self._tell_of(source, what_next if source.type == DATABASE and not source.memory else source.summary)

    def _remove(self, options: dict[str, Any]) -> None:
        count = remove(options["name"], self.progress)
        self.say(f'Removed "{options["name"]}" and its {count:,} resources.')

    def _find(self, options: dict[str, Any]) -> None:
        self.progress.start("Searching the catalogue")
        found = catalogues.find(options["catalogue"], " ".join(options["words"]))
        for each in found:
            stated = {"--name": each.name, "--credit": each.publisher, "--licence": each.licence}
            arguments = [each.url, *(f"{option}={value}" for option, value in stated.items() if value)]
            self.say(printable(f"{each.title} ({each.format})"))
            self.say(printable(f"    hereabouts source add {shlex.join(arguments)}"))
        if not found:
            self.say("No data set fits those words and has a file that can be loaded.")


def _new_finds_of(names: list[str]) -> list[str]:
    """The feeds that these have added and that have yet to load. Any list has dead ones, which do not fail it."""
    unloaded = Source.objects.filter(found_by__name__in=names, loaded_at=None, error="")
    return list(unloaded.order_by("name").values_list("name", flat=True))


def _row(source: Source) -> list[str]:
    ran_at = source.ran_at or (source.loaded_at.timestamp() if source.loaded_at else None)
    described = [source.name, source.type or "-", source.visibility or "-", f"{source.resources.count():,}"]
    return [*described, minute(ran_at) or "never", _every(source), state_of(source), source.licence]


def _every(source: Source) -> str:
    return "-" if source.interval is None else interval_text(source.interval)
