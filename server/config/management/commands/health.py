from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from server.api.health import parts_up
from server.common import presence
from server.common.errors import Refusal
from server.config.management.base import HereaboutsCommand
from server.monitoring.probes import Probe, ask_all


class Command(BaseCommand):
    """Prepares nothing, since that would wait for the very parts that it asks about."""

    help = "Says which parts are up, and fails if any is down."
    requires_system_checks: list[str] = []
    suppressed_base_arguments = HereaboutsCommand.suppressed_base_arguments

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--worker", action="store_true", help="only check that a worker on this machine is alive")

    def handle(self, *args: Any, **options: Any) -> None:
        up = ask_all({"worker": Probe(lambda: presence.workers(here=True))}) if options["worker"] else parts_up()
        for name, works in up.items():
            print(f"{name:<9}{'up' if works else 'down'}")
        if down := [name for name, works in up.items() if not works]:
            raise Refusal(f"Down: {', '.join(down)}.")
