from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from server.common.errors import Refusal
from server.common.sql import rows
from server.config.backups.contents import ANY_DATA
from server.config.backups.copying import MEGABYTE
from server.config.backups.saving import save
from server.config.management.base import HereaboutsCommand


class Command(HereaboutsCommand):
    help = "Writes all data, with the keys, to one file. The server may go on running."
    is_long_work = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, or an earlier backup to replace")

    def handle(self, *args: Any, **options: Any) -> None:
        path: Path = options["file"].expanduser()
        if path.is_file() and path.stat().st_size and not rows(ANY_DATA):
            raise Refusal(f"{path} was not replaced, as there is nothing to back up. Check HEREABOUTS_DATA.")
        save(path, self.progress)
        size = path.stat().st_size / MEGABYTE
        self.say(f"Backed up to {path} ({size:,.1f} MB). It holds the keys and everyone's positions: keep it private.")
