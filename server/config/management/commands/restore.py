from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from server.common.progress import Progress
from server.config.backups.restoring import Replaced, restore
from server.config.management.replacing import ReplacingCommand


class Command(ReplacingCommand):
    help = "Fills the data folder, or a cluster's database, from a backup of either. Stop the server first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="what `hereabouts backup` wrote")
        parser.add_argument("--force", action="store_true", help="replace the data that is there")

    def replace(self, progress: Progress, options: dict[str, Any]) -> Replaced:
        return restore(options["file"].expanduser(), progress, force=options["force"])
