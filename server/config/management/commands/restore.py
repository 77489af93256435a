from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from server.catalog.models import Resource
from server.common.errors import Refusal
from server.config.backups.restoring import restore
from server.config.management.base import HereaboutsCommand
from server.config.terminal import TerminalProgress
from server.index import indexer
from server.sources.redrawing import redraw_missing_maps


class Command(HereaboutsCommand):
    help = "Fills the data folder from a backup. Stop the server first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="what `hereabouts backup` wrote")
        parser.add_argument("--force", action="store_true", help="replace the data that is there")

    def execute(self, *args: Any, **options: Any) -> None:
        """Restores before the folder is prepared, since what it holds now may be too damaged to open."""
        progress = TerminalProgress()
        try:
            self._restored = restore(options["file"].expanduser(), progress, force=options["force"])
        except OSError as error:
            raise Refusal(f"{options['file'].name} was not restored: {error.strerror or error}.") from error
        finally:
            progress.finish()
        super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        indexer.catch_up(self.progress)
        redraw_missing_maps(self.progress)
        self.say(f"Restored the backup of {self._restored.created}, with {Resource.objects.count():,} resources.")
        if self._restored.set_aside:
            self.say(f"What it replaced is in {self._restored.set_aside}. Delete that once you are sure.")
