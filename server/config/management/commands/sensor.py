import json
from typing import Any

from django.core.management.base import CommandParser

from server.catalog import sensors
from server.catalog.models import Sensor
from server.common.times import minute
from server.config.management.base import HereaboutsCommand
from server.config.terminal import print_table


class Command(HereaboutsCommand):
    help = "Manages sensors: tokens that can set the live status of one source's places, and nothing else."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make a sensor, and print its token")
        add.add_argument("name")
        add.add_argument("--source", required=True, help="the name of the source whose places it reports on")
        add.add_argument("--json", action="store_true", help='print {"token": ...}')
        actions.add_parser("remove", help="revoke a sensor's token").add_argument("name")
        actions.add_parser("list", help="show the sensors")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "add":
            name, token = options["name"], sensors.add(options["name"], options["source"])
            printed = f'Added "{name}". Its token is shown only now: {token}'
            self.say(json.dumps({"name": name, "token": token}) if options["json"] else printed)
        elif options["action"] == "remove":
            sensors.remove(options["name"])
            self.say(f'Removed "{options["name"]}". What it reported holds until it expires.')
        elif found := list(Sensor.objects.select_related("source").order_by("name")):
            print_table(("Name", "Source", "Last report"), map(_row, found))
        else:
            self.say("There are no sensors. `hereabouts sensor add NAME --source SOURCE` makes one.")


def _row(sensor: Sensor) -> list[str]:
    last = minute(sensor.last_report.timestamp()) if sensor.last_report else "never"
    return [sensor.name, sensor.source.name, last]
