from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from server.api.health import NO_WORKER, troubles
from server.common import presence
from server.common.errors import Refusal
from server.common.printable import printable
from server.config.management.base import HereaboutsCommand
from server.monitoring.probes import Probe, troubles_of


class Command(BaseCommand):
    """Prepares nothing, since that would wait for the very parts that it asks about."""

    help = "Says which parts are up, and why any is down, in which case it fails."
    requires_system_checks: list[str] = []
    suppressed_base_arguments = HereaboutsCommand.suppressed_base_arguments

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--worker", action="store_true", help="only check that a worker on this machine is alive")

    def handle(self, *args: Any, **options: Any) -> None:
        worker = Probe(lambda: presence.workers(here=True), NO_WORKER)
        found = troubles_of({"worker": worker}) if options["worker"] else troubles()
        for name, trouble in found.items():
            print(f"{name:<9}down  {printable(trouble)}" if trouble else f"{name:<9}up")
        if down := [name for name, trouble in found.items() if trouble]:
            raise Refusal(f"Down: {', '.join(down)}.")
