from typing import Any

from django.core.management.base import CommandParser

from server.common.progress import Progress
from server.config.backups.moving import move
from server.config.backups.restoring import Replaced
from server.config.management.replacing import ReplacingCommand


class Command(ReplacingCommand):
    help = "Copies the embedded installation in the data folder into the cluster. Stop the server first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--force", action="store_true", help="replace the data that the cluster holds")

    def replace(self, progress: Progress, options: dict[str, Any]) -> Replaced:
        return move(progress, force=options["force"])
